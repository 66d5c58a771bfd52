"""How a neighbour's outline runs on behind the thing. Lengths are in a glance's cells.

Where an outline passes behind another, it seems to turn a sharp corner. Two such corners are joined
if one smooth curve continues the outline at both (Kellman and Shipley, 1991).
"""

import math
from collections.abc import Iterator
from itertools import permutations

import cv2
import numpy as np
from jaxtyping import Float

from blobsmith.arrays import Mask, Planes, closed, distance_to, labels_of, parts_of
from blobsmith.geometry import rotation
from blobsmith.occlusion.contact import SLACK, Contact

_ARM, _RUN_UP = 7, 12  # The lengths of outline that show a corner, and a direction.
_BLUNT, _SHARP = 35, 50  # Degrees.
# Degrees by which the curve may start to the inside of its chord, and to the outside.
_INWARDS, _STRAIGHT, _ROUND = 20, 15, 60
_LIMB, _ALIKE = 0.22, 0.15  # Half its width, in the thing's size; and a distance between colours.

Points = Float[np.ndarray, "points 2"]


def hidden_part(contact: Contact, *, is_behind: bool) -> Mask:
    """Of one that is mostly in front, only notches in a straight outline are closed."""
    own, element = contact.sides
    bridges = []
    for loop, arc in _cuts(contact, is_behind):
        curve, turn = _continuation(loop, arc, _ROUND if is_behind else _STRAIGHT)
        if curve is not None:
            area = np.zeros(own.shape, np.uint8)
            cv2.fillPoly(area, [np.vstack([loop[arc], curve]).round().astype(np.int32)], 1)
            bridges.append((len(arc) * np.cos(np.radians(turn)), area.view(bool) & ~own))

    hidden, is_covered = np.zeros_like(own), distance_to(element) <= SLACK
    for _, part in sorted(bridges, key=lambda one: -one[0]):  # Long and straight ones first.
        if 0 < part.sum() < own.sum() and is_covered[part].mean() > 0.9 and not hidden[part].any():
            hidden |= part
    return hidden


def between_parts(neighbours: Mask, element: Mask, colours: Planes) -> Mask:
    """Where a limb cuts something in two, as a rider's leg does a horse, it runs on behind."""
    labels, hidden = labels_of(neighbours), np.zeros_like(element)
    radius = math.ceil(_LIMB * math.sqrt(element.sum()))
    for gap in parts_of(closed(neighbours, radius) & ~neighbours):
        beside = labels * (distance_to(gap) <= 2 * SLACK)
        counts = np.bincount(beside.ravel(), minlength=3)[1:]
        first, second = np.argsort(-counts)[:2] + 1
        if counts[second - 1] > radius * SLACK and element[gap].mean() > 0.7:
            ours, theirs = (np.median(colours[beside == one], axis=0) for one in (first, second))
            hidden |= gap & (np.linalg.norm(ours - theirs) < _ALIKE)
    return hidden


def _cuts(contact: Contact, is_behind: bool) -> Iterator[tuple[Points, np.ndarray]]:
    """Stretches of its outline that lie along the thing: a loop, and the places in that."""
    own, element = contact.sides
    is_beside = distance_to(element) <= SLACK
    loops, _ = cv2.findContours(own.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    for loop in (one[::-1, 0].astype(int) for one in loops if len(one) > 6 * _ARM):  # Clockwise.
        touches = is_beside[loop[:, 1], loop[:, 0]]
        ends = {at for at in _corners(loop, _BLUNT if is_behind else _SHARP) if touches[at]}
        if is_behind:  # Then its outline is cut wherever it meets the thing, corner or not.
            ends |= {*np.flatnonzero(touches != np.roll(touches, 1)).tolist()}
        for start, end in permutations(sorted(ends), 2):
            arc = np.arange(start, start + (end - start) % len(loop) + 1) % len(loop)
            if len(arc) > _ARM and touches[arc].mean() > 0.85:
                yield loop, arc


def _continuation(loop: Points, arc: np.ndarray, widest: float) -> tuple[Points | None, float]:
    """From the arc's end back to its start, if any is smooth. Also how far it bulges."""
    start, end = loop[arc[0]], loop[arc[-1]]
    out = loop[arc[0] - 1] - loop[arc[0] - _RUN_UP]
    back = loop[(arc[-1] + _RUN_UP) % len(loop)] - loop[(arc[-1] + 1) % len(loop)]
    turns = np.array([_turn(out, end - start), _turn(end - start, back)])
    if turns.min() < -_INWARDS or turns.max() > 2 * widest or turns.mean() > 1.3 * widest:
        return None, 0
    # A curve that bulges too little looks more natural than one that bulges too much.
    leaving, arriving = turns.clip(max=_STRAIGHT + turns.min().clip(0) / 2).tolist()
    first, second = (rotation(turn) @ (end - start) / 3 for turn in (-leaving, arriving))
    t = np.linspace(1, 0, 32)[:, None]
    curve = 3 * t * (1 - t) * ((1 - t) * first - t * second) + t**2 * (3 - 2 * t) * (end - start)
    return start + curve, float(np.abs(turns).mean())


def _corners(loop: Points, least: float) -> list[int]:
    """Where it turns sharply, and to the inside."""
    turns = _turn(loop - np.roll(loop, _ARM, axis=0), np.roll(loop, -_ARM, axis=0) - loop)
    turns = turns + 1e-6 * np.arange(len(loop))  # No ties.
    around = np.max([np.roll(turns, step) for step in range(-_ARM, _ARM + 1)], axis=0)
    return np.flatnonzero((turns == around) & (turns > least)).tolist()


def _turn(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """From one direction to another, in degrees clockwise."""
    cross = first[..., 0] * second[..., 1] - first[..., 1] * second[..., 0]
    return np.degrees(np.arctan2(cross, (first * second).sum(axis=-1)))
