"""A fill from start to end: bridge the hole's lines, and draw the rest with or without a guide."""

import math
from dataclasses import replace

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
from blobsmith.filling import DEFAULT_FILL, FILLS, PLAIN_FILL, Method
from blobsmith.filling.guides import guide_maker
from blobsmith.filling.line_bridges import bridge_lines
from blobsmith.filling.pyramid import build_pyramid
from blobsmith.geometry import Box, Region
from blobsmith.models.store import PREFERENCE, Models
from blobsmith.notes import detail, note
from blobsmith.photo import Photo
from blobsmith.validation import check_seed

_CONTEXT, _LEAST_CONTEXT = 0.4, 24  # As a share of the hole's size, and in pixels.
_METERED, _MOST_STOPS = 40_000, 8  # Pixels; and the most that a dark crop is brightened by.
_OTHER_FILLS = (
    "another {seed} gives another, {sample} says where to copy from, and {plate} takes the"
    " background from another shot"
)
_BEST_GUIDE = "mae"  # Of those that have been measured.
_SMALLEST = 600  # Pixels. Less than this hides no structure.


def fill(
    pixels: Pixels,
    hole: Mask,
    *,
    seed: int = 0,
    method: str = PLAIN_FILL,
    model: str | None = None,
    device: str | None = None,
) -> Pixels:
    """Fill `hole` from the patches around it. Only the hole changes, and what it held is ignored.

    `pixels` are grey, grey + alpha, RGB or RGBA: uint8, uint16, or floats in [0, 1]. The result
    has the same shape and type, and the same seed gives the same result. `method` and `model`
    are the command line's `--fill` and `--fill-model`.
    """
    pixels, hole = np.asarray(pixels), np.asarray(hole, bool)
    if hole.ndim != 2 or hole.shape != pixels.shape[:2]:
        raise BlobsmithError(f"the hole's shape is {hole.shape} and the pixels' {pixels.shape}")
    if hole.all():
        raise BlobsmithError("the hole covers the whole picture, so nothing can fill it")
    pixels = pixels.copy()
    pixels[hole] = 0
    photo, seed = Photo(pixels), check_seed(seed)
    chosen = Method(method, model, Models(device=device))

    for box in _neighbourhoods(hole):
        context = context_of(box) & photo.box
        planes = to_unit(pixels[context.slices])
        planes = premultiply(planes) if photo.has_alpha else planes
        if photo.is_grey and method != PLAIN_FILL:  # Guides see in colour.
            coloured = np.ascontiguousarray(planes[..., [0, 0, *range(planes.shape[2])]])
            fill_planes(coloured, hole[context.slices], chosen, seed)
            planes = np.delete(coloured, [0, 2], axis=2)
        else:
            fill_planes(planes, hole[context.slices], chosen, seed)
        filled = planes[box.within(context).slices]
        filled = (unpremultiply(filled) if photo.has_alpha else filled).clip(0, 1)
        overlay(
            np.atleast_3d(pixels)[box.slices], from_unit(filled, pixels.dtype), hole[box.slices]
        )
    return pixels


def context_of(hole: Box) -> Box:
    """How far around a hole its sources may lie."""
    return hole.grown(max(round(_CONTEXT * math.sqrt(hole.area)), _LEAST_CONTEXT))


def fill_planes(
    planes: Planes, hole: Mask, method: Method, seed: int, barred: Mask | None = None
) -> None:
    """Fill a crop of up to four channels in [0, 1], in place. The hole must hold zeros.

    Nothing is copied from pixels that are `barred`.
    """
    colours = planes[..., : 3 if planes.shape[2] > 2 else 1]
    if (gain := _exposure(colours, hole)) > 1:
        colours *= gain
    _draw(planes, hole, _preferred(method), seed, barred)
    if gain > 1:
        colours /= gain


def _exposure(colours: Planes, hole: Mask) -> float:
    """The gain that makes a dark crop as bright as any other. A power of two loses nothing."""
    step = max(math.isqrt(hole.size // _METERED), 1)
    known = colours[::step, ::step][~hole[::step, ::step]]
    brightest = np.quantile(known, 0.999) if known.size else 0
    return 2.0 ** min(max(-math.ceil(math.log2(brightest)), 0), _MOST_STOPS) if brightest > 0 else 1


def _draw(planes: Planes, hole: Mask, method: Method, seed: int, barred: Mask | None) -> None:
    # Only a fill waits for Numba.
    from blobsmith.filling.candidates import candidate
    from blobsmith.filling.synthesis import Drawer

    if is_auto := method.name == DEFAULT_FILL:
        method = _chosen_for(planes, hole, method.models)
    hole = bridge_lines(planes, hole, barred)
    if not hole.any():
        return
    levels, channels = build_pyramid(planes, hole, barred), planes.shape[2]
    finest = levels[-1]
    if not finest.sources.any():  # Not one whole patch is known.
        smooth = resize(finest.smooth_guess()[..., :channels], *hole.shape[::-1])
        overlay(planes, smooth, hole)
        return

    drawer, rng = Drawer(levels, channels), np.random.default_rng(seed)
    if method.name == PLAIN_FILL:
        drawer.draw(planes, hole, rng)
        return
    best, is_doubtful = candidate(drawer, finest, method, seed, may_be_plain=is_auto)
    detail(f"the fill is {PLAIN_FILL if best.guess is None else method.name}")
    if is_doubtful:
        note("the fill is doubtful, so look at it closely", "fill", remedy=_OTHER_FILLS)
    drawer.finish(best, planes, hole, rng)


def _neighbourhoods(hole: Mask) -> list[Box]:
    """The boxes of the hole's parts. Parts whose contexts meet share one."""
    near = np.zeros(hole.shape, bool)
    for part in Region.of(hole).parts():
        near[(context_of(part.box) & Box.of(hole)).slices] = True
    areas = (part.box for part in Region.of(near).parts())
    return [Box.around(hole[area.slices]).shifted(area.x0, area.y0) for area in areas]


def _preferred(method: Method) -> Method:
    """The user may have a standing choice of what to use instead of `auto`."""
    if method.name != DEFAULT_FILL:
        return method
    try:
        return replace(method, name=method.models.fill or DEFAULT_FILL)
    except BlobsmithError as error:
        raise BlobsmithError(f"{PREFERENCE}: {error}") from None


def _chosen_for(planes: Planes, hole: Mask, models: Models) -> Method:
    """The guide for `auto` to try, or else the plain fill."""
    kind, plain = FILLS[_BEST_GUIDE], f"the fill is {PLAIN_FILL}"
    if np.count_nonzero(hole) < _SMALLEST:
        detail(f"{plain}: the hole is too small to need a guide")
    elif planes.shape[2] == 4 and planes[~hole, 3].min() < 1:
        detail(f"{plain}: no guide knows transparency")
    elif models.optional(guide_maker(kind), kind.model, plain):
        return Method(kind.name, models=models)
    return Method(PLAIN_FILL, models=models)
