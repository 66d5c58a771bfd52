"""Whether an element stands on the ground at all."""

import numpy as np

from blobsmith.geometry import Box
from blobsmith.photo import Photo

_UNLIKE = 0.15  # A distance between two mean colours.


def stands_on_ground(photo: Photo, element: Box) -> bool:
    """Low in the frame, or higher on what the frame's bottom shows. Never on an empty canvas."""
    frame, below = photo.box, _below(element) & photo.box
    if not below or is_over_sky(photo, element):
        return False
    bottom = Box(below.x0, frame.y1 * 7 // 8, below.x1, frame.y1)
    under, nearest = (photo.shrunk(box, 1, 1)[0, 0] for box in (below, bottom))
    is_ground = element.y1 > 0.55 * frame.height or np.abs(under - nearest).max() < _UNLIKE
    return bool(is_ground and under[3] > 0.99)


def is_over_sky(photo: Photo, element: Box) -> bool:
    """Blue, and high in the frame."""
    if not (below := _below(element) & photo.box):
        return False
    red, green, blue, _ = photo.shrunk(below, 1, 1)[0, 0]
    return bool(blue > max(0.5, red + 0.15, green) and element.y1 < 0.55 * photo.box.height)


def has_ground_all_round(photo: Photo, element: Box) -> bool:
    """A knife on a table has, and a ship against the sky has not."""
    below = _below(element)
    strips = below & photo.box, below.shifted(0, element.y0 - below.y1) & photo.box
    return not all(strips) or bool(
        np.ptp([photo.shrunk(one, 1, 1) for one in strips], axis=0).max() < _UNLIKE
    )


def _below(element: Box) -> Box:
    return Box(element.x0, element.y1, element.x1, element.y1 + max(element.height // 8, 2))
