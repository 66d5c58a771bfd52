"""How far one ellipse is from another."""

from dataclasses import astuple

import cv2
import numpy as np

from blobsmith.blobs.ellipse import Ellipse
from blobsmith.geometry import Box, rotation

_TURNS = np.linspace(0, 2 * np.pi, 180, endpoint=False)
_CIRCLE = np.stack([np.cos(_TURNS), np.sin(_TURNS)], axis=1)


def overlap(first: Ellipse, second: Ellipse) -> float:
    """Intersection over union."""
    one, other = ((_CIRCLE @ e.axes.T + e.centre).astype(np.float32) for e in (first, second))
    shared, _ = cv2.intersectConvexConvex(one, other)
    return min(shared / (cv2.contourArea(one) + cv2.contourArea(other) - shared), 1.0)


def squared_error(first: Ellipse, second: Ellipse, photo: Box) -> float:
    """The mean over five lengths, in percent of the photo's longer side.

    They are the centre and the entries of √Σ, which unlike an angle is defined for a circle.
    """

    def lengths(ellipse: Ellipse) -> np.ndarray:
        root = ellipse.axes @ rotation(ellipse.angle).T
        return np.array([*ellipse.centre, *root[np.triu_indices(2)]])

    return float(np.square((lengths(first) - lengths(second)) * 100 / max(photo.shape)).mean())


def rounded(ellipse: Ellipse) -> list[float]:
    """The five numbers, to write down."""
    return [round(number, 3) for number in astuple(ellipse)]
