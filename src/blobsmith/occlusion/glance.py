"""A quick look by SAM at a thing's surroundings, which outlines whatever touches the thing."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import cv2
import numpy as np

from blobsmith.arrays import (
    Mask,
    Plane,
    Planes,
    dilated,
    distance_to,
    labels_of,
    opened,
    parts_of,
    resize_plane,
)
from blobsmith.geometry import NOTHING, Box, Region
from blobsmith.parallel import lazy
from blobsmith.photo import Photo
from blobsmith.selection.frames import crop
from blobsmith.selection.proposal import Proposal
from blobsmith.selection.view import LONGEST_SIDE
from blobsmith.shadows.trace import Grid, Trace

if TYPE_CHECKING:
    from blobsmith.selection.segmenter import Embedding, Segmenter

# Lengths are in cells, of which two span one of SAM's.
_SIDE, _STRIDE = 416, 32  # Pixels: of a square with the area that SAM sees, and of its windows.
_MARGIN = 0.45  # Of the thing's size.
_PROBE, _MOST_PROBES = 5, 10  # How far from the thing they lie, and how many there are.
_LEAST_QUALITY, _SURE = 0.5, 0.75  # SAM's score times its firmness.
_MOST_GROUPS = 4
_STRAY = 0.2  # Of a segment or of the thing, whichever is smaller, that both may claim.
_SMALLEST = 12  # Cells.

Cell = tuple[int, int]  # Row and column.


@dataclass(frozen=True, eq=False)
class Segment:
    """Something that SAM outlined."""

    logits: Plane
    quality: float

    @lazy
    def mask(self) -> Mask:
        return self.logits > 0

    @lazy
    def area(self) -> int:
        return int(np.count_nonzero(self.mask))


class Glance:
    def __init__(self, photo: Photo, element: Region, seen: Trace, segmenter: "Segmenter") -> None:
        """`seen` tells things from the ground and the walls, but only roughly."""
        box = element.box.grown(round(_MARGIN * math.sqrt(element.box.area)) + 16) & photo.box
        scale = _SIDE / math.sqrt(box.area) / _STRIDE
        height, width = (_STRIDE * max(round(side * scale), 2) for side in box.shape)
        self.grid = Grid(box, (height // 2, width // 2))
        self.element = self.grid.cover(element) > 0.5
        self.things = self.grid.take(seen.things, seen.grid)
        self.box = Box.around(self.element)
        self._photo, self._segmenter = photo, segmenter

    def region(self, cells: Mask) -> Region:
        """In the photo's pixels, with a smooth outline."""
        if not cells.any():
            return NOTHING
        box = Box.around(cells).grown(2).mapped(self.grid.to_photo) & self.grid.box
        smooth = cv2.GaussianBlur(cells.astype(np.float32), (0, 0), 0.8)
        return Region.of(self.grid.enlarged(smooth, box) > 0.5, box)

    @lazy
    def colours(self) -> Planes:
        return self._photo.shrunk(self.grid.box, *self.grid.size)[..., :3]

    @lazy
    def stretches(self) -> list[Mask]:
        """Roughly where other things touch it. Without any, SAM need not look."""
        away = distance_to(self.element)
        parts = parts_of(opened((self.things > 0.4) & (away > 2), 5))
        touching = (one for one in parts if away[one].min() <= _PROBE)
        return sorted(touching, key=np.count_nonzero)[-_MOST_GROUPS:]

    @lazy
    def own(self) -> Segment:
        """The thing as SAM would outline it."""
        readings = self._read(_spread(self.element, 3), around=self.element)
        return max(readings, key=lambda one: overlap_of(one.mask, self.element) + one.quality / 4)

    @lazy
    def groups(self) -> list[Segment]:
        """Each stretch of things that touches it, be that a cap or a whole crowd."""
        found = []
        for stretch in self.stretches:
            readings = self._read(_spread(stretch, 3), around=dilated(stretch, 5))
            apart = [one for one in readings if self._is_apart(one)]
            if apart:
                found.append(
                    max(apart, key=lambda one: one.quality + overlap_of(one.mask, stretch))
                )
        return found

    @lazy
    def segments(self) -> list[Segment]:
        """What lies at points of its rim. Things are asked about first."""
        rim = np.abs(distance_to(self.element) - _PROBE) < 0.75
        is_open, asked, found = rim.copy(), np.zeros_like(rim), list[Segment]()
        for _ in range(_MOST_PROBES):
            if not is_open.any():
                break
            clearance = distance_to(rim & ~is_open).clip(max=30)
            cell = _argmax(is_open * clearance * (0.25 + self.things))
            asked[cell] = True
            is_open &= distance_to(asked) > _PROBE
            if segment := self._segment_at(cell):
                is_open &= distance_to(segment.mask) > 2
                found.append(segment)
        return [*_distinct(found)]

    @lazy
    def _embedding(self) -> "Embedding":
        width, height = self.grid.size
        picture = crop(self._photo, self.grid.box).srgb(LONGEST_SIDE)
        return self._segmenter.glance(picture, 2 * width, 2 * height)

    def _segment_at(self, cell: Cell) -> Segment | None:
        is_thing = self.things[cell] > 0.5
        cells = [cell]
        if is_thing:  # A second point, further in, asks for all of it instead of a button.
            inside = (self.things > 0.5) & ~self.element
            here = np.zeros_like(inside)
            here[cell] = True
            cells.append(_argmax(distance_to(~inside) * (distance_to(here) <= 2 * _PROBE)))
        first = self._best(self._read(cells), cell)
        if first is None or not (is_thing or first.quality > _SURE):
            return None
        if is_thing:  # At this small size, SAM's outlines are far cleaner with a box.
            again = self._read(_spread(first.mask, 2), around=first.mask)
            first = self._best([first, *again], cell, by_size=0.1) or first
        return first if first.quality > _LEAST_QUALITY else None

    def _best(self, readings: list[Segment], cell: Cell, by_size: float = 0.15) -> Segment | None:
        def merit(one: Segment) -> float:
            unlike = abs(self.things[one.mask].mean() - self.things[cell].round())
            return float(one.quality + by_size * math.log(one.area) - unlike / 2)

        pieces = (_piece(one, cell) for one in readings if one.mask[cell])
        return max(filter(self._is_apart, pieces), key=merit, default=None)

    def _is_apart(self, segment: Segment) -> bool:
        stray = np.count_nonzero(segment.mask & self.element)
        least = min(2 * segment.area, int(self.element.sum()))
        return bool(segment.area > _SMALLEST and stray < _STRAY * least)

    def _read(self, cells: Sequence[Cell], around: Mask | None = None) -> list[Segment]:
        height, width = self.grid.shape
        corners = None
        if around is not None:
            box = Box.around(around)
            corners = box.x0 / width, box.y0 / height, box.x1 / width, box.y1 / height
        at = [((x + 0.5) / width, (y + 0.5) / height) for y, x in cells]
        return [*map(self._segment, self._segmenter.read(self._embedding, at=at, box=corners))]

    def _segment(self, reading: Proposal) -> Segment:
        logits = resize_plane(reading.tidied(()).logits, *self.grid.size)
        return Segment(logits, reading.score * reading.firmness)


def _piece(segment: Segment, cell: Cell) -> Segment:
    """Without the scraps that lie apart from the `cell`."""
    labels = labels_of(segment.mask)
    areas = np.bincount(labels.ravel())
    is_scrap = segment.mask & (labels != labels[cell]) & (areas < 0.1 * segment.area)[labels]
    return Segment(np.where(is_scrap, -segment.logits, segment.logits), segment.quality)


def _distinct(segments: list[Segment]) -> Iterator[Segment]:
    """Without those that are mostly a part of a larger one."""
    for one in segments:
        larger = (other.mask for other in segments if other.area > one.area)
        if not any(other[one.mask].mean() > 0.7 for other in larger):
            yield one


def _spread(mask: Mask, count: int) -> list[Cell]:
    """Points deep inside it, and far from each other."""
    depth, taken = distance_to(~np.pad(mask, 1))[1:-1, 1:-1], np.zeros_like(mask)
    for _ in range(count):
        taken[_argmax(depth * distance_to(taken).clip(max=max(mask.shape)))] = True
    return [(int(y), int(x)) for y, x in np.argwhere(taken)]


def _argmax(values: Plane) -> Cell:
    y, x = np.unravel_index(values.argmax(), values.shape)
    return int(y), int(x)


def overlap_of(first: Mask, second: Mask) -> float:
    return int((first & second).sum()) / max(int((first | second).sum()), 1)
