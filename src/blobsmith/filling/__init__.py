"""Filling the hole that an element leaves. `docs/patch-engine.md` explains the method."""

from collections.abc import Mapping
from functools import cache
from importlib import import_module
from threading import Thread
from typing import Protocol

import numpy as np

from blobsmith.arrays import Mask, Planes
from blobsmith.errors import BlobsmithError
from blobsmith.geometry import Box


class Fill(Protocol):
    """A module with these two functions."""

    def context_of(self, hole: Box) -> Box:
        """How much of the photo around a hole it needs to see."""

    def fill_planes(self, planes: Planes, hole: Mask, rng: np.random.Generator) -> None:
        """Fill a crop of up to four channels in [0, 1], in place. The hole holds zeros."""


DEFAULT_FILL = "patch"
FILLS: Mapping[str, str] = {"patch": "blobsmith.filling.pipeline"}  # Imported when first used.


def fill_named(name: str) -> Fill:
    if name not in FILLS:
        raise BlobsmithError(f"there is no fill {name!r}; choose from {', '.join(FILLS)}")
    return import_module(FILLS[name])


@cache
def preload() -> None:
    """Start to import torch, which a fill needs, so that other work can go on meanwhile."""
    Thread(target=import_module, args=["torch"]).start()


@cache
def warm_up() -> None:
    """The fill's loops are compiled, or loaded, when they first run."""
    hole = np.pad(np.ones((32, 32), bool), 32)
    noise = np.random.default_rng(0).random((*hole.shape, 3), np.float32) * ~hole[..., None]
    fill_named(DEFAULT_FILL).fill_planes(noise, hole, np.random.default_rng(0))
