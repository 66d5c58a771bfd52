"""An element in cells so large that its mask is good to two or three of them.

Whatever is judged on these costs the same at any size of photo, and needs one set of thresholds.
"""

from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np

from blobsmith.arrays import (
    Mask,
    Pixels,
    Plane,
    Planes,
    dilated,
    from_unit,
    labels_of,
    signed_depth,
)
from blobsmith.geometry import Box, Region
from blobsmith.matting.compression import damage_around
from blobsmith.matting.palette import Places, mixing
from blobsmith.photo import Photo


@dataclass(frozen=True, eq=False)
class Cells:
    box: Box  # What they hold of the picture.
    step: int  # A cell's side, in pixels.
    width: int  # How many cells the mask may lie from a crisp edge.
    planes: Planes  # Their colours.
    depth: Plane  # The distance into the mask, and negative outside it.
    damage: float  # By compression.

    @classmethod
    def of(cls, picture: Photo, region: Region, box: Box, step: int, width: int) -> Self:
        small = Photo(_means(picture.pixels[box.slices], step))
        cover = _means(region.over(box) * np.uint8(255), step)
        # A part that is thinner than a cell must not vanish.
        mask = (cover > 127) | ((cover > 0) & ~dilated(cover > 127))
        planes, damage = mixing(small.rgba(small.box)), damage_around(picture, region.box)
        return cls(box, step, width, planes, signed_depth(mask), damage)

    @property
    def band(self) -> Mask:
        """Where a crisp edge may lie."""
        return np.abs(self.depth) <= self.width

    def between(self, low: float, high: float) -> Mask:
        return (self.depth > low) & (self.depth <= high)

    def cropped(self, kept: Box) -> Self:
        corners = (self.step * one for one in (kept.x0, kept.y0, kept.x1, kept.y1))
        box = Box(*corners).shifted(self.box.x0, self.box.y0) & self.box
        planes, depth = (one[kept.slices].copy() for one in (self.planes, self.depth))
        return replace(self, box=box, planes=planes, depth=depth)

    def holding(self, values: np.ndarray, at: Places) -> Pixels:
        """A plane with these values `at` some cells, and zero at the rest."""
        plane = np.zeros(self.depth.shape, values.dtype)
        plane[at] = values
        return plane

    def pixels_of(self, cover: Plane | Mask) -> Mask:
        """The pixels of `box` that are over half covered."""
        levels = (cover * np.uint8(255)).astype(np.uint8)
        enlarged = cv2.resize(levels, None, fx=self.step, fy=self.step)
        return enlarged[: self.box.height, : self.box.width] > 127

    def hanging_on(self, found: Mask) -> Mask:
        """What of `found` is joined to the element."""
        return joined(found, self.depth > 0, through=found | (self.depth >= -self.width - 1))

    def ending_within(self, found: Mask, reach: int) -> Mask:
        """What hangs on the element, but for what runs on as a ruled line does."""
        found = self.hanging_on(found)
        is_away = self.depth < -3 * self.width
        is_away[1:-1, 1:-1] = self.depth[1:-1, 1:-1] < -reach  # Or else it leaves the photo.
        return self.hanging_on(found & ~grown(found & is_away, reach))


def joined(wanted: Mask, to: Mask, through: Mask | None = None) -> Mask:
    """The parts of `wanted` that lead `to` somewhere, by default through itself."""
    labels = labels_of(through := wanted if through is None else through)
    is_joined = np.zeros(labels.max() + 1, bool)
    is_joined[labels[to & through]] = True
    found = np.zeros_like(wanted)
    found[wanted] = is_joined[labels[wanted]]
    return found


def grown(values: Pixels, radius: int) -> Pixels:
    return dilated(values, 2 * radius + 1)


def local_mean(values: Plane | Mask, radius: int) -> Plane:
    return cv2.blur(values.astype(np.float32), (2 * radius + 1,) * 2)


def gradient(plane: Plane) -> tuple[Plane, Plane]:
    return cv2.Sobel(plane, -1, 1, 0, scale=1 / 8), cv2.Sobel(plane, -1, 0, 1, scale=1 / 8)


def _means(pixels: Pixels, step: int) -> Pixels:
    if step == 1:
        return pixels
    if pixels.dtype.kind == "f":  # Averages of floats could round to just above 1.
        pixels = from_unit(pixels, np.uint16)
    rows, columns = (-side % step for side in pixels.shape[:2])
    whole = cv2.copyMakeBorder(pixels, 0, rows, 0, columns, cv2.BORDER_REPLICATE)
    return cv2.resize(whole, None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_AREA)
