"""Filling the hole that an element leaves. `docs/fill.md` explains the method."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from threading import Thread

import numpy as np

from blobsmith.errors import BlobsmithError


@dataclass(frozen=True, kw_only=True)
class FillKind:
    """Every fill draws with the photo's own patches. They differ in what guides those."""

    name: str
    guide: str | None = None  # "module:Class", imported when first used.
    model: str | None = None  # The guide's, unless the user names another.


DEFAULT_FILL, PLAIN_FILL = "auto", "patch"
FILLS: Mapping[str, FillKind] = {
    kind.name: kind for kind in (FillKind(name=DEFAULT_FILL), FillKind(name=PLAIN_FILL))
}


@dataclass(frozen=True)
class Method:
    """The user's choice of fill."""

    name: str = DEFAULT_FILL
    model: str | None = None
    device: str | None = None

    def __post_init__(self) -> None:
        if self.name not in FILLS:
            raise BlobsmithError(f"there is no fill {self.name!r}; choose from {', '.join(FILLS)}")
        if self.model is not None and FILLS[self.name].model is None:
            takers = " or ".join(kind.name for kind in FILLS.values() if kind.model)
            raise BlobsmithError(f"--fill-model needs --fill {takers}")


@cache
def preload() -> None:
    """Start to import torch, which a fill needs, so that other work can go on meanwhile."""
    Thread(target=import_module, args=["torch"]).start()


@cache
def warm_up() -> None:
    """The fill's loops are compiled, or loaded, when they first run."""
    from blobsmith.filling.pipeline import fill_planes

    hole = np.pad(np.ones((32, 32), bool), 32)
    noise = np.random.default_rng(0).random((*hole.shape, 3), np.float32) * ~hole[..., None]
    fill_planes(noise, hole, Method(PLAIN_FILL), seed=0)
