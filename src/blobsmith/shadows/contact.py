"""The dark patch under anything that stands on the ground, whatever the light."""

import math

import cv2
import numpy as np

from blobsmith.geometry import Affine, Box, affine
from blobsmith.photo import Photo
from blobsmith.photo.cutout import Cutout
from blobsmith.shadows.figure import base_line
from blobsmith.shadows.shadow import Shadow

# Lengths are in cells.
_SIZE = 96  # Of a square with the element's area.
_MARGIN = 36
_UNDERSIDE = 30  # How far up from the ground an element still shades the ground.
# Depth, drop, and blur across and down: a tight line where it touches, and a wide pool.
_PARTS = ((0.9, 2, 2.5, 1.5), (0.8, 4, 9, 4.5))
# All of its body hides some sky: the depth of that, the height at which it wanes, and its blur.
_SKY, _WANING, _SPREAD = 0.7, 60, 9


def contact_shadow(cutout: Cutout, transform: Affine) -> Shadow:
    placed = cutout.region.box.mapped(transform)
    cell = math.sqrt(cutout.region.area * abs(np.linalg.det(transform))) / _SIZE
    cell = max(cell, max(placed.shape) / (8 * _SIZE))
    to_photo = affine(cell * np.eye(2), (_MARGIN, _MARGIN), (placed.x0, placed.y0))
    size = [math.ceil(side / cell) + 2 * _MARGIN for side in placed.shape[::-1]]
    outline = cv2.warpAffine(cutout.matte, (np.linalg.inv(to_photo) @ transform)[:2], size)

    height = np.float32(base_line(outline > outline.max() / 2) - np.arange(len(outline))[:, None])
    underside = outline * (1 - height / _UNDERSIDE).clip(0, 1)
    hidden = (outline * np.exp(-height.clip(0) / _WANING)).sum(axis=0) / _WANING
    pool = cv2.GaussianBlur(
        hidden * np.exp(-np.square(height / _SPREAD) / 2), (0, 0), _SPREAD, None, 1
    )
    depth = _SKY * pool + sum(
        strength * cv2.GaussianBlur(np.roll(underside, drop, axis=0), (0, 0), across, None, down)
        for strength, drop, across, down in _PARTS
    )
    return Shadow(np.dstack([np.maximum(depth - 0.004, 0)] * 3), to_photo)


def stands_on_ground(photo: Photo, element: Box) -> bool:
    """Low in the frame, or higher on what the frame's bottom shows. Never on an empty canvas."""
    frame, below = photo.box, _below(element) & photo.box
    if not below or is_over_sky(photo, element):
        return False
    bottom = Box(below.x0, frame.y1 * 7 // 8, below.x1, frame.y1)
    under, nearest = (photo.shrunk(box, 1, 1)[0, 0] for box in (below, bottom))
    is_ground = element.y1 > 0.55 * frame.height or np.abs(under - nearest).max() < 0.15
    return bool(is_ground and under[3] > 0.99)


def is_over_sky(photo: Photo, element: Box) -> bool:
    """Blue, and high in the frame."""
    if not (below := _below(element) & photo.box):
        return False
    red, green, blue, _ = photo.shrunk(below, 1, 1)[0, 0]
    return bool(blue > max(0.5, red + 0.15, green) and element.y1 < 0.55 * photo.box.height)


def _below(element: Box) -> Box:
    return Box(element.x0, element.y1, element.x1, element.y1 + max(element.height // 8, 2))
