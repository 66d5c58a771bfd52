"""Further clicks. Each adds or takes away the piece under it, and leaves the rest as it was."""

from collections.abc import Iterator, Sequence

import numpy as np

from blobsmith.arrays import dilated, labels_of, opened
from blobsmith.geometry import (
    Box,
    Point,
    Region,
    holds,
    overlap,
    piece_at,
    shared,
    size_of,
    union,
    within,
    without,
)
from blobsmith.selection.one_click import Detect, thing_at
from blobsmith.selection.proposal import Detection, box_overlap
from blobsmith.selection.view import View

_MOST_TAKEN = 0.5  # Of the selection, by one click, unless the detector knows that piece.
_SAME_THING, _ITS_BOX = 0.6, 0.8  # IoU.
_CRUMB = 0.03  # Of the selection.


def corrected(
    view: View,
    things: Sequence[Region],
    at: Sequence[Point],
    not_at: Sequence[Point],
    detect: Detect,
    kept: Sequence[Point],
    *,
    is_hurried: bool = False,
) -> list[Region]:
    """A click that the things already agree with changes nothing. The points `kept` stay in."""
    things = list(things)
    for click in at:
        if not any(holds(thing, click) for thing in things):
            new = thing_at(view, click, detect, is_hurried=is_hurried)
            things = _including(view, things, new, click, kept)
    for click in not_at:
        things = [
            _excluding(view, thing, click, kept, detect(view)) if holds(thing, click) else thing
            for thing in things
        ]
    return [thing for thing in things if thing.box]


def _including(
    view: View, things: list[Region], new: Region, click: Point, at: Sequence[Point]
) -> list[Region]:
    """A missed part joins its thing. Anything else is a thing of its own."""
    for index, thing in enumerate(things):
        whole = new
        if shared(new, thing) < _SAME_THING * thing.area and new.area > thing.area:
            # Alone, a click on a thin limb may take the ground behind it.
            whole = _read_with(view, thing, click, at) or new
        if shared(whole, thing) >= _SAME_THING * thing.area:
            part = _without_rim(view, piece_at(without(whole, thing), click), click)
            return [*things[:index], union([thing, part]), *things[index + 1 :]]
    return [*things, new]


def _read_with(view: View, thing: Region, click: Point, at: Sequence[Point]) -> Region | None:
    """The thing again, if SAM can reach the click by changing it only a little."""
    if click not in thing.box.grown(max(thing.box.shape) // 2):
        return None
    clicks = view.places([*(point for point in at if holds(thing, point)), click])
    box = thing.box | Box.spanning([click])
    whole = view.region(view.read(at=clicks, box=view.corners(box))[0], clicks)
    return whole if holds(whole, click) and overlap(whole, thing) > _SAME_THING else None


def _without_rim(view: View, part: Region, click: Point) -> Region:
    """Two outlines of one thing differ by a thin rim all round, which is no part of the piece."""
    if not part.box:
        return part
    core = piece_at(Region(part.box, opened(part.mask, view.cell | 1)), click)
    return within(part, core.grown(1.5 * view.cell, view.frame)) if core.box else part


def _excluding(
    view: View, thing: Region, click: Point, at: Sequence[Point], detections: Sequence[Detection]
) -> Region:
    kept = [point for point in at if holds(thing, point)]
    close = view.closer(thing.box) if view.is_small(thing.box) else view
    pieces = _neighbours(view, thing, click, detections), _parts(close, thing, click, kept)
    for piece in (piece for kind in pieces for piece in kind):
        piece = piece.grown(max(close.cell / 2, 1), view.frame)
        if not any(holds(piece, point) for point in kept):
            return _without_crumbs(without(thing, piece), piece, kept, _CRUMB * thing.area)
    room = min((np.hypot(*np.subtract(click, point)) / 2 for point in kept), default=np.inf)
    x, y = map(round, click)
    dot = Region(Box(x, y, x + 1, y + 1), np.ones((1, 1), bool))
    return without(thing, dot.grown(min(size_of(thing) / 10, room), view.frame))


def _neighbours(
    view: View, thing: Region, click: Point, detections: Sequence[Detection]
) -> Iterator[Region]:
    """Other things that the detector knows under the click, smallest first."""
    [place], corners = view.places([click]), view.corners(thing.box)
    for found in detections:
        if found.is_sure and found.holds(place) and box_overlap(found.box, corners) < _ITS_BOX:
            other = within(view.outline_of(found), thing)
            if holds(other, click) and other.area < 0.8 * thing.area:
                yield other


def _parts(view: View, thing: Region, click: Point, kept: Sequence[Point]) -> Iterator[Region]:
    """What SAM sees under the click, the most whole first."""
    place, near = view.places([click]), view.corners(thing.box)
    readings = view.read(at=place, near=near)
    if kept:
        readings = [*readings, *view.read(at=place, not_at=view.places(kept), near=near)]
    for reading in sorted(readings, key=lambda one: -one.wholeness):
        part = piece_at(within(view.region(reading, place), thing), click)
        if part.box and part.area <= _MOST_TAKEN * thing.area:
            yield part


def _without_crumbs(rest: Region, piece: Region, kept: Sequence[Point], largest: float) -> Region:
    """Without the scraps that taking the `piece` away has cut off."""
    if not rest.box:
        return rest
    labels, beside = labels_of(rest.mask), dilated(piece.over(rest.box))
    is_crumb = np.bincount(labels.ravel()) < largest
    is_crumb &= np.isin(np.arange(len(is_crumb)), labels[beside])
    is_crumb[[labels[round(y) - rest.box.y0, round(x) - rest.box.x0] for x, y in kept]] = False
    return Region.of(rest.mask & ~is_crumb[labels], rest.box)
