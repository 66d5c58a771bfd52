"""A photo, or a part of one, as the selection models see it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import astuple
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from blobsmith.arrays import Srgb
from blobsmith.geometry import Box, Point, Region, overlap, within
from blobsmith.memo import Memo
from blobsmith.parallel import lazy
from blobsmith.photo import Photo
from blobsmith.selection.frames import (
    TILE_SIDE,
    close_up,
    crop,
    is_small,
    size_for,
    stretches_of,
    tile_at,
)
from blobsmith.selection.proposal import (
    Corners,
    Detection,
    Proposal,
    area_of,
    box_in,
    box_overlap,
    corners_in,
    padded,
)
from blobsmith.selection.search import in_stretches, seen_in

if TYPE_CHECKING:
    from blobsmith.selection.detector import Detector
    from blobsmith.selection.segmenter import Embedding, Segmenter

LONGEST_SIDE = 2048  # More than either model takes in.
_AIM, _SHARPER = 2.2, 1.5  # Times the view's zoom: what a close-up aims at, and what is worth one.
_SAME_THING = 0.6  # IoU.
ROOM = 0.02  # Detected boxes tend to clip paws and feet, and SAM would follow suit.
_LEAST_SCORE, _LEAST_FIT = 0.7, 0.2  # Of a thing that stands out. The second is an IoU of boxes.


class Framing(NamedTuple):
    """How a close-up shows its thing."""

    margins: tuple[int, int]  # In pixels, from a small thing's to a large one's.
    least_side: int  # It is seen at no less than this square's area.
    most_zoom: float


# A box says which thing is meant, whereas a click's meaning must be read from the surroundings,
# and the more so if no wider view is read beside it.
FOR_A_BOX = Framing((20, 100), 288, 1)
FOR_A_CLICK = Framing((40, 64), 448, 1.4)
_ALONE = Framing((72, 100), 448, 1.4)


class View:
    """SAM's places are fractions of the `frame`. Boxes, regions and clicks are in pixels."""

    def __init__(
        self, photo: Photo, segmenter: "Segmenter", frame: Box | None = None, side: float = 0
    ) -> None:
        """A `frame` is seen at its own proportions, and at the area of a square of this `side`."""
        self.photo, self.segmenter, self.frame = photo, segmenter, frame or photo.box
        self._is_whole, self._side = frame is None, side
        self._size = size_for(frame, side) if frame else (segmenter.side, segmenter.side)
        self._detections = Memo[list[Detection]]()
        self._readings = Memo[list[Proposal]](32)  # A correction repeats the clicks before it.
        self._parts, self._outlines = Memo[View](4), Memo[Region](256)

    @lazy
    def picture(self) -> Srgb:
        return crop(self.photo, self.frame).srgb(LONGEST_SIDE)

    @lazy
    def embedding(self) -> "Embedding":
        """A small box needs only its close-up's."""
        if self._is_whole:
            return self.segmenter.embed(self.picture)
        return self.segmenter.glance(self.picture, *self._size)

    def detections(self, detector: "Detector", *, skims: bool = False) -> list[Detection]:
        """One that `skims` the whole photo overlooks its small things."""

        def detect() -> list[Detection]:
            if not self._is_whole:
                return seen_in(self.photo, self.frame, detector, self._side)
            return in_stretches(self.photo, detector, detector.detect(self.picture, skims=skims))

        return self._detections.get(skims and self._is_whole, detect)

    def adopted(self, other: "View", detections: Sequence[Detection]) -> list[Detection]:
        """Those of another view's that lie mostly in this one."""
        moved = ((one, one.moved(other.frame, self.frame)) for one in detections)
        shrink = other.frame.area / self.frame.area
        return [new for old, new in moved if area_of(new.box) > 0.7 * shrink * area_of(old.box)]

    @property
    def grid(self) -> tuple[int, int]:
        """The rows and columns of SAM's masks."""
        return self._size[1] // 4, self._size[0] // 4

    @property
    def cell(self) -> int:
        """The side of a cell of SAM's masks, in pixels."""
        return math.ceil(max(np.divide(self.frame.shape, self.grid)))

    @property
    def zoom(self) -> float:
        """SAM's pixels to one of the photo's. A view that squeezes shapes counts for less."""
        across, down = np.divide(self._size, self.frame.shape[::-1]).tolist()
        return 2 / (1 / across + 1 / down)

    @property
    def is_shrunk(self) -> bool:
        """Whether the photo has detail that SAM isn't shown."""
        return self.zoom < 1

    def is_small(self, box: Box) -> bool:
        return is_small(box, self.frame)

    def is_coarse_for(self, box: Box) -> bool:
        return self.is_small(box) and self.is_shrunk

    def views_of(self, click: Point) -> Iterator["View"]:
        """Of a panorama, a short and then a long stretch around the click. Last, this one."""
        for stretches in (stretches_of(self.frame, 4 / 3, 2 / 3), stretches_of(self.frame)):
            if stretches:
                yield self._part(min(stretches, key=lambda one: math.dist(one.middle, click)))
        yield self

    def tile_at(self, click: Point) -> "View | None":
        tile = tile_at((round(click[0]), round(click[1])), self.frame)
        return self._part(tile) if tile else None

    def closer(self, box: Box, framing: Framing = FOR_A_BOX) -> "View":
        """A crop of the thing's own."""
        frame = close_up(box, self.photo.box, framing.margins)
        side = math.sqrt(frame.area) * min(_AIM * self.zoom, framing.most_zoom)
        return self._part(frame, min(max(side, framing.least_side), TILE_SIDE))

    def instead(self, found: Detection) -> "View":
        """A crop that shows a thing nearly as well as this view does, for a third of the work."""
        return self.closer(self.box(found.box), _ALONE)

    def closer_if_sharper(self, box: Box, framing: Framing = FOR_A_BOX) -> "View | None":
        """SAM does worse in a small picture, so a close-up must show more to be of use."""
        close = self.closer(box, framing) if box and self.zoom < _SHARPER else None
        return close if close and close.zoom > _SHARPER * self.zoom else None

    def _part(self, frame: Box, side: float = TILE_SIDE) -> "View":
        return self._parts.get(
            (frame, side), partial(View, self.photo, self.segmenter, frame, side)
        )

    def read(
        self,
        *,
        at: Sequence[Point] = (),
        not_at: Sequence[Point] = (),
        box: Corners | None = None,
        near: Corners | None = None,
    ) -> list[Proposal]:
        """SAM's four readings. It looks only around the `box`, or `near`, which is far quicker."""
        around = near or box
        within = padded(around, 0.25, 60 / min(self._size)) if around else (0, 0, 1, 1)
        read = partial(
            self.segmenter.read, self.embedding, at=at, not_at=not_at, box=box, within=within
        )
        return self._readings.get((tuple(at), tuple(not_at), box, within), read)

    def best_in(self, box: Corners) -> Proposal:
        readings = self.read(box=box)
        best = max(readings, key=lambda reading: reading.score + box_overlap(reading.extent, box))
        return best.plugged(max(readings, key=lambda reading: reading.mask.sum()))

    def thing_in(self, box: Box) -> tuple[Region, bool]:
        """It never leaves the box. Also whether it stands out: SAM rates bare ground low."""
        close = self.closer(box) if self.is_small(box) else self.closer_if_sharper(box) or self
        reading = close.best_in(corners := close.corners(box))
        fills_the_box = reading.mask.any() and box_overlap(reading.extent, corners) > _LEAST_FIT
        stands_out = bool(fills_the_box and reading.score > _LEAST_SCORE)
        return within(close.region(reading), box), stands_out

    def outline_of(self, found: Detection) -> Region:
        """Quickly: only what is too small to be seen otherwise gets a close-up."""
        box = self.box(corners := padded(found.box, ROOM))

        def outline() -> Region:
            if self.is_coarse_for(box):
                return self.thing_in(box)[0]
            return self.region(self.best_in(corners))

        return self._outlines.get(found.box, outline)

    def lone_outline_of(self, found: Detection) -> Region:
        """For one thing or a few, crops of their own cost less than a look at all of the photo."""

        def outline() -> Region:
            close = self.instead(found)
            return close.region(close.best_in(close.corners(self.box(padded(found.box, ROOM)))))

        return self._outlines.get((found.box, "alone"), outline)

    def close_outline_of(self, found: Detection) -> Region:
        box, rough = self.box(padded(found.box, ROOM)), self.outline_of(found)
        if self.is_small(box) or not (close := self.closer_if_sharper(box)):
            return rough
        sharp = self._outlines.get(box, lambda: close.region(close.best_in(close.corners(box))))
        return sharp if overlap(sharp, rough) > _SAME_THING else rough

    def region(
        self, proposal: Proposal, at: Sequence[Point] = (), not_at: Sequence[Point] = ()
    ) -> Region:
        return Region.of(proposal.tidied(at, not_at).at_size(self.frame), self.frame)

    def places(self, clicks: Sequence[Point]) -> list[Point]:
        """Of those that lie in the frame."""
        frame = self.frame
        return [
            ((x - frame.x0 + 0.5) / frame.width, (y - frame.y0 + 0.5) / frame.height)
            for x, y in clicks
            if (x, y) in frame
        ]

    def corners(self, box: Box) -> Corners:
        return corners_in(self.frame, astuple(box))

    def box(self, corners: Corners) -> Box:
        return box_in(self.frame, corners)
