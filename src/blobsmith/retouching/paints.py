"""The paints that take their pixels from another place, or from another picture."""

from dataclasses import dataclass
from typing import ClassVar

import cv2
import numpy as np

from blobsmith.arrays import Mask, Planes, Rgba, dilated, nearest_values, premultiply, unpremultiply
from blobsmith.geometry import Box, Region
from blobsmith.photo import Photo
from blobsmith.retouching.retouch import Easel

_RIM = 3  # Pixels.
_OUTLIER = 0.12  # A difference of tone so far from the rim's usual one is another object's.


class Original:
    hides: ClassVar = False
    softness = 0.0

    def pixels(self, region: Region, easel: Easel) -> Rgba:
        return easel.original.rgba(region.box)


@dataclass
class Candidate:
    """The picture that another seed gives."""

    seed: int
    of: str | None
    hides: ClassVar = False
    softness = 0.4

    def pixels(self, region: Region, easel: Easel) -> Rgba:
        return easel.candidate(self.seed, self.of).rgba(region.box)


@dataclass
class Copy:
    """A clone stamp, or with `blend` a healing brush."""

    offset: tuple[int, int]
    blend: bool
    hides: ClassVar = True

    def __post_init__(self) -> None:
        self.softness = 0.25 * self.blend

    def pixels(self, region: Region, easel: Easel) -> Rgba:
        box = region.box.grown(_RIM) & easel.picture.box
        copy = _mirrored(easel.picture, box.shifted(*self.offset))
        if self.blend:
            copy, below = premultiply(copy), premultiply(easel.picture.rgba(box))
            copy += _toning(below - copy, unknown=region.over(box) | (easel.covered(box) > 0))
            copy = unpremultiply(copy.clip(0, 1))
        return copy[region.box.within(box).slices]


def _mirrored(picture: Photo, box: Box) -> Rgba:
    """Beyond its edges, a picture goes on in a mirror."""
    inside = box & picture.box
    rows = inside.y0 - box.y0, box.y1 - inside.y1
    columns = inside.x0 - box.x0, box.x1 - inside.x1
    return np.pad(picture.rgba(inside), (rows, columns, (0, 0)), "symmetric")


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
