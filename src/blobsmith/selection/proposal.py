"""What the models propose, in fractions of the width and height of the frame that they see."""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from functools import cached_property
from typing import TypeAlias

import cv2
import numpy as np

from blobsmith.arrays import Mask, Plane, dilated, opened, reaching_border
from blobsmith.geometry import Box, Point, scaling, translation

Corners: TypeAlias = tuple[float, float, float, float]  # x0, y0, x1, y1, as fractions.

_SPECK, _PINHOLE = 0.02, 0.002  # As shares of the mask's area.
_SIZE_WEIGHT = 0.35
_DOUBT = 1.5  # Logits nearer to 0 than this are undecided.
_SURE = 0.7


@dataclass(frozen=True, eq=False)
class Proposal:
    """A mask as SAM gives it: logits on a small grid that covers the whole frame."""

    logits: Plane
    score: float  # SAM's own estimate of its IoU.

    @cached_property
    def mask(self) -> Mask:
        return self.logits > 0

    @cached_property
    def area(self) -> int:
        return int(np.count_nonzero(self.mask))

    @cached_property
    def extent(self) -> Corners:
        """The box around it, without its stray specks."""
        _, labels, stats, _ = cv2.connectedComponentsWithStats(self.mask.view(np.uint8))
        areas = stats[:, cv2.CC_STAT_AREA]
        areas[0] = 0
        rows, columns = self.logits.shape
        box = Box.around((areas > _SPECK * areas.max())[labels])
        return box.x0 / columns, box.y0 / rows, box.x1 / columns, box.y1 / rows

    @cached_property
    def firmness(self) -> float:
        """Near 1 if a little more or less doubt would not move the outline."""
        return _share(self.logits > 1, self.logits > -1)

    @property
    def wholeness(self) -> float:
        """SAM scores clean parts highest, so a firm outline and a larger size count too."""
        return self.score + self.firmness + _SIZE_WEIGHT * math.log(self.mask.mean() + 1e-6)

    def holds(self, point: Point) -> bool:
        return bool(self.mask[self.cell(point)])

    def mistakes(self, at: Sequence[Point], not_at: Sequence[Point]) -> int:
        return sum(not self.holds(point) for point in at) + sum(map(self.holds, not_at))

    def overlap(self, other: "Proposal") -> float:
        return _share(self.mask & other.mask, self.mask | other.mask)

    def plugged(self, larger: "Proposal") -> "Proposal":
        """With its holes filled as far as `larger` covers them, so that a cup keeps its coffee."""
        holes = ~self.mask & ~reaching_border(~self.mask)
        joint = np.maximum(self.logits, larger.logits)
        return Proposal(np.where(dilated(holes), joint, self.logits), self.score)

    def tidied(self, at: Sequence[Point], not_at: Sequence[Point] = ()) -> "Proposal":
        """Without dither, specks and pinholes, except where that would undo a click."""
        # Undecided areas come out dithered. They are taken in, since leftovers look worse than
        # a little background. The opening spares outlines, which are undecided only thinly.
        smooth = cv2.GaussianBlur(self.logits, (3, 3), 0)
        broad = opened(np.abs(smooth) < _DOUBT)
        settled = Proposal(np.where(broad, smooth + _DOUBT, self.logits), self.score)
        if settled.mistakes(at, not_at) > self.mistakes(at, not_at):
            settled = self

        logits, mask = settled.logits.copy(), settled.mask
        for side, share in ((mask, _SPECK), (~mask, _PINHOLE)):
            _, labels, stats, _ = cv2.connectedComponentsWithStats(side.view(np.uint8))
            small = stats[:, cv2.CC_STAT_AREA] < share * mask.sum()
            small[[0, *(labels[self.cell(point)] for point in (*at, *not_at))]] = False
            logits[small[labels]] *= -1
        return Proposal(logits, self.score)

    def at_size(self, frame: Box) -> Mask:
        """Logits are interpolated before the threshold, which keeps the outline smooth."""
        mask = np.zeros(frame.shape, bool)
        if self.mask.any():
            enlarge = scaling(self.logits.shape, frame.shape)
            box = Box.around(self.mask).grown(1).mapped(enlarge) & Box.of(mask)
            enlarge[:2, 2] -= box.x0, box.y0
            logits = cv2.warpAffine(
                self.logits, enlarge[:2], box.shape[::-1], borderMode=cv2.BORDER_REPLICATE
            )
            mask[box.slices] = logits > 0
        return mask

    def moved(self, frame: Box, other: Box, grid: tuple[int, int]) -> "Proposal":
        """From its own frame to a `grid` over another, which lies within that."""
        shift = translation(frame.x0 - other.x0, frame.y0 - other.y0)
        onto = scaling(other.shape, grid) @ shift @ scaling(self.logits.shape, frame.shape)
        logits = cv2.warpAffine(self.logits, onto[:2], grid[::-1], borderMode=cv2.BORDER_REPLICATE)
        return Proposal(logits, self.score)

    def cell(self, point: Point) -> tuple[int, int]:
        rows, columns = self.logits.shape
        return min(int(point[1] * rows), rows - 1), min(int(point[0] * columns), columns - 1)


@dataclass(frozen=True)
class Detection:
    name: str
    box: Corners
    confidence: float

    @property
    def is_sure(self) -> bool:
        """An unsure detection's name means little, but its box often fits an unfamiliar thing."""
        return self.confidence > _SURE

    def holds(self, point: Point) -> bool:
        x0, y0, x1, y1 = self.box
        return x0 <= point[0] <= x1 and y0 <= point[1] <= y1

    def moved(self, frame: Box, other: Box) -> "Detection":
        """From fractions of its own frame to those of another."""
        return replace(self, box=corners_in(other, _pixels_of(frame, self.box)))


def box_in(frame: Box, corners: Corners) -> Box:
    return Box.holding(_pixels_of(frame, corners))


def corners_in(frame: Box, pixels: Sequence[float]) -> Corners:
    """A box's edges as fractions of the frame, and cut to it."""
    inside = np.subtract(pixels, astuple(frame)[:2] * 2)
    return tuple((inside / (frame.shape[::-1] * 2)).clip(0, 1).tolist())


def _pixels_of(frame: Box, corners: Corners) -> list[float]:
    return (np.multiply(corners, frame.shape[::-1] * 2) + astuple(frame)[:2] * 2).tolist()


def padded(box: Corners, share: float, margin: float = 0) -> Corners:
    """By a `share` of its own size and a `margin`, on every side."""
    x0, y0, x1, y1 = box
    dx, dy = share * (x1 - x0) + margin, share * (y1 - y0) + margin
    return max(x0 - dx, 0), max(y0 - dy, 0), min(x1 + dx, 1), min(y1 + dy, 1)


def corners_of(centre_and_size: np.ndarray) -> Corners:
    """A box as the detectors give it, cut to the photo."""
    centre, size = centre_and_size.reshape(2, 2)
    return tuple(np.concatenate([centre - size / 2, centre + size / 2]).clip(0, 1).tolist())


def area_of(box: Corners) -> float:
    return max(box[2] - box[0], 0) * max(box[3] - box[1], 0)


def shared_area(first: Corners, second: Corners) -> float:
    x0, y0 = max(first[0], second[0]), max(first[1], second[1])
    return area_of((x0, y0, min(first[2], second[2]), min(first[3], second[3])))


def box_overlap(first: Corners, second: Corners) -> float:
    """IoU."""
    shared = shared_area(first, second)
    return shared / max(area_of(first) + area_of(second) - shared, 1e-12)


def _share(part: Mask, whole: Mask) -> float:
    return int(np.count_nonzero(part)) / max(int(np.count_nonzero(whole)), 1)
