"""EXIF's eight ways of storing a picture turned or mirrored."""

import numpy as np

from blobsmith.arrays import Pixels
from blobsmith.geometry import Affine

SIDEWAYS = (5, 6, 7, 8)
_MIRRORED, _INVERTED = (2, 3, 6, 7), (3, 4, 7, 8)


def upright(pixels: Pixels, orientation: int) -> Pixels:
    if orientation in SIDEWAYS:
        pixels = pixels.swapaxes(0, 1)
    if orientation in _MIRRORED:
        pixels = pixels[:, ::-1]
    if orientation in _INVERTED:
        pixels = pixels[::-1]
    return np.ascontiguousarray(pixels)


def turning(orientation: int) -> Affine:
    """From the stored picture to the upright one, in shares of their widths and heights."""
    transform = np.eye(3)[[1, 0, 2]] if orientation in SIDEWAYS else np.eye(3)
    for axis, flips in enumerate((_MIRRORED, _INVERTED)):
        if orientation in flips:
            transform[axis] = transform[2] - transform[axis]
    return transform


def opposite(orientation: int) -> int:
    """The one that takes an upright picture back to how it was stored."""
    return {6: 8, 8: 6}.get(orientation, orientation)
