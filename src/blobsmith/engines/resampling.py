"""Carrying an element to its place in one resampling."""

import cv2
import numpy as np

from blobsmith.arrays import Plane, Rgba, premultiply
from blobsmith.engines.contract import Placement
from blobsmith.geometry import Box, translation
from blobsmith.parallel import for_each, strips
from blobsmith.photo.warping import SUPPORT, warp

_FAINTEST = 1 / 255  # Less coverage than this is the kernel's ringing, not the element.


def footprint(placement: Placement) -> Box:
    """Every pixel that `resample` can cover."""
    cutout = Box.of(placement.cutout.matte)
    return cutout.grown(SUPPORT).mapped(placement.transform).grown(SUPPORT)


def resample(placement: Placement, box: Box) -> tuple[Rgba, Plane]:
    """The element's colours, premultiplied by its own alpha, and its matte, over `box`."""
    matte = placement.cutout.matte[..., None]
    transform = translation(-box.x0, -box.y0) @ placement.transform
    if np.array_equal(transform, translation(*transform[:2, 2].round())):  # Nothing is mixed.
        pixels, matte = placement.cutout.pixels, warp(matte, transform, box)[..., 0]
        colours = warp(pixels if pixels[..., 3].min() == 1 else premultiply(pixels), transform, box)
        matte[matte < _FAINTEST] = 0
        return colours, matte
    colours = warp(placement.cutout.weighted, transform, box)
    matte = warp(matte, transform, box)[..., 0]

    def unweight(rows: slice) -> None:
        weight = cv2.merge([np.maximum(matte[rows], _FAINTEST)] * 4)
        np.clip(colours[rows] / weight, 0, 1, out=colours[rows])

    for_each(unweight, strips(box.shape))
    return colours, np.where(matte < _FAINTEST, 0, matte.clip(max=1))
