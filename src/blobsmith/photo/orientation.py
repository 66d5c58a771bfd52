"""EXIF's eight ways of storing a picture turned or mirrored."""

import numpy as np

from blobsmith.arrays import Pixels
from blobsmith.geometry import Point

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


def upright_place(place: Point, orientation: int) -> Point:
    """As shares of the picture's width and height."""
    x, y = place[::-1] if orientation in SIDEWAYS else place
    return 1 - x if orientation in _MIRRORED else x, 1 - y if orientation in _INVERTED else y


def opposite(orientation: int) -> int:
    """The one that takes an upright picture back to how it was stored."""
    return {6: 8, 8: 6}.get(orientation, orientation)
