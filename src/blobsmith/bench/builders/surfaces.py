"""What a thing stands on, and where else there is such a surface: grass, a table, or the sky."""

from dataclasses import dataclass
from functools import partial
from typing import Self, TypeAlias

import numpy as np
from jaxtyping import Float

from blobsmith.arrays import Srgb, resize
from blobsmith.bench.tokens import Tokeniser, Tokens, normalised, remembering
from blobsmith.errors import BlobsmithError, first_line
from blobsmith.geometry import Box, Region
from blobsmith.models.hub import locate
from blobsmith.models.pins import DINOV2
from blobsmith.notes import note

Surface: TypeAlias = Float[np.ndarray, "width"]  # Of unit length.

_GRID, _PATCH = 20, 14  # Tokens a side, and the model's pixels to a token.
_SHADES = 4  # Of each channel, without the model.
_SOLE = 0.2  # The lowest share of a thing's height, which holds all its feet.
_REMEMBERED = 300  # Photos. Those that give new elements are read twice.


@dataclass(frozen=True)
class Foot:
    """The level line that a thing rests on, in pixels."""

    x: float  # Of its middle.
    y: float
    width: float

    @classmethod
    def of(cls, thing: Region) -> Self:
        sole = Box.around(thing.mask[int((1 - _SOLE) * thing.box.height) :])
        return cls(thing.box.x0 + (sole.x0 + sole.x1) / 2, thing.box.y1, sole.width)


@dataclass(frozen=True, eq=False)
class Terrain:
    """The surfaces of one photo."""

    tokens: Tokens
    frame: Box

    def under(self, foot: Foot) -> Surface | None:
        """The tokens that a thing touches describe the thing, so this looks a little below it."""
        return self._surface(self.strip(foot, 0.5, 1.5))

    def has(self, surface: Surface, foot: Foot, *, likeness: float) -> bool:
        """Whether the cosine reaches `likeness` behind and before each half of `foot`."""
        halves = [Foot(foot.x + side * foot.width / 4, foot.y, foot.width / 2) for side in (-1, 1)]
        found = (self._surface(self.strip(one, top, top + 1)) for top in (0, -1) for one in halves)
        return all(one is not None and one @ surface >= likeness for one in found)

    def strip(self, foot: Foot, top: float, bottom: float) -> Box:
        """As wide as `foot`, between two depths below it that are given in tokens."""
        step, reach = self.frame.height / len(self.tokens), foot.width / 2
        corners = foot.x - reach, foot.y + top * step, foot.x + reach, foot.y + bottom * step
        return Box.holding(corners) & self.frame

    def _surface(self, box: Box) -> Surface | None:
        if not box:
            return None
        rows, columns, _ = self.tokens.shape
        down = _overlaps(box.y0, box.y1, np.linspace(0, self.frame.height, rows + 1))
        across = _overlaps(box.x0, box.x1, np.linspace(0, self.frame.width, columns + 1))
        return normalised(across @ np.tensordot(down[down > 0], self.tokens[down > 0], 1))


def surface_tokeniser() -> Tokeniser:
    """DINOv2, or colours if it can't be had."""
    from blobsmith.models.devices import Residence, pick_device
    from blobsmith.models.dinov2 import Dinov2

    try:  # Always on the CPU, so that a seed gives the same cases with or without a GPU.
        model = Dinov2(locate(DINOV2), Residence(pick_device("cpu")))
    except BlobsmithError as error:
        note(f"surfaces are told apart by colour alone, so check the cases: {first_line(error)}")
        return colour_tokens
    return remembering(partial(model.tokens, side=_GRID * _PATCH), _REMEMBERED)


def colour_tokens(photo: Srgb) -> Tokens:
    """The root of each patch's histogram, so that a cosine is Bhattacharyya's coefficient."""
    shades = photo // (256 // _SHADES)
    bins = np.ravel_multi_index(tuple(shades.transpose(2, 0, 1)), (_SHADES,) * 3)
    members = ((bins == one)[..., None].astype(np.float32) for one in range(_SHADES**3))
    return np.sqrt(np.dstack([resize(member, _GRID, _GRID) for member in members]))


def _overlaps(start: int, end: int, edges: np.ndarray) -> np.ndarray:
    """How much of each cell between `edges` lies from `start` to `end`."""
    return np.diff(edges.clip(start, end)).astype(np.float32)
