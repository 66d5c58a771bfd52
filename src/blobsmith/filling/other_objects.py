"""Other objects near a hole. Whatever lay behind it also shows at its rim, and they don't."""

import cv2
import numpy as np

from blobsmith.arrays import Mask, Plane, Planes, distance_to

_UNLIKE = 0.15  # A distance between colours.
_RIM_SAMPLES, _WITNESSES = 128, 3


def foreign_parts(colours: Planes, missing: Plane) -> Mask:
    """Patches of colour that hardly any pixel of the rim comes close to."""
    is_known = missing < 0.5
    rim = colours[is_known & (distance_to(missing > 0) <= 1)]
    if len(rim) <= _WITNESSES:
        return np.zeros(missing.shape, bool)
    rim = rim[:: len(rim) // _RIM_SAMPLES + 1]
    squares = (
        np.square(colours).sum(axis=2)[..., None] - 2 * colours @ rim.T + np.square(rim).sum(axis=1)
    )
    is_unlike = is_known & (np.count_nonzero(squares < _UNLIKE**2, axis=2) < _WITNESSES)
    # Specks are the texture's own highlights.
    return cv2.morphologyEx(is_unlike.view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8)) > 0
