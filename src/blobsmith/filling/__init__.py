"""Filling the hole that an element leaves. `docs/research/patch-engine.md` explains the method."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from blobsmith.errors import BlobsmithError
from blobsmith.models.pins import LAMA, MAE
from blobsmith.models.store import Models


@dataclass(frozen=True, kw_only=True)
class FillKind:
    """Fills differ in what says what goes where: their guide."""

    name: str
    guide: str = ""  # "module:Class", imported when first used.
    model: str = ""  # The guide's, unless the user names another.
    terms: str = ""  # Of that model, if they limit its use.


DEFAULT_FILL, PLAIN_FILL = "auto", "patch"

_KINDS = (
    FillKind(name=DEFAULT_FILL),
    FillKind(name=PLAIN_FILL),
    FillKind(
        name="mae",
        guide="blobsmith.filling.guides.mae:MaeGuide",
        model=MAE,
        terms=f"{MAE} is under Apache-2.0 by its card, but non-commercial (CC BY-NC 4.0) by its"
        " authors' repository",
    ),
    FillKind(name="lama", guide="blobsmith.filling.guides.lama:LamaGuide", model=LAMA),
)
FILLS: Mapping[str, FillKind] = {kind.name: kind for kind in _KINDS}


@dataclass(frozen=True)
class Method:
    """The user's choice of fill."""

    name: str = DEFAULT_FILL
    model: str | None = None
    models: Models = field(default_factory=Models)
    is_hasty: bool = False  # Without a guide, small patches then draw a hole of any size.

    def __post_init__(self) -> None:
        if self.name not in FILLS:
            raise BlobsmithError(f"there is no fill {self.name!r}; choose from {', '.join(FILLS)}")
        if self.model is not None and not FILLS[self.name].model:
            takers = " or ".join(kind.name for kind in FILLS.values() if kind.model)
            raise BlobsmithError(f"--fill-model needs --fill {takers}")


def start_compiler() -> None:
    """Numba takes half a second to start, which can pass while the photo is read and looked at."""
    from blobsmith.filling.poisson import solve

    solve(np.zeros((2, 2, 1), np.float32), np.eye(2, dtype=bool))


@cache
def warm_up() -> None:
    """The fill's loops are compiled, or loaded, when they first run."""
    from blobsmith.filling.pipeline import fill_planes

    hole = np.pad(np.ones((56, 56), bool), 20)  # Large enough for pieces.
    noise = np.random.default_rng(0).random((*hole.shape, 3), np.float32) * ~hole[..., None]
    fill_planes(noise, hole, Method(PLAIN_FILL), seed=0)
