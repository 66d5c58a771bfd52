"""Copying only from a sample. One that lies far off, or is small, is set beside the hole."""

import math
from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np

from blobsmith.arrays import Mask, Planes, Rgba, premultiply, resize_plane
from blobsmith.geometry import Box, Region, shrunk_shape
from blobsmith.parallel import lazy
from blobsmith.photo import Photo

SMALLEST = 9  # Pixels to a side, of a square that a sample must hold.
_ROOMY = 0.1  # The share of a crop that must be solid sample, for the fill to have a choice.
_CELLS = 48  # To the side of a crop. The fill's first guess sees it about as coarsely.


@dataclass(frozen=True, eq=False)
class Crop:
    """What a fill works on."""

    pixels: Planes  # Without alpha, if it is opaque.
    hole: Mask
    barred: Mask | None
    wanted: Box  # The part to keep.


@dataclass(frozen=True, eq=False)
class Sample:
    """The only pixels of a photo that a fill may copy."""

    photo: Photo
    region: Region
    corner: tuple[int, int] = (0, 0)  # Where the boxes that it is asked about have their origin.

    @classmethod
    def of_all(cls, photo: Photo) -> Self:
        return cls(photo, Region(photo.box, np.ones(photo.box.shape, bool)))

    @lazy
    def is_usable(self) -> bool:
        return bool(self.region.area and _clearance(self.region.mask).max() > SMALLEST // 2)

    def within(self, frame: Box) -> Self:
        return replace(self, corner=(self.corner[0] + frame.x0, self.corner[1] + frame.y0))

    def without(self, others: list[Region]) -> Self:
        mask, box = self.region.mask.copy(), self.region.box
        for other in others:
            if shared := other.box & box:
                mask[shared.within(box).slices] &= ~other.over(shared)
        return replace(self, region=Region.of(mask, box))

    def offered_to(self, crop: Crop, place: Box) -> Crop:
        """With all else barred, and a swatch beside it unless enough of the sample lies within."""
        place = place.shifted(*self.corner)
        inside = self.region.over(place)
        if _is_roomy(inside):
            return replace(crop, barred=~inside)
        pixels, offered = self._swatch(place)
        # On the side that is farther from the hole, lest it be taken for the hole's rim.
        is_left = crop.wanted.x0 > place.width - crop.wanted.x1
        order = -1 if is_left else 1
        return Crop(
            np.hstack([crop.pixels, pixels[..., : crop.pixels.shape[2]]][::order]),
            np.hstack([crop.hole, np.zeros_like(offered)][::order]),
            ~np.hstack([inside, offered][::order]),
            crop.wanted.shifted(place.width * is_left, 0),
        )

    def _swatch(self, crop: Box) -> tuple[Rgba, Mask]:
        """Premultiplied pixels of the crop's size, and which of them are the sample's.

        They are the sample's nearest ample part, or else its largest square, mirrored over and
        over. Either way the fill's cost follows the hole, and not the sample or the photo.
        """
        box = self._ample_part(crop)
        if not _is_roomy(mask := self.region.over(box)):
            box = self._largest_square(max(crop.shape))
            mask = self.region.over(box)
        pixels = premultiply(self.photo.rgba(box))[: crop.height, : crop.width]
        more = (0, crop.height - pixels.shape[0]), (0, crop.width - pixels.shape[1])
        mask = np.pad(mask[: crop.height, : crop.width], more, "symmetric")
        return np.pad(pixels, (*more, (0, 0)), "symmetric"), mask

    def _ample_part(self, crop: Box) -> Box:
        """The box of the crop's size that holds most of the sample. Among equals, the nearest."""
        own, cell = self.region.box, max(math.isqrt(crop.area) // 8, 1)
        size = math.ceil(own.width / cell), math.ceil(own.height / cell)
        cover = cv2.resize(self.region.mask * np.uint8(255), size, interpolation=cv2.INTER_AREA)
        window = max(crop.width // cell, 1), max(crop.height // cell, 1)
        held = cv2.blur(cover.astype(np.float32), window, borderType=cv2.BORDER_CONSTANT)
        centres = (np.argwhere(held >= 0.9 * held.max())[:, ::-1] + 0.5) * cell
        corners = np.add(centres, (own.x0, own.y0)) - np.divide(crop.shape[::-1], 2)
        nearest = corners[np.linalg.norm(corners - (crop.x0, crop.y0), axis=1).argmin()]
        last = own.x1 - crop.width, own.y1 - crop.height
        x, y = np.maximum(np.minimum(nearest, last), (own.x0, own.y0)).astype(int).tolist()
        return Box(x, y, x + crop.width, y + crop.height) & own

    def _largest_square(self, longest: int) -> Box:
        clearance = _clearance(self.region.mask)
        _, most, _, (x, y) = cv2.minMaxLoc(clearance)
        square = Box(x, y, x + 1, y + 1).grown(min(int(most) - 1, longest // 2))
        return square.shifted(self.region.box.x0, self.region.box.y0)


def _is_roomy(offered: Mask) -> bool:
    """Whether whole patches fit in enough of it, even at the fill's coarsest."""
    height, width = shrunk_shape(offered.shape, _CELLS / math.sqrt(offered.size))
    solid = resize_plane(offered, width, height) > 0.999
    return bool((_clearance(solid) > 2).mean() > _ROOMY)


def _clearance(mask: Mask) -> np.ndarray:
    """Half the side, rounded up, of the largest square about each pixel that lies in `mask`."""
    return cv2.distanceTransform(np.pad(mask, 1).view(np.uint8), cv2.DIST_C, 3)[1:-1, 1:-1].copy()
