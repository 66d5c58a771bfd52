"""The parts of a selection that need no model: literal shapes, and the changes made afterwards."""

import math

import cv2
import numpy as np

from blobsmith.arrays import distance_to
from blobsmith.edits.selection import Numbers, Selection, outside
from blobsmith.geometry import NOTHING, Box, Region, union
from blobsmith.selection.masks import read_masks


def shapes_of(selection: Selection, photo: Box) -> list[Region]:
    shapes = []
    for kind, draw in _DRAWERS.items():
        for numbers in getattr(selection, kind):
            if not (shape := draw(numbers, photo)).box:
                raise outside(kind, numbers, photo)
            shapes.append(shape)
    return shapes


def left_out(selection: Selection, photo: Box) -> Region:
    parts = [_rect(numbers, photo) for numbers in selection.not_rect]
    if selection.not_mask is not None:
        parts.append(Region.of(read_masks(selection.not_mask, photo, may_be_empty=True)))
    return union(parts)


def grown(region: Region, pixels: float, photo: Box) -> Region:
    """A negative number shrinks it, though not from the photo's edge."""
    if pixels == 0 or not region.box:
        return region
    if pixels > 0:
        return region.grown(pixels, photo)
    frame = region.box.grown(1) & photo
    return Region.of(distance_to(~region.over(frame)) > -pixels, frame)


def _rect(numbers: Numbers, photo: Box) -> Region:
    box = Box.holding(numbers) & photo
    return Region(box, np.ones(box.shape, bool))


def _spot(numbers: Numbers, photo: Box) -> Region:
    x, y, radius = numbers
    box = Box.spanning([(x, y)]).grown(math.ceil(radius)) & photo
    ys, xs = np.ogrid[box.slices]
    nearest = math.hypot(x - round(x), y - round(y))  # The smallest spot still has its one pixel.
    return Region.of((xs - x) ** 2 + (ys - y) ** 2 <= max(radius, nearest + 1e-6) ** 2, box)


def _stroke(numbers: Numbers, photo: Box) -> Region:
    radius, points = numbers[0] / 2, _points(numbers[1:])
    frame = Box.spanning(points).grown(math.ceil(radius)) & photo.grown(math.ceil(radius))
    if not (box := frame & photo):
        return NOTHING
    # OpenCV's thick lines are a pixel or two wider than asked for.
    spine = np.zeros(frame.shape, np.uint8)
    cv2.polylines(spine, [np.vstack([points[:1], points]) - (frame.x0, frame.y0)], False, (1,))
    return Region.of((distance_to(spine.view(bool)) <= radius)[box.within(frame).slices], box)


def _polygon(numbers: Numbers, photo: Box) -> Region:
    corners = _points(numbers)
    box = Box.spanning(corners) & photo
    canvas = np.zeros(box.shape, np.uint8)
    if box:
        cv2.fillPoly(canvas, [corners - (box.x0, box.y0)], (1,))
    return Region.of(canvas.view(bool), box)


def _points(numbers: Numbers) -> np.ndarray:
    return np.rint(numbers).astype(int).reshape(-1, 2)


_DRAWERS = {"rect": _rect, "spot": _spot, "stroke": _stroke, "polygon": _polygon}
