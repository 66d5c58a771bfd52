"""How a placed element meets the ground, as far as its outline tells."""

import math
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from blobsmith.arrays import Mask, resize_plane
from blobsmith.geometry import Affine, Box, Region, affine, rotation, translation
from blobsmith.parallel import lazy
from blobsmith.photo.cutout import Cutout

_GLANCE = 80  # Cells to a side.
_STEEPEST_LEAN = 30  # Degrees. What is turned further can't be standing.
_SLENDER, _SOLID, _SPARSE = 3.6, 0.96, 0.75  # Length to breadth, and shares of the convex hull.


@dataclass(frozen=True, eq=False)
class Stance:
    cutout: Cutout
    transform: Affine  # From the cutout to the photo.
    may_lie: bool = True  # Not if it is seen against something else than it stands on.

    @classmethod
    def of(cls, thing: Region) -> Self:
        """Of a thing where it is."""
        blank = np.broadcast_to(np.float32(1), (*thing.box.shape, 4))
        corner = translation(thing.box.x0, thing.box.y0)
        return cls(Cutout(blank, thing.mask.astype(np.float32)), corner)

    @property
    def box(self) -> Box:
        return self.cutout.region.box.mapped(self.transform)

    @property
    def size(self) -> float:
        """The side of a square of its area, in pixels."""
        return math.sqrt(self.cutout.region.area * abs(np.linalg.det(self.transform)))

    @lazy
    def lies(self) -> bool:
        """Whether it lies flat and is seen from above, like a knife, a plate or a starfish."""
        across, down = self.transform[:2, 1]
        is_turned = math.degrees(math.atan2(abs(across), abs(down))) > _STEEPEST_LEAN
        return is_turned or (self.may_lie and lies_flat(self.silhouette(_GLANCE)[0]))

    def silhouette(self, most_cells: int) -> tuple[Mask, Affine]:
        """On square cells, and the way from those to the photo."""
        placed = self.box
        cell = max(placed.shape) / most_cells
        to_photo = affine(cell * np.eye(2), (-0.5, -0.5), (placed.x0 - 0.5, placed.y0 - 0.5))
        fine = np.linalg.inv(to_photo @ affine(np.eye(2) / 3, (1, 1), (0, 0))) @ self.transform
        width, height = (math.ceil(side / cell) for side in placed.shape[::-1])
        cover = cv2.warpAffine(self.cutout.matte, fine[:2], (3 * width, 3 * height))
        cover = resize_plane(cover, width, height)
        return cover >= cover.max() / 2, to_photo


def lies_flat(mask: Mask) -> bool:
    """In doubt it stands: a halo around a standing thing is the worse mistake."""
    box, points = Box.around(mask), cv2.findNonZero(mask.view(np.uint8))
    _, (breadth, length), _ = cv2.minAreaRect(points)
    if max(breadth, length) + 1 > _SLENDER * (min(breadth, length) + 1):
        return box.width > 0.55 * box.height
    if solidity(mask) < _SPARSE:
        return _is_radial(mask)
    # What stands has a base, or upright sides. A round thing may be a ball.
    rows = mask[box.slices]
    base = rows[-max(box.height // 12, 1) :].any(axis=0)
    edge = max(box.width // 25, 1)
    sides = max(rows[:, :edge].any(axis=1).mean(), rows[:, -edge:].any(axis=1).mean())
    is_wide = box.width > 1.15 * box.height
    return bool(solidity(mask) > _SOLID and is_wide and base.mean() < 0.6 and sides < 0.45)


def solidity(mask: Mask) -> float:
    """The share of its convex hull that it fills."""
    hull = np.zeros(mask.shape, np.uint8)
    cv2.fillConvexPoly(hull, cv2.convexHull(cv2.findNonZero(mask.view(np.uint8))), 1)
    return float(mask.sum() / hull.sum())


def _is_radial(mask: Mask) -> bool:
    """Whether a fifth or a sixth of a turn leaves it much as it is."""
    y, x = np.argwhere(mask).mean(axis=0)
    turns = (affine(rotation(degrees), (x, y), (x, y))[:2] for degrees in (60, 72))
    turned = (cv2.warpAffine(mask.view(np.uint8), turn, mask.shape[::-1]) for turn in turns)
    return bool(max(one[mask].mean() for one in turned) > 0.8)
