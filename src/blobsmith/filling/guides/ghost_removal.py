"""Whatever lay behind a hole reaches its rim. A guide's ghost stands alone in the middle."""

import cv2
import numpy as np

from blobsmith.arrays import Mask, Planes

_NEIGHBOURS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


def without_ghosts(colours: Planes, hole: Mask) -> Planes:
    """Level every peak and every pit in the hole that no ridge or valley joins to the rim."""
    return -_without_peaks(-_without_peaks(colours, hole), hole)


def _without_peaks(colours: Planes, hole: Mask) -> Planes:
    """Morphological reconstruction by dilation (Vincent 1993)."""
    risen = np.where(hole[..., None], colours.min(), colours)
    while not np.array_equal(risen, higher := np.minimum(cv2.dilate(risen, _NEIGHBOURS), colours)):
        risen = higher
    return risen
