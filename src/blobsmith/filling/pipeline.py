"""Bridge a hole's lines, sketch the rest, refine it up a pyramid, and copy at full size."""

import math

import cv2
import numpy as np

from blobsmith.arrays import (
    Mask,
    Pixels,
    Planes,
    from_unit,
    overlay,
    premultiply,
    resize,
    to_unit,
    unpremultiply,
)
from blobsmith.errors import BlobsmithError
from blobsmith.filling import PLAIN_FILL, Method
from blobsmith.filling.bridging import bridge_lines
from blobsmith.filling.copying import copy_through
from blobsmith.filling.pyramid import build_pyramid
from blobsmith.filling.refining import refine
from blobsmith.geometry import Box
from blobsmith.photo import Photo
from blobsmith.validation import check_seed

_CONTEXT, _LEAST_CONTEXT = 0.4, 24  # As a share of the hole's size, and in pixels.
_ROUNDS_COARSEST, _ROUNDS_FINEST = 5, 3


def fill(pixels: Pixels, hole: Mask, *, seed: int = 0) -> Pixels:
    """Fill `hole` from the patches around it. Only the hole changes, and what it held is ignored.

    `pixels` are grey, grey + alpha, RGB or RGBA: uint8, uint16, or floats in [0, 1]. The result
    has the same shape and type, and the same seed gives the same result.
    """
    pixels, hole = np.asarray(pixels), np.asarray(hole, bool)
    if hole.ndim != 2 or hole.shape != pixels.shape[:2]:
        raise BlobsmithError(f"the hole's shape is {hole.shape} and the pixels' {pixels.shape}")
    if hole.all():
        raise BlobsmithError("the hole covers the whole picture, so nothing can fill it")
    pixels = pixels.copy()
    pixels[hole] = 0
    photo, seed = Photo(pixels), check_seed(seed)

    for box in _neighbourhoods(hole):
        context = context_of(box) & photo.box
        planes = to_unit(pixels[context.slices])
        planes = premultiply(planes) if photo.has_alpha else planes
        fill_planes(planes, hole[context.slices], Method(PLAIN_FILL), seed)
        filled = planes[box.within(context).slices]
        filled = from_unit(
            (unpremultiply(filled) if photo.has_alpha else filled).clip(0, 1), pixels.dtype
        )
        overlay(np.atleast_3d(pixels)[box.slices], filled, hole[box.slices])
    return pixels


def context_of(hole: Box) -> Box:
    """How far around a hole its sources may lie."""
    return hole.grown(max(round(_CONTEXT * math.sqrt(hole.width * hole.height)), _LEAST_CONTEXT))


def fill_planes(
    planes: Planes, hole: Mask, method: Method, seed: int, barred: Mask | None = None
) -> None:
    """Fill a crop of up to four channels in [0, 1], in place. The hole must hold zeros.

    Nothing is copied from pixels that are `barred`.
    """
    from blobsmith.filling.sketch import sketch  # Only a fill waits for torch.

    rng = np.random.default_rng(seed)
    hole = bridge_lines(planes, hole)
    if not hole.any():
        return
    levels, channels = build_pyramid(planes, hole, barred), planes.shape[2]
    finest = levels[-1]
    if not finest.sources.any():  # Not one whole patch is known.
        smooth = resize(finest.smooth_guess()[..., :channels], *hole.shape[::-1])
        overlay(planes, smooth, hole)
        return

    levels = levels[next(index for index, level in enumerate(levels) if level.allowed.any()) :]
    offsets = sketch(levels[0], channels, int(rng.integers(2**63)))
    rounds = np.linspace(_ROUNDS_COARSEST, _ROUNDS_FINEST, len(levels)).round().astype(int)
    for level, count in zip(levels, rounds, strict=True):
        if level.sources.any():
            offsets = refine(level, offsets, count, rng)
    copy_through(planes, hole, finest, offsets)


def _neighbourhoods(hole: Mask) -> list[Box]:
    """The boxes of the hole's parts. Parts whose contexts meet share one."""
    near = np.zeros(hole.shape, bool)
    for part in _parts(hole):
        near[(context_of(part) & Box.of(hole)).slices] = True
    return [Box.around(hole[area.slices]).shifted(area.x0, area.y0) for area in _parts(near)]


def _parts(mask: Mask) -> list[Box]:
    contours, _ = cv2.findContours(
        mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )
    return [
        Box(x, y, x + width, y + height) for x, y, width, height in map(cv2.boundingRect, contours)
    ]
