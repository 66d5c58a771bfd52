"""Wires, scratches and other long thin lines, followed from a click to both their ends."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from blobsmith.arrays import Mask, Srgb, dilated, distance_to, labels_of, opened
from blobsmith.geometry import Box, Point

_WIDTHS = (1, 2, 3, 5, 8, 12)  # In pixels.
_WIDEST, _SHORTEST = 1 / 100, 1 / 5  # Of the picture's side.
_DIRECTIONS = 48
_FAINTEST, _ABOVE_CLUTTER = 5.0, 4.0  # In grey levels, and times what other directions show.
_STEP, _LONGEST_GAP = 6, 8  # In pixels, and in steps.
_FADED = 0.3  # Of its contrast at the click.


@dataclass(frozen=True)
class _Line:
    """A line where it passes a point."""

    point: np.ndarray  # x, y.
    direction: np.ndarray  # A unit vector.
    width: int
    contrast: np.ndarray  # Its colour, less its ground's.


def find_wire(picture: Srgb, click: Point, slack: float) -> Mask | None:
    """The line that passes within `slack` of the click, with any clamps and insulators on it."""
    if not (line := _line_at(picture, np.array(click), slack)):
        return None
    ahead, behind = (_follow(picture, line, way) for way in (1, -1))
    points = np.array([*reversed(behind), line.point, *ahead])
    length = np.linalg.norm(np.diff(points, axis=0), axis=1).sum()
    is_broken = _STEP * len(points) < 0.7 * length
    if length < max(_SHORTEST * max(picture.shape), 25 * line.width) or is_broken:
        return None
    spine = np.zeros(picture.shape[:2], np.uint8)
    cv2.polylines(spine, [np.rint(points * 16).astype(np.int32)], False, (1,), shift=4)
    distance = distance_to(spine.view(bool))
    return (distance <= line.width / 2 + 0.5) | _lumps(picture, distance, line)


def _line_at(picture: Srgb, click: np.ndarray, slack: float) -> _Line | None:
    widths = [width for width in _WIDTHS if width <= max(_WIDEST * max(picture.shape), 2)]
    reach = math.ceil(slack + widths[-1] / 2)
    offsets, lines, strengths = np.arange(-reach, reach + 1), [], []
    for angle in np.linspace(0, np.pi, _DIRECTIONS, endpoint=False):
        direction = np.array([np.cos(angle), np.sin(angle)])
        profile = _profile(picture, click, direction, 16, reach + 2 * widths[-1] + 1)
        for width in widths:
            left, right = _against_flanks(profile, width, reach)
            # An edge differs from one flank. A line differs from both, which are alike.
            strength = _norm(left + right) / 2 - _norm(left - right)
            best = np.where(np.abs(offsets) <= slack + width / 2, strength, -np.inf).argmax()
            point = click + offsets[best] * _across(direction)
            lines.append(_Line(point, direction, width, (left + right)[best] / 2))
            strengths.append(strength[best])
    bar = max(_FAINTEST, _ABOVE_CLUTTER * float(np.median(np.abs(strengths))))
    return lines[np.argmax(strengths)] if max(strengths) > bar else None


def _follow(picture: Srgb, line: _Line, way: int) -> list[np.ndarray]:
    """It steers by its last few steps, and so keeps its course through crossings and gaps."""
    points, direction, gap = [line.point], way * line.direction, 0
    bounds, contrast = Box.of(picture), np.linalg.norm(line.contrast)
    while gap < _LONGEST_GAP and len(points) < sum(picture.shape) / _STEP * 2:
        ahead = points[-1] + (gap + 1) * _STEP * direction
        if tuple(ahead) not in bounds:
            return points[1:] + [ahead] * (gap < 3)
        reach = 2
        profile = _profile(picture, ahead, direction, _STEP, reach + 2 * line.width + 1)
        sides = np.stack(_against_flanks(profile, line.width, reach)) @ line.contrast
        strength, offsets = sides.min(axis=0) / contrast**2, np.arange(-reach, reach + 1)
        if strength.max() < _FADED:
            gap += 1
            continue
        weights = (strength - strength.max() / 2).clip(0)
        points.append(ahead + np.average(offsets, weights=weights) * _across(direction))
        course, gap = points[-1] - points[-min(len(points), 6)] + _STEP * direction, 0
        direction = course / np.linalg.norm(course)
    return points[1:]


def _profile(
    picture: Srgb, centre: np.ndarray, direction: np.ndarray, along: int, across: int
) -> np.ndarray:
    """The mean colour at each offset across the direction."""
    axes = np.column_stack([direction, _across(direction)])
    to_picture = np.column_stack([axes, centre - axes @ (along, across)])
    size, flags = (2 * along + 1, 2 * across + 1), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    patch = cv2.warpAffine(picture, to_picture, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return patch.mean(axis=1)


def _against_flanks(profile: np.ndarray, width: int, reach: int) -> tuple[np.ndarray, np.ndarray]:
    """How a band of this width differs from each of its flanks, at the middle offsets."""
    bands = cv2.blur(profile, (1, width))
    middle = len(profile) // 2 + np.arange(-reach, reach + 1)
    return bands[middle] - bands[middle - width - 1], bands[middle] - bands[middle + width + 1]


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


def _across(direction: np.ndarray) -> np.ndarray:
    return np.array([-direction[1], direction[0]])


def _norm(colours: np.ndarray) -> np.ndarray:
    return np.sqrt(np.square(colours).mean(axis=-1))
