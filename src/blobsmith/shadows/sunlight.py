"""Reading the light from things and their shadows: the one under which they would cast those."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Self

import cv2
import numpy as np

from blobsmith.arrays import Mask, Plane, distance_to
from blobsmith.geometry import Affine, Box, Region, affine, translation
from blobsmith.shadows.figure import Figure, Light

_COARSE = [Light(*one) for one in product(range(0, 360, 15), (20, 32, 45, 58, 70, 80))]
_TURNS, _ELEVATIONS = range(-9, 10, 3), range(20, 85, 4)
_SIZE, _REACH = 48, 1.5  # A thing's longer side in cells, and how many of those are looked at.
_LEAST_FIT = 0.25  # IoU. A soft pool around a thing's foot fits no light this well.
_HIGHEST = 78  # Degrees. Nor has it a direction.


@dataclass(frozen=True, eq=False)
class Sundial:
    """A thing and the shadow that it has, on one grid."""

    thing: Mask
    shadow: Mask
    hidden: Mask  # Where a shadow could lie unseen.

    @classmethod
    def around(cls, thing: Region, shadow: Plane, hidden: Plane, to_photo: Affine) -> Self:
        """The two planes are on other cells. What lies beyond those is hidden too."""
        box, side = thing.box, round(_SIZE * (1 + 2 * _REACH))
        centre = (box.x0 + box.x1) / 2, (box.y0 + box.y1) / 2
        to_cells = affine(np.eye(2) * _SIZE / max(box.shape), centre, (side / 2, side / 2))

        def taken(plane: Plane, transform: Affine) -> Mask:
            return cv2.warpAffine(plane, (to_cells @ transform)[:2], (side, side)) > 0.5

        own = taken(thing.mask.astype(np.float32), translation(box.x0, box.y0))
        is_hidden = ~taken(1 - hidden, to_photo) | (distance_to(own) <= 1)
        return cls(own, taken(shadow, to_photo) & ~is_hidden, is_hidden)

    def fit(self, light: Light) -> float:
        cast = self._figure.shadow(light, Box.of(self.thing))
        shared, joint = (one & ~self.hidden for one in (cast & self.shadow, cast | self.shadow))
        return int(np.count_nonzero(shared)) / max(int(np.count_nonzero(joint)), 1)

    @cached_property
    def _figure(self) -> Figure:
        return Figure.of(self.thing)


def read_light(sundials: Sequence[Sundial]) -> Light | None:
    """None in diffuse light. Squares let one clear shadow outweigh several muddled ones."""

    def merit(light: Light) -> float:
        return sum(one.fit(light) ** 2 for one in sundials)

    if not (sundials := [one for one in sundials if one.thing.any() and one.shadow.any()]):
        return None
    best = max(_COARSE, key=merit)
    for _ in range(2):  # A thin shadow shows its length only once the direction is right.
        best = max((Light((best.direction + a) % 360, best.elevation) for a in _TURNS), key=merit)
        best = max((Light(best.direction, one) for one in _ELEVATIONS), key=merit)
    return best if merit(best) > _LEAST_FIT**2 and best.elevation <= _HIGHEST else None
