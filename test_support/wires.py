"""Wires painted across photos."""

import cv2
import numpy as np

from blobsmith.arrays import Mask, Srgb

_FINER = 4  # A wire is drawn so many times larger, which gives it a lens's soft edge.


def hang_wire(pixels: Srgb, rng: np.random.Generator) -> tuple[Srgb, Mask, np.ndarray]:
    """A dark wire that sags from side to side: the picture, its mask, and its course as x, y."""
    height, width = pixels.shape[:2]
    (left, right), sag = rng.uniform(0.1, 0.7, 2) * height, rng.uniform(0.02, 0.15) * height
    along = np.linspace(0, 1, width)
    ys = left + (right - left) * along + 4 * sag * along * (1 - along)
    course = np.column_stack([np.arange(width), ys])
    fine = np.zeros((height * _FINER, width * _FINER), np.uint8)
    points = np.rint((course + 0.5) * _FINER - 0.5).astype(np.int32)
    cv2.polylines(fine, [points], False, (255,), int(rng.uniform(1.2, 3) * _FINER))
    cover = cv2.resize(fine, (width, height), interpolation=cv2.INTER_AREA) / 255
    cover = cv2.GaussianBlur(cover, (0, 0), 0.5)[..., None]
    painted = np.rint(pixels + cover * (rng.uniform(15, 70) - pixels)).astype(np.uint8)
    _, jpeg = cv2.imencode(".jpg", painted[..., ::-1], (cv2.IMWRITE_JPEG_QUALITY, 90))
    return cv2.imdecode(jpeg, cv2.IMREAD_COLOR_RGB), cover[..., 0] > 0.4, course
