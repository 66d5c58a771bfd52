"""A fill from start to end: crop the photo, and choose how to draw the hole."""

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
    to_unit,
    unpremultiply,
)
from blobsmith.errors import BlobsmithError
from blobsmith.filling import DEFAULT_FILL, FILLS, PLAIN_FILL, Method
from blobsmith.filling.guides import Guide, guide_maker
from blobsmith.filling.guides.choice import best_guide
from blobsmith.geometry import Box, Region
from blobsmith.models.store import PREFERENCE, Models
from blobsmith.notes import detail
from blobsmith.photo import Photo
from blobsmith.validation import check_seed

_CONTEXT, _LEAST_CONTEXT = 0.8, 24  # As a share of the hole's size, and in pixels.
_METERED, _MOST_STOPS = 40_000, 8  # Pixels; and the most that a dark crop is brightened by.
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
    planes: Planes,
    hole: Mask,
    method: Method,
    seed: int,
    barred: Mask | None = None,
    wanted: Box | None = None,
) -> Mask:
    """Fill a crop of up to four channels in [0, 1], in place. Returns the pixels that it copied.

    The hole must hold zeros. Nothing is copied from pixels that are `barred`. If only a box is
    `wanted`, the parts of the hole that lie far from it are only painted over.
    """
    from blobsmith.filling.canvas import Canvas  # Only a fill waits for Numba.

    method, colours = _preferred(method), planes[..., : 3 if planes.shape[2] > 2 else 1]
    canvas = Canvas.of(planes, hole, barred, wanted or Box.around(hole), seed)
    if (gain := _exposure(colours[canvas.view.slices], hole[canvas.view.slices])) > 1:
        colours *= gain
    if not FILLS[method.name].guide and canvas.continue_pattern():
        detail("the fill repeats a pattern")
    elif guide := _guide_for(planes, hole, method):
        canvas.follow(guide)
    else:
        canvas.draw_unguided(is_hasty=method.is_hasty)
    if gain > 1:
        colours /= gain
    return canvas.copied


def _exposure(colours: Planes, hole: Mask) -> float:
    """The gain that makes a dark crop as bright as any other. A power of two loses nothing."""
    step = max(math.isqrt(hole.size // _METERED), 1)
    known = colours[::step, ::step][~hole[::step, ::step]]
    brightest = np.quantile(known, 0.999) if known.size else 0
    return 2.0 ** min(max(-math.ceil(math.log2(brightest)), 0), _MOST_STOPS) if brightest > 0 else 1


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


def _guide_for(planes: Planes, hole: Mask, method: Method) -> Guide | None:
    kind, plain = FILLS[method.name], f"the fill is {PLAIN_FILL}"
    if kind.guide:
        guide = method.models.load(guide_maker(kind), method.model or kind.model)
        detail(f"the fill is {kind.name}")
        return guide
    if kind.name == PLAIN_FILL:
        return None
    if np.count_nonzero(hole) < _SMALLEST:
        detail(f"{plain}: the hole is too small to need a guide")
    elif planes.shape[2] == 4 and planes[~hole, 3].min() < 1:
        detail(f"{plain}: no guide knows transparency")
    elif best := best_guide(method.models):
        method.models.guides_used.add(best)
        return _guide_for(planes, hole, replace(method, name=best))
    return None
