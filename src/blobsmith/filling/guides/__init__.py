"""Guides: networks that say what goes where in a hole."""

from collections.abc import Callable
from functools import cache
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Protocol

import numpy as np

from blobsmith.filling import PLAIN_FILL, FillKind
from blobsmith.models.hub import TRANSFORMERS_FILES, downloaded
from blobsmith.notes import note

if TYPE_CHECKING:  # They would import Numba.
    from blobsmith.filling.guess import Guess
    from blobsmith.filling.pyramid import Level


class Guide(Protocol):
    """It is made from a model's name or path, and a device's name."""

    is_sharp: bool  # Whether its guess is a picture fit to keep.

    def guess(self, level: "Level", rng: np.random.Generator) -> "Guess":
        """From a crop's finest level, which has sources."""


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
