"""EXIF's eight ways of storing a picture turned or mirrored."""

import cv2
import numpy as np

from blobsmith.arrays import Pixels
from blobsmith.geometry import Affine

SIDEWAYS = (5, 6, 7, 8)
_MIRRORED, _INVERTED = (2, 3, 6, 7), (3, 4, 7, 8)


def upright(pixels: Pixels, orientation: int) -> Pixels:
    seen = seen_upright(pixels, orientation)
    if seen.flags.c_contiguous or pixels.dtype.kind != "u":
        return np.ascontiguousarray(seen)
    # NumPy would copy a few channels at a time, which is five times slower.
    pixels = cv2.transpose(pixels) if orientation in SIDEWAYS else pixels
    for axis, flips in enumerate((_INVERTED, _MIRRORED)):
        pixels = cv2.flip(pixels, axis) if orientation in flips else pixels
    return np.ascontiguousarray(pixels).reshape(seen.shape)


def seen_upright(pixels: Pixels, orientation: int) -> Pixels:
    """A view, which copies nothing."""
    down, across = (-1 if orientation in flips else 1 for flips in (_INVERTED, _MIRRORED))
    return (pixels.swapaxes(0, 1) if orientation in SIDEWAYS else pixels)[::down, ::across]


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
