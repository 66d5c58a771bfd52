"""Asking the finder where an element's shadow is: from afar, and then from close by."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from blobsmith.arrays import Plane, from_unit, parts_of
from blobsmith.geometry import Box, Region
from blobsmith.photo import Photo, colour
from blobsmith.shadows.ownership import settled
from blobsmith.shadows.rules.basins import Basin
from blobsmith.shadows.rules.search import shadow_basins
from blobsmith.shadows.trace import Grid, Trace

if TYPE_CHECKING:
    from blobsmith.shadows.finder import Finder

_FAR, _CLOSE = 1.25, 0.35  # Margins, in the element's longer sides.
_FIRST_LOOKS_SHARE = 0.35
_WORTH_A_LOOK = 0.3  # With no cell as likely as this, a second look wouldn't change the answer.
_SECONDED = 0.3
_ZOOMED = 0.7  # Of the first look's area. A larger crop would show little more.


def surroundings(picture: Photo, element: Region) -> Box:
    return element.box.grown(round(_FAR * max(element.box.shape))) & picture.box


def look(finder: "Finder", picture: Photo, element: Region, box: Box) -> Trace:
    pixels = from_unit(colour.on_white(picture.shrunk(box, finder.side, finder.side)), np.uint8)
    grid = Grid(box, (finder.cells, finder.cells))
    marks = finder.mark(pixels, covered := grid.cover(element))
    is_free = 1 - covered
    return Trace(grid, marks.own * is_free, marks.halo * is_free, marks.thing, marks.shadow)


def first_look(finder: "Finder", picture: Photo, element: Region) -> Trace:
    return look(finder, picture, element, surroundings(picture, element))


def trace_shadow(finder: "Finder", picture: Photo, element: Region, trace: Trace) -> Trace | None:
    """From the `trace` of a first look."""
    if trace.core.max() < _WORTH_A_LOOK:
        return None
    seen, closer = trace.grid.box, _closer(trace, element) & picture.box
    if closer & seen != closer or closer.area < _ZOOMED * seen.area:
        trace = _merged(trace, look(finder, picture, element, closer))
    ruled = _seconded(trace, *shadow_basins(picture, element))
    trace = settled(trace, trace.grid.cover(element) > 0.3)
    trace = replace(trace, core=np.maximum(trace.core, ruled))
    return trace if (trace.core > 0.5).any() else None


def _seconded(trace: Trace, grid: Grid, basins: list[Basin]) -> Plane:
    """What the rules found, if the finder sees shadow in some of it too.

    They are better at the black strip under a car, which the finder may take for part of the car.
    """
    likely, kept = np.maximum(trace.shade, trace.core), np.zeros_like(trace.core)
    for basin in basins:
        found = trace.grid.take(basin.core.astype(np.float32), grid)
        if found.any() and np.average(likely, weights=found) > _SECONDED:
            kept = np.maximum(kept, found)
    return kept


def _merged(first: Trace, second: Trace) -> Trace:
    """The first look saw more of what else could cast a shadow."""
    share = _FIRST_LOOKS_SHARE * second.grid.take(np.ones_like(first.core), first.grid)
    first = first.on(second.grid)
    core = second.core + share * (first.core - second.core)
    return replace(second, core=core, halo=second.halo + share * (first.halo - second.halo))


def _closer(first: Trace, element: Region) -> Box:
    """Around the element and its shadow, and further out where the first look cut that off."""
    longer, box = max(element.box.shape), element.box
    for piece in parts_of((first.halo > 0.3) | (first.shade > 0.5)):
        if (first.core[piece] > 0.5).mean() > 0.1:
            box |= Box.around(piece).mapped(first.grid.to_photo)
    seen, more = first.grid.box, round(_FAR * longer)
    box = Box(
        box.x0 - more * (box.x0 <= seen.x0),
        box.y0 - more * (box.y0 <= seen.y0),
        box.x1 + more * (box.x1 >= seen.x1),
        box.y1 + more * (box.y1 >= seen.y1),
    )
    return box.grown(round(_CLOSE * longer))
