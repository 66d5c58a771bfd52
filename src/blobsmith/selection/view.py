"""A photo, or a part of one, as the selection models see it."""

import math
from collections.abc import Sequence
from dataclasses import astuple
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from blobsmith.geometry import Box, Point, Region, within
from blobsmith.memo import Memo
from blobsmith.parallel import lazy
from blobsmith.photo import Photo
from blobsmith.selection.proposal import Corners, Detection, Proposal, box_overlap, padded

if TYPE_CHECKING:
    from blobsmith.selection.detector import Detector
    from blobsmith.selection.segmenter import Embedding, Segmenter

LONGEST_SIDE = 2048  # More than either model takes in.
_GLANCE = 320  # The side at which a close-up is encoded, for a tenth of the usual cost.
_CLOSE_UP, _LEAST_CLOSE_UP = 3, 64  # Its side: times the thing's, and in pixels.
_SMALL = 1 / 16  # Of the photo's side, which is four cells of SAM's embedding.
ROOM = 0.02  # Detected boxes tend to clip paws and feet, and SAM would follow suit.
_LEAST_SCORE, _LEAST_FIT = 0.7, 0.2  # Of a thing that stands out. The second is an IoU of boxes.


class View:
    """SAM's places are fractions of the `frame`. Boxes, regions and clicks are in pixels."""

    def __init__(self, photo: Photo, segmenter: "Segmenter", frame: Box | None = None) -> None:
        self.photo, self.segmenter, self.frame = photo, segmenter, frame or photo.box
        self.picture = crop(photo, self.frame).srgb(LONGEST_SIDE)
        self._side = segmenter.side if frame is None else _GLANCE
        self._detections: list[Detection] | None = None
        self._readings = Memo[list[Proposal]](32)  # A correction repeats the clicks before it.
        self._close_ups = Memo[View](4)

    @lazy
    def embedding(self) -> "Embedding":
        """A small box needs only its close-up's."""
        if self._side == self.segmenter.side:
            return self.segmenter.embed(self.picture)
        return self.segmenter.glance(self.picture, self._side, self._side)

    def detections(self, detector: "Detector") -> list[Detection]:
        if self._detections is None:
            self._detections = detector.detect(self.picture)
        return self._detections

    @property
    def cell(self) -> int:
        """The side of a cell of SAM's masks, in pixels."""
        return math.ceil(max(self.frame.shape) / (self._side / 4))

    def is_small(self, box: Box) -> bool:
        """Whether SAM may overlook it for what it lies on."""
        return max(box.shape) < _SMALL * max(self.frame.shape)

    def is_coarse_for(self, box: Box) -> bool:
        """Whether it is small, and has detail that was lost in shrinking the photo for SAM."""
        return self.is_small(box) and max(self.frame.shape) > self._side

    def closer(self, box: Box) -> "View":
        side = max(_CLOSE_UP * max(box.shape), _LEAST_CLOSE_UP)
        width, height = min(side, self.photo.box.width), min(side, self.photo.box.height)
        x = min(max((box.x0 + box.x1 - width) // 2, 0), self.photo.box.width - width)
        y = min(max((box.y0 + box.y1 - height) // 2, 0), self.photo.box.height - height)
        frame = Box(x, y, x + width, y + height)
        return self._close_ups.get(frame, partial(View, self.photo, self.segmenter, frame))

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
        within = padded(around, 0.25, 0.06) if around else (0, 0, 1, 1)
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
        close = self.closer(box) if self.is_small(box) else self
        reading = close.best_in(corners := close.corners(box))
        fills_the_box = reading.mask.any() and box_overlap(reading.extent, corners) > _LEAST_FIT
        stands_out = bool(fills_the_box and reading.score > _LEAST_SCORE)
        return within(close.region(reading), box), stands_out

    def outline_of(self, found: Detection) -> Region:
        box = self.box(corners := padded(found.box, ROOM))
        if self.is_coarse_for(box):
            return self.thing_in(box)[0]
        return self.region(self.best_in(corners))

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
        size = (self.frame.width, self.frame.height) * 2
        return tuple(np.divide(astuple(box.within(self.frame)), size).clip(0, 1).tolist())

    def box(self, corners: Corners) -> Box:
        size = (self.frame.width, self.frame.height) * 2
        box = Box.holding(np.multiply(corners, size).tolist())
        return box.shifted(self.frame.x0, self.frame.y0)


def crop(photo: Photo, box: Box) -> Photo:
    return Photo(photo.pixels[box.slices], photo.metadata)
