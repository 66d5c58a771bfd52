"""Guides: networks that say what goes where in a hole. The photo's own patches then draw it."""

from collections.abc import Callable, Sequence
from functools import cache
from pkgutil import resolve_name
from typing import Protocol

import numpy as np

from blobsmith.arrays import Planes
from blobsmith.filling import PLAIN_FILL, FillKind
from blobsmith.filling.guess import Guess
from blobsmith.filling.pyramid import Level
from blobsmith.models.hub import TRANSFORMERS_FILES, downloaded
from blobsmith.notes import note


class Guide(Protocol):
    """It is made from a model's name or path, and a device's name."""

    def guess(self, level: Level, drafts: Sequence[Planes], rng: np.random.Generator) -> Guess:
        """From the crop at its finest level, and two small fills of it by patches alone."""


@cache
def guide_maker(kind: FillKind) -> Callable[[str, str | None], Guide]:
    """A model's terms are told when it is downloaded, and not at every edit."""

    def make(model: str, device: str | None) -> Guide:
        is_new = kind.terms and model == kind.model and not downloaded(model, TRANSFORMERS_FILES)
        guide = resolve_name(kind.guide)(model, device)
        if is_new:
            note(kind.terms, "model", remedy=f"{{fill={PLAIN_FILL}}} does without it")
        return guide

    return make
