"""The matte of a selection that has a soft mask, after its shapes and changes."""

import math
from contextlib import suppress
from functools import reduce

import cv2
import numpy as np

from blobsmith.arrays import Pixels, dilated
from blobsmith.edits.selection import NotThereError, Selection
from blobsmith.edits.several import each
from blobsmith.geometry import Box, union
from blobsmith.photo.cutout import Matte
from blobsmith.selection.masks import read_cover
from blobsmith.selection.shapes import left_out, shapes_of


def matte_of(selection: Selection, photo: Box) -> Matte | None:
    """None if its masks are hard, so that the edge has to be found."""
    covers = []
    for source in each(selection.mask):
        with suppress(NotThereError):  # The selection has allowed that already.
            covers.append(read_cover(source, photo))
    if all(one.dtype == bool for one in covers):
        return None
    covers.append(union(shapes_of(selection, photo)).over(photo))
    levels = (one * np.uint8(255) if one.dtype == bool else one for one in covers)
    opacity = reduce(np.maximum, levels)
    opacity = ~opacity if selection.invert else opacity
    if selection.grow:
        pixels = round(abs(selection.grow))
        opacity = _spread(opacity, pixels) if selection.grow > 0 else ~_spread(~opacity, pixels)
    opacity[left_out(selection, photo).over(photo)] = 0
    box = Box.around(opacity > 0)
    return Matte(box, opacity[box.slices].copy()) if box else None


def _spread(opacity: Pixels, pixels: int) -> Pixels:
    """By an octagon, which is nearly a disc and far quicker."""
    square = round(pixels * (math.sqrt(2) - 1))
    cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    return cv2.dilate(dilated(opacity, 2 * square + 1), cross, iterations=pixels - square)
