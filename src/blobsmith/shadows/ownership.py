"""The finder judges cell by cell. This decides about each piece of shadow as a whole."""

from dataclasses import replace

import numpy as np

from blobsmith.arrays import Mask, distance_to, opened, parts_of
from blobsmith.shadows.trace import Trace

_LIKELY, _SURE = 0.4, 0.8  # A piece is all of the first, with some cell of the second.
_THINGLIKE = 0.2  # Of a piece's rim. The element's own mark spills onto that, but only faintly.
_LOOSE = 0.25  # Of the element's size. A strap that its mask missed is no neighbour.
_TOUCHING = 6  # Cells.
_ENOUGH = 0.15  # The area of other shadows, beside a piece's, that shows which way they fall.


def settled(trace: Trace, element: Mask) -> Trace:
    """Only the pieces that are the element's, each of them whole."""
    from_element = distance_to(element)
    others = (trace.things > 0.5) & (from_element > _LOOSE * np.sqrt(element.sum()))
    by_element, by_others = from_element <= _TOUCHING, distance_to(opened(others)) <= _TOUCHING
    shadows = list(parts_of((trace.shade > 0.5) & ~element))
    fall = _fall_of(shadows, by_element, by_others)

    own = np.zeros_like(element)
    for piece in parts_of(trace.core > _LIKELY):
        if trace.core[piece].max() < _SURE or _is_on_a_thing(piece, trace, from_element > 4):
            continue
        is_disputed = by_element[piece].any() and (by_others & ~by_element)[piece].any()
        if not (is_disputed and _falls_against(piece, by_element, fall)):
            own |= piece

    core = trace.core * (distance_to(own) <= 2)
    for shadow in shadows:  # Half a shadow looks worst of all.
        if own[shadow].mean() > 0.5 and not by_others[shadow & ~own].any():
            core = np.where(distance_to(shadow) <= 2, np.maximum(core, trace.shade), core)
    is_foreign = (np.maximum(trace.shade, trace.core) > _LIKELY) & (distance_to(core > _LIKELY) > 4)
    faint = [one for one in parts_of((trace.halo > 0.1) & ~is_foreign) if own[one].any()]
    return replace(trace, core=core, halo=trace.halo * np.any([own, *faint], axis=0))


def _is_on_a_thing(piece: Mask, trace: Trace, apart: Mask) -> bool:
    """Then it is a dark part of a neighbour, or at best a shadow with no ground to restore."""
    away = distance_to(piece)
    rim = (away > 1.5) & (away <= 5) & apart
    return bool(rim.any() and (trace.things[rim] > 0.5).mean() > _THINGLIKE)


def _fall_of(shadows: list[Mask], by_element: Mask, by_others: Mask) -> np.ndarray:
    """The way that shadows with only one possible owner fall, times their area."""
    fall = np.zeros(2)
    for shadow in shadows:
        if by_element[shadow].any() != by_others[shadow].any():
            fall += shadow.sum() * _heading(shadow, by_element | by_others)
    return fall


def _falls_against(piece: Mask, by_element: Mask, fall: np.ndarray) -> bool:
    """A shadow that runs from one foot to another belongs to the one that is nearer the light."""
    strength = np.linalg.norm(fall)
    is_opposite = _heading(piece, by_element) @ fall < -0.5 * strength
    return bool(strength > _ENOUGH * piece.sum() and is_opposite)


def _heading(shadow: Mask, by_owner: Mask) -> np.ndarray:
    """From where it meets its owner towards its middle. Short if it lies all around that."""
    way = np.argwhere(shadow).mean(axis=0) - np.argwhere(shadow & by_owner).mean(axis=0)
    return way / (np.linalg.norm(way) + 2)
