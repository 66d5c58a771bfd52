"""Wires, scratches and other long thin lines, followed from a click to both their ends."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from blobsmith.arrays import Mask, Srgb, dilated, distance_to, labels_of, opened
from blobsmith.geometry import Box, Point

_WIDTHS = (1, 2, 3, 5, 8, 12)  # In pixels.
# A wire's greatest width and least length, over the picture's side, and its least mean evidence.
_EXPECTED, _UNMISTAKABLE = (1 / 100, 1 / 5, 0.5), (1 / 150, 2 / 5, 0.65)
_DIRECTIONS, _MOST_TRIED = 60, 3
_FAINTEST = 5.0  # In grey levels.
_FULL_WIDTH = 0.15  # Any band within a wire has its contrast, so wider ones count for more.
_STEP = 8  # In pixels.
_TURNS = np.array([0, -0.012, 0.012, -0.04, 0.04, -0.12, 0.12])  # At a step, in radians.
_COURSES = 48  # So many are kept in mind at once.
# These are in units of evidence, of which a step along a clear wire gives 1.
_STIFFNESS, _TOLL = 12.0, 0.1  # What a course pays for a radian's turn, and for each step.
_PATIENCE = 20.0  # How far it may fall below its best before it is given up.
_ABSENT = -0.75


@dataclass(frozen=True)
class _Line:
    """A line where it passes a point. Points and directions are complex numbers, x + iy."""

    point: complex
    direction: complex
    width: int
    colour: np.ndarray
    contrast: np.ndarray  # Its colour, less its ground's.


def find_wire(picture: Srgb, click: Point, slack: float, *, is_expected: bool) -> Mask | None:
    """The line that passes within `slack` of the click, with any clamps and insulators on it.

    Every photo has lines that a click may hit by chance, so one that isn't expected must be
    thinner, longer and clearer.
    """
    side = max(picture.shape)
    widest, shortest, faintest = _EXPECTED if is_expected else _UNMISTAKABLE
    widths = [width for width in _WIDTHS if width <= max(widest * side, 2)]
    best, most = None, 0.0
    for line in _lines_at(picture, complex(*click), slack, widths):
        (ahead, seen), (behind, seen_behind) = (_follow(picture, line, way) for way in (1, -1))
        evidence = np.concatenate([seen_behind[::-1], seen])
        is_long = _STEP * len(evidence) > max(shortest * side, 25 * line.width)
        if is_long and evidence.mean() > faintest and evidence.sum() > most:
            best, most = (line, np.concatenate([behind[:0:-1], ahead]), evidence), evidence.sum()
    if best is None:
        return None
    line, course, evidence = best
    is_hidden = opened((evidence < _ABSENT)[None])[0]  # By something that stands before it.
    steps = _as_pairs(np.column_stack([course[:-1], course[1:]])[~is_hidden])
    spine = np.zeros(picture.shape[:2], np.uint8)
    cv2.polylines(spine, list(np.rint(steps * 16).astype(np.int32)), False, (1,), shift=4)
    distance = distance_to(spine.view(bool))
    return (distance <= line.width / 2 + 1) | _lumps(picture, distance, line)


def _lines_at(picture: Srgb, click: complex, slack: float, widths: list[int]) -> list[_Line]:
    """The strongest few, since busy ground has lines of its own."""
    reach = math.ceil(slack + widths[-1] / 2)
    directions = np.exp(1j * np.linspace(0, np.pi, _DIRECTIONS, endpoint=False))
    across = np.arange(-(side := reach + 2 * widths[-1] + 1), side + 1)
    grid = np.arange(-20, 21, 2) + 1j * across[:, None]
    profiles = np.median(_sampled(picture, click + directions[:, None, None] * grid), axis=2)

    found = []
    for width in widths:
        bands = cv2.blur(profiles, (width, 1))
        middle = np.flatnonzero(np.abs(across) <= slack + width / 2)
        own, left, right = (bands[:, middle + shift] for shift in (0, -width - 1, width + 1))
        contrast = own - (left + right) / 2
        # An edge differs from one flank. A line differs from both, which are alike.
        strength = (_norm(contrast) - _norm(left - right) / 2) * width**_FULL_WIDTH
        for way, at in enumerate(strength.argmax(axis=1)):
            offset = across[middle[at]] - (width % 2 == 0) / 2  # An even band is off its centre.
            point = click + 1j * offset * directions[way]
            line = _Line(point, directions[way], width, own[way, at], contrast[way, at])
            found.append((float(strength[way, at]), line))

    lines: list[_Line] = []
    for level, line in sorted(found, key=lambda pair: -pair[0]):
        if level > _FAINTEST and all(
            abs((line.direction / one.direction).imag) > 0.2 for one in lines
        ):
            lines.append(line)
    return lines[:_MOST_TRIED]


def _follow(picture: Srgb, line: _Line, way: int) -> tuple[np.ndarray, np.ndarray]:
    """The points of its course, and the evidence for each step between them.

    A beam search. A course pays for each change in how it bends, so where the wire is lost
    against its ground, the best ones go on as it went, and meet it again on the far side.
    """
    points, totals = np.array([line.point]), np.zeros(1)
    headings, bends = np.array([np.angle(way * line.direction)]), np.zeros(1)
    steps: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []
    best, length, (height, width) = 0.0, 0, picture.shape[:2]
    while totals[0] > best - min(_PATIENCE, 2 + best) and len(steps) < 2 * (height + width) / _STEP:
        parents, turns = (
            np.repeat(np.arange(len(points)), len(_TURNS)),
            np.tile(_TURNS, len(points)),
        )
        headings, bends = headings[parents] + bends[parents] + turns, bends[parents] + turns / 8
        starts, strides = points[parents], _STEP * np.exp(1j * headings)
        points, evidence = starts + strides, _evidence(picture, line, starts, strides)
        totals = totals[parents] + evidence - _STIFFNESS * np.abs(turns) - _TOLL

        order = np.argsort(-totals)
        aside = ((points - points[order[0]]) / strides[order[0]]).imag * _STEP
        kinds = np.rint(aside * 1.5) + 1j * np.rint(headings / _TURNS[2] / 1.5)
        kept = order[np.sort(np.unique(kinds[order], return_index=True)[1])[:_COURSES]]
        points, headings, bends, totals = points[kept], headings[kept], bends[kept], totals[kept]
        steps.append((parents[kept], points, evidence[kept]))
        is_out = (points[0].real, points[0].imag) not in Box.of(picture)
        if totals[0] > best or (is_out and totals[0] > best - _PATIENCE / 8):
            best, length = totals[0], len(steps)
        if is_out:
            break

    course, seen, index = [], [], 0
    for parents, points, evidence in reversed(steps[:length]):
        course.append(points[index])
        seen.append(evidence[index])
        index = parents[index]
    return np.array([line.point, *course[::-1]]), np.array(seen[::-1])


def _evidence(picture: Srgb, line: _Line, starts: np.ndarray, strides: np.ndarray) -> np.ndarray:
    """For each step: 1 if the wire shows, -1 if it should and doesn't, and 0 if it couldn't."""
    inside, flank = (line.width - 1) / 2, line.width / 2 + 1.5
    # Its own samples lie on either side of its middle, which keeps a course to the middle.
    across = np.array([[inside, -inside] * 2, [-flank] * 4, [flank] * 4])
    grid = (np.arange(4) + 0.5) / 4 + 1j * across / _STEP
    own, left, right = _sampled(picture, starts[:, None] + strides[:, None] * grid[:, None])
    ground = (left + right) / 2
    # A thick wire keeps its colour on any ground, and a thin one lets the ground show through.
    opaque = line.colour - ground
    sheer = 0.7 * ((line.colour + 0.4 * line.contrast).clip(0, 255) - ground)
    without = _misfit(own, left, right)
    with_it = np.minimum(*(_misfit(own - ground, 0.6 * one, 1.2 * one) for one in (opaque, sheer)))
    return (without - with_it) / (without + with_it + _FAINTEST**2 / 2)


def _misfit(colours: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The mean squared distance, over a step, to the nearest mix of two colours."""
    span, rest = second - first, colours - first
    share = np.einsum("...c,...c", rest, span) / (np.einsum("...c,...c", span, span) + 1e-3)
    rest -= share.clip(0, 1)[..., None] * span
    return np.einsum("nsc,nsc->n", rest, rest) / rest[0].size


def _sampled(picture: Srgb, points: np.ndarray) -> np.ndarray:
    places = _as_pairs(points.reshape(len(points), -1)).astype(np.float32)
    colours = cv2.remap(picture, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return colours.reshape(*points.shape, 3).astype(np.float32)


def _lumps(picture: Srgb, distance: np.ndarray, line: _Line) -> Mask:
    """Small solid things of the line's own colour that hang on it."""
    reach, lumps = 3 * line.width + 5, np.zeros(distance.shape, bool)
    box = (Box.around(distance <= reach).grown(reach) & Box.of(distance)).slices
    ground = cv2.medianBlur(np.ascontiguousarray(picture[box]), 4 * reach + 1)
    likeness = (picture[box] - ground.astype(np.float32)) @ line.contrast
    solid = opened(likeness > line.contrast @ line.contrast / 2, line.width + 2)
    labels = labels_of(dilated(solid))
    on_it, beyond = labels[distance[box] == 0], labels[distance[box] > reach]
    lumps[box] = np.isin(labels, np.setdiff1d(on_it, [0, *np.unique(beyond)]))
    return lumps


def _as_pairs(points: np.ndarray) -> np.ndarray:
    return np.stack([points.real, points.imag], axis=-1)


def _norm(colours: np.ndarray) -> np.ndarray:
    return np.sqrt(np.square(colours).mean(axis=-1))
