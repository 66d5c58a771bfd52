"""Whether a source belongs at a place in the hole. What lay there likely reaches the rim nearby.

This keeps out a knob or a lamp, and a material that only happens to have a hazy guess's colour.
"""

import math

import cv2
import numpy as np
from jaxtyping import Float32

from blobsmith.arrays import Mask, Plane, Planes, distance_to

_WITNESSES = 96  # Pixels of the rim.
_DETOUR = 3.0  # What a witness loses by lying one side of the hole farther off than the nearest.
_USUAL, _MOST = 2.0, 6.0
_NOTABLE, _FAINT, _DEEP = 0.9, 0.01, 6


class Rim:
    def __init__(self, colours: Planes, hole: Mask) -> None:
        tone, broad = (cv2.GaussianBlur(colours, (0, 0), sigma) for sigma in (0.7, 2.5))
        contrast = np.sqrt(cv2.GaussianBlur(np.square(tone - broad), (0, 0), 1.5))
        looks, away = np.dstack([tone, 3 * contrast]).reshape(hole.size, -1), distance_to(hole)
        rim = np.argwhere(~hole & (away <= 3))
        rim = rim[np.linspace(0, len(rim) - 1, _WITNESSES).astype(int)]
        unlike = _distances(looks, looks[np.ravel_multi_index(tuple(rim.T), hole.shape)])
        # In units of how far the surroundings themselves are from their likest witness.
        self._unlike = unlike / (np.median(unlike[(~hole & (away <= 8)).ravel()].min(1)) + 0.015)
        self._notable = _notability(colours, ~hole & (away <= 8)).ravel()
        # What the rim cuts through must be finished, however notable it is.
        self._depths = ((distance_to(~hole)[hole] - 2) / _DEEP).clip(0, 1)
        apart = _distances(np.argwhere(hole).astype(np.float32), rim.astype(np.float32))
        self._detours = _DETOUR / math.sqrt(len(apart)) * (apart - apart.min(1, keepdims=True))

    def strangeness(self, pixels: np.ndarray, sources: np.ndarray) -> Float32[np.ndarray, "n"]:
        """The `pixels` are numbered within the hole, and their `sources` within the picture."""
        unlike = (self._unlike[sources] + self._detours[pixels]).min(axis=1)
        notable = _NOTABLE * self._notable[sources] * self._depths[pixels]
        return (unlike - _USUAL).clip(0, _MOST) + notable


def _notability(colours: Planes, around: Mask) -> Plane:
    """How many doublings more cornered each place is than usual. Things are; edges are not."""
    corners = np.sqrt(cv2.cornerMinEigenVal(colours.mean(axis=2), 5).clip(min=0)) + _FAINT
    doublings = np.log2(corners / np.quantile(corners[around], 0.6))
    return cv2.GaussianBlur((doublings - 0.5).clip(min=0), (0, 0), 1.5)


def _distances(ones: np.ndarray, others: np.ndarray) -> np.ndarray:
    squares = np.square(others).sum(axis=1) - 2 * ones @ others.T
    squares += np.square(ones).sum(axis=1, keepdims=True)
    return np.sqrt(squares.clip(min=0, out=squares), out=squares)
