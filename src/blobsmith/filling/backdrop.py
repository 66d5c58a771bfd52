"""Keeping a smooth backdrop smooth. Pieces copied from around it would meet in faint creases."""

import math

import cv2
import numpy as np

from blobsmith.arrays import Mask, Planes, distance_to, resize, resize_plane
from blobsmith.filling import poisson
from blobsmith.geometry import shrunk_shape

_CELLS = 64  # To a side. What is finer than a cell stays as it was copied.
_DEGREE, _RIM = 3, 8
_SMOOTH = 0.004  # How far a backdrop's cells stray from the polynomial.


def evening_out(filled: Planes, hole: Mask) -> Planes:
    """What to add in the hole, so that it follows a polynomial, if its surroundings do."""
    size = shrunk_shape(hole.shape, _CELLS / math.sqrt(hole.size))[::-1]
    small, unknown = resize(filled, *size), resize_plane(hole, *size) > 0
    rim = ~unknown & (distance_to(unknown) <= _RIM)
    ys, xs = (np.indices(unknown.shape).T / unknown.shape - 0.5).T
    powers = [(i, j) for i in range(_DEGREE + 1) for j in range(_DEGREE + 1 - i)]
    terms = np.dstack([xs**i * ys**j for i, j in powers])
    # A rim on one side only would leave the polynomial free to run away.
    if rim.sum() < 10 * terms.shape[2] or np.linalg.cond(terms[rim]) > 2000:
        return np.zeros_like(filled)

    excess = (small - terms @ np.linalg.lstsq(terms[rim], small[rim])[0]).astype(np.float32)
    trust = 1 / (1 + (np.square(excess[rim]).mean() / _SMOOTH**2) ** 3)
    if trust < 0.01:
        return np.zeros_like(filled)
    change = trust * (poisson.solve(excess * ~unknown[..., None], unknown) - excess)
    enlarged = cv2.resize(change, hole.shape[::-1], interpolation=cv2.INTER_CUBIC)
    return np.atleast_3d(enlarged) * hole[..., None]
