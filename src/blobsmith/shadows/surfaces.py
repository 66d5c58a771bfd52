"""Small operations on brightness as a landscape."""

import cv2
import numpy as np
from jaxtyping import Float32

from blobsmith.arrays import Mask, Plane, Planes, nearest_values


def flooded(heights: Plane, outlets: Mask) -> Plane:
    """The level that water would stand at, if it could run off only at the `outlets`."""
    water = np.where(outlets, heights, heights.max())
    while True:
        lower = np.maximum(cv2.erode(water, np.ones((3, 3), np.uint8)), heights)
        if np.array_equal(lower, water):
            return water
        water = lower


def blurred(values: Plane | Planes, known: Mask | Plane, sigma: float) -> Plane | Planes:
    """The mean of the `known` values nearby, or 0 if there are none."""
    weights = known.astype(np.float32)
    shape = (*known.shape, *[1] * (values.ndim - 2))
    total = cv2.GaussianBlur(values * weights.reshape(shape), (0, 0), sigma)
    return total / (cv2.GaussianBlur(weights, (0, 0), sigma).reshape(shape) + 1e-4)


def slopes(samples: Mask) -> Planes:
    """The terms of a plane, 1, y and x, centred on the samples."""
    places = np.indices(samples.shape).transpose(1, 2, 0) - np.argwhere(samples).mean(axis=0)
    return np.dstack([np.ones(samples.shape), places / 50]).astype(np.float32)


def robust_fit(
    terms: Float32[np.ndarray, "samples terms"],
    values: Float32[np.ndarray, "samples channels"],
    tolerance: float = 0.005,
) -> Float32[np.ndarray, "terms channels"]:
    """Reweighted least squares, which follows the majority. The first term is the constant."""
    fit = np.zeros((terms.shape[1], values.shape[1]), np.float32)
    fit[0] = np.median(values, axis=0)
    for _ in range(6):
        misses = np.linalg.norm(values - terms @ fit, axis=1)
        weighted = terms.T / (1 + (misses / (2 * np.median(misses) + tolerance)) ** 4)
        fit[:] = np.linalg.solve(weighted @ terms + 1e-3 * np.eye(len(fit)), weighted @ values)
    return fit


def spread(values: Plane | Planes, known: Mask, sigma: float) -> Plane | Planes:
    """Like `blurred`, but where nothing is known nearby it takes what is nearest."""
    if not known.any():
        return values
    return nearest_values(blurred(values, known, sigma), known)


def ramp(values: Plane, at_zero: float, at_one: float) -> Plane:
    return ((values - at_zero) / (at_one - at_zero)).clip(0, 1)
