"""Carrying an element to its place in one resampling, without aliasing."""

import math

import cv2
import numpy as np

from blobsmith.arrays import Plane, Planes, Rgba, premultiply, resize
from blobsmith.engines.contract import Placement
from blobsmith.geometry import Affine, Box, affine, translation
from blobsmith.parallel import for_each, strips

_SUPPORT = 2  # Of the bicubic kernel, in pixels.
_CRISPNESS = 0.75  # Keys's −a, as in OpenCV's bicubic kernel.
_WIDEST_BLUR = 64  # Only an element squashed on the slant into a hairline would need more.
_FAINTEST = 1 / 255  # Less coverage than this is the kernel's ringing, not the element.


def footprint(placement: Placement) -> Box:
    """Every pixel that `resample` can cover."""
    cutout = Box.of(placement.cutout.matte)
    return cutout.grown(_SUPPORT).mapped(placement.transform).grown(_SUPPORT)


def resample(placement: Placement, box: Box) -> tuple[Rgba, Plane]:
    """The element's colours, premultiplied by its own alpha, and its matte, over `box`."""
    matte = placement.cutout.matte[..., None]
    transform = translation(-box.x0, -box.y0) @ placement.transform
    if np.array_equal(transform, translation(*transform[:2, 2].round())):  # Nothing is mixed.
        pixels, matte = placement.cutout.pixels, _warp(matte, transform, box)[..., 0]
        colours = _warp(
            pixels if pixels[..., 3].min() == 1 else premultiply(pixels), transform, box
        )
        matte[matte < _FAINTEST] = 0
        return colours, matte
    colours = _warp(placement.cutout.weighted, transform, box)
    matte = _warp(matte, transform, box)[..., 0]

    def unweight(rows: slice) -> None:
        weight = cv2.merge([np.maximum(matte[rows], _FAINTEST)] * 4)
        np.clip(colours[rows] / weight, 0, 1, out=colours[rows])

    for_each(unweight, strips(box.shape))
    return colours, np.where(matte < _FAINTEST, 0, matte.clip(max=1))


def _warp(planes: Planes, transform: Affine, box: Box) -> Planes:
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
    radius = math.floor(_SUPPORT * (widths @ np.abs(directions)).max())
    offsets = np.moveaxis(np.mgrid[-radius : radius + 1, -radius : radius + 1][::-1], 0, -1)
    kernel = _bicubic(offsets @ directions.T / widths).prod(axis=-1)
    padded = np.pad(planes, ((radius, radius), (radius, radius), (0, 0)))
    blurred = cv2.filter2D(padded, -1, kernel / kernel.sum(), borderType=cv2.BORDER_CONSTANT)
    return np.atleast_3d(blurred), transform @ translation(-radius, -radius)


def _bicubic(offsets: np.ndarray) -> np.ndarray:
    """Keys (1981). Unlike a Gaussian, it keeps nearly all the detail that the target can hold."""
    x = np.abs(offsets).clip(max=_SUPPORT)
    near = ((2 - _CRISPNESS) * x + _CRISPNESS - 3) * x**2 + 1
    return np.where(x < 1, near, -_CRISPNESS * (x - 1) * (x - 2) ** 2)
