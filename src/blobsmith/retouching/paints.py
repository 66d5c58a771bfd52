"""The paints that take their pixels from another place, or from another picture."""

from dataclasses import dataclass
from typing import ClassVar

import cv2
import numpy as np

from blobsmith.arrays import (
    Mask,
    Planes,
    Rgba,
    dilated,
    nearest_values,
    overlay,
    premultiply,
    unpremultiply,
)
from blobsmith.geometry import Box, Region
from blobsmith.photo import Photo
from blobsmith.retouching.retouch import Easel

_RIM = 3  # Pixels.
_OUTLIER = 0.12  # A difference of tone so far from the rim's usual one is another object's.


class Original:
    hides: ClassVar = False
    softness = 0.0

    def reach(self, region: Region) -> Box:
        return region.box

    def pixels(self, region: Region, easel: Easel) -> Rgba:
        """A thing that was taken out later stays out."""
        pixels, box = easel.original.rgba(region.box), region.box
        overlay(pixels, easel.picture.rgba(box), easel.later_holes.over(box))
        return pixels


@dataclass
class Candidate:
    """The fill that another seed gives."""

    seed: int
    of: str | None
    hides: ClassVar = False
    softness = 0.4

    def reach(self, region: Region) -> Box:
        return region.box

    def pixels(self, region: Region, easel: Easel) -> Rgba:
        pixels, (other, holes) = easel.picture.rgba(region.box), easel.candidate(self.seed, self.of)
        overlay(pixels, other.rgba(region.box), holes.over(region.box))
        return pixels


@dataclass
class Copy:
    """A clone stamp, or with `blend` a healing brush."""

    offset: tuple[int, int]
    blend: bool
    hides: ClassVar = True

    def __post_init__(self) -> None:
        self.softness = 0.25 * self.blend

    def reach(self, region: Region) -> Box:
        return (region.box | region.box.shifted(*self.offset)).grown(_RIM)

    def pixels(self, region: Region, easel: Easel) -> Rgba:
        box = region.box.grown(_RIM) & easel.picture.box
        copy = _mirrored(easel.picture, box.shifted(*self.offset))
        if self.blend:
            copy, below = premultiply(copy), premultiply(easel.picture.rgba(box))
            copy += _toning(below - copy, unknown=region.over(box))
            copy = unpremultiply(copy.clip(0, 1))
        return copy[region.box.within(box).slices]


def _mirrored(picture: Photo, box: Box) -> Rgba:
    """Beyond its edges, a picture goes on in a mirror."""
    rows, columns = (
        np.abs((np.arange(start, end) + side + 0.5) % (2 * side) - side).astype(int)
        for start, end, side in zip(
            (box.y0, box.x0), (box.y1, box.x1), picture.box.shape, strict=True
        )
    )
    part = Photo(picture.pixels[np.ix_(rows, columns)])
    return part.rgba(part.box)


def _toning(difference: Planes, unknown: Mask) -> Planes:
    """The smoothest change that meets the rim (Pérez et al. 2003).

    Where the rim crosses an object that the source lacks, that would bleed in, and doesn't count.
    """
    from blobsmith.filling import poisson  # Only a blend waits for Numba.

    rim = dilated(unknown, 2 * _RIM + 1) & ~unknown
    if not rim.any():
        return np.zeros_like(difference)
    tone = cv2.medianBlur(nearest_values(difference, rim), 5)
    straying = np.abs(tone - np.median(tone[rim], axis=0)).max(axis=2)
    trusted = rim & (straying <= max(_OUTLIER, 3 * np.median(straying[rim])))
    return poisson.solve(nearest_values(tone, trusted), unknown)
