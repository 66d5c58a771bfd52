"""Marks: wires, lettering, scratches and specks. They cast no shadow, and leave a narrow hole."""

from collections.abc import Callable
from itertools import chain

import cv2
import numpy as np

from blobsmith.arrays import depth_of
from blobsmith.geometry import Box, Region, bounding, union

# How deep the middle of a mark may lie: in pixels, or as a share of the photo's longer side.
_SPECK, _STROKE = (6, 1 / 400), (10, 1 / 200)
_SLENDER = 24  # Length over width, of all the strokes together. A far-off walker has about 8.
_SPARSE = 0.2  # Of its box. A bicycle covers more.
_SPOT = 24, 1 / 40  # The longest that one may be, in the same two units.
_FEWEST_SPOTS, _SCATTERED = 4, 0.05  # The second is a share of the box around them all.


def split_marks(region: Region, photo: Box) -> tuple[Region | None, Region | None]:
    """A selection's marks, and its body, which is all the rest."""
    speck, stroke = (max(least, share * max(photo.shape)) for least, share in (_SPECK, _STROKE))
    depths = {part: depth_of(part.mask) for part in region.parts()}

    def is_narrow(part: Region) -> bool:  # Long strokes are deeper where they cross.
        is_sparse = part.area < _SPARSE * part.mask.size and _slenderness([part]) > 2 * _SLENDER
        return depths[part] <= stroke * (2 if is_sparse else 1)

    def is_slight(part: Region) -> bool:
        return depths[part] <= (speck if max(part.box.shape) <= 4 * speck else speck / 2)

    marks = _kept(list(depths), is_narrow)
    if marks and _slenderness(marks) < _SLENDER:
        marks = _kept(marks, is_slight)
    if not marks:
        return None, region
    rest = depths.keys() - marks
    return union(marks), union(rest) if rest else None


def split_spots(body: Region, photo: Box) -> tuple[list[Region], Region | None]:
    """Small parts that are scattered far and wide, such as soft dust or a flock, and the rest."""
    parts, longest = list(body.parts()), max(_SPOT[0], _SPOT[1] * max(photo.shape))
    spots = _kept(parts, lambda part: max(part.box.shape) <= longest)
    if len(spots) < _FEWEST_SPOTS:
        return [], body
    if sum(one.area for one in spots) > _SCATTERED * bounding(one.box for one in spots).area:
        return [], body
    rest = [part for part in parts if part not in spots]
    return spots, union(rest) if rest else None


def _kept(parts: list[Region], is_wanted: Callable[[Region], bool]) -> list[Region]:
    """The wanted parts, except that crumbs beside another are its own."""
    near = [one.box.grown(max(one.box.shape) // 2) for one in parts if not is_wanted(one)]
    return [one for one in parts if not any(one.box & box for box in near)]


def _slenderness(parts: list[Region]) -> float:
    """A strip's width is twice its area over its perimeter, and its length half that perimeter."""
    masks = (part.mask.view(np.uint8) for part in parts)
    outlines = (cv2.findContours(one, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0] for one in masks)
    perimeter = sum(cv2.arcLength(outline, closed=True) for outline in chain(*outlines))
    return perimeter**2 / (4 * sum(part.area for part in parts))
