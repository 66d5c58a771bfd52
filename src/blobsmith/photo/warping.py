"""An affine map of pixels, without aliasing."""

import math

import cv2
import numpy as np

from blobsmith.arrays import Planes, resize
from blobsmith.geometry import Affine, Box, affine, translation

SUPPORT = 2  # Of the bicubic kernel, in pixels.
_CRISPNESS = 0.75  # Keys's −a, as in OpenCV's bicubic kernel.
_WIDEST_BLUR = 64  # Only an element squashed on the slant into a hairline would need more.


def warp(planes: Planes, transform: Affine, box: Box) -> Planes:
    stretches = np.linalg.svd(transform[:2, :2], compute_uv=False)
    if stretches.min() < 0.95:
        planes, transform = _low_pass(planes, transform)
    exact = np.allclose(stretches, 1) and np.array_equal(transform, transform.round())
    method = cv2.INTER_NEAREST if exact else cv2.INTER_CUBIC
    return np.atleast_3d(cv2.warpAffine(planes, transform[:2], box.shape[::-1], flags=method))


def _low_pass(planes: Planes, transform: Affine) -> tuple[Planes, Affine]:
    """Take out the detail that the target's pixels are too coarse to hold."""
    # Far below half size, averaging areas first keeps the kernel small.
    size = np.array(planes.shape[1::-1])
    smaller = np.ceil(size * (4 * np.linalg.norm(transform[:2, :2], axis=0)).clip(max=1))
    if (smaller < size).any():
        planes = resize(planes, *smaller.astype(int))
        transform = transform @ affine(np.diag(size / smaller), (-0.5, -0.5), (-0.5, -0.5))

    _, stretches, directions = np.linalg.svd(transform[:2, :2])
    widths = (1 / stretches).clip(1, _WIDEST_BLUR)
    if np.isclose(*widths):  # Then any two directions would do, and these are the sharpest.
        directions = np.eye(2)
    radius = math.floor(SUPPORT * (widths @ np.abs(directions)).max())
    offsets = np.moveaxis(np.mgrid[-radius : radius + 1, -radius : radius + 1][::-1], 0, -1)
    kernel = _bicubic(offsets @ directions.T / widths).prod(axis=-1)
    padded = np.pad(planes, ((radius, radius), (radius, radius), (0, 0)))
    blurred = cv2.filter2D(padded, -1, kernel / kernel.sum(), borderType=cv2.BORDER_CONSTANT)
    return np.atleast_3d(blurred), transform @ translation(-radius, -radius)


def _bicubic(offsets: np.ndarray) -> np.ndarray:
    """Keys (1981). Unlike a Gaussian, it keeps nearly all the detail that the target can hold."""
    x = np.abs(offsets).clip(max=SUPPORT)
    near = ((2 - _CRISPNESS) * x + _CRISPNESS - 3) * x**2 + 1
    return np.where(x < 1, near, -_CRISPNESS * (x - 1) * (x - 2) ** 2)
