"""Drawing lines across a hole before the rest is filled (after Sun et al. 2005).

Patches alone lose a thin line on the way up from the coarsest level, and bend a strong one.
"""

import math
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from blobsmith.arrays import Mask, Planes
from blobsmith.filling.lines import End, find_lines
from blobsmith.geometry import Box

_HALF_WIDTH, _LEAST_HALF_WIDTH = 1 / 90, 3.5  # As a share of the picture's side, and in pixels.
_BUSY, _MOST_REPEATS = 0.03, 8
_BINS = 2  # For each pixel across a line.


def bridge_lines(planes: Planes, hole: Mask, barred: Mask | None = None) -> Mask:
    """Draw a strip along each line, in place. Returns what is left of the hole."""
    half_width = max(_HALF_WIDTH * math.sqrt(hole.size), _LEAST_HALF_WIDTH)
    boldest = np.zeros(hole.shape, np.float16)
    for line in find_lines(planes, hole):
        stubs = (_stub(end, half_width, hole) for end in (line.first, line.second) if end)
        if barred is not None and any(barred[_index(stub)].any() for stub in stubs):
            continue
        span = line.exit - line.first.place
        direction = span / abs(span)
        overlap = 2 * half_width * direction
        places = _strip(line.first.place - overlap, line.exit + overlap, half_width, hole)
        at = (places - line.first.place) / direction

        near = _Section.of(planes, hole, line.first, half_width)
        far = line.second and _Section.of(planes, hole, line.second, half_width)
        if near is None or (line.second and far is None):
            continue
        ends = filter(None, (near, far))
        if any(one.spread > _BUSY and abs(span) > _MOST_REPEATS * one.end.length for one in ends):
            continue  # A pier or a row of houses, whose details would show as a pattern.
        colours, grain = near.profile(at.imag), near.grain(at)
        if far:
            back, share = abs(span) - at, (at.real / abs(span)).clip(0, 1)[:, None]
            colours += share * (far.profile(back.imag) - colours)
            grain = np.where(share < 0.5, grain, far.grain(back))

        # Where strips cross, each line stays whole.
        boldness = 1e-3 + np.abs(colours - np.median(colours, axis=0)).mean(axis=1)
        wins = boldness > boldest[_index(places)]
        planes[_index(places[wins])] = (colours + grain)[wins].clip(0, 1)
        boldest[_index(places[wins])] = boldness[wins]
    return hole & (boldest == 0)


@dataclass(frozen=True, eq=False)
class _Section:
    """What a line looks like just outside the hole. Its x runs inwards, and its y across."""

    planes: Planes
    hole: Mask
    end: End
    across: np.ndarray
    means: Planes
    spread: float

    @classmethod
    def of(cls, planes: Planes, hole: Mask, end: End, half_width: float) -> Self | None:
        if len(places := _stub(end, half_width, hole)) < 2:
            return None
        across, values = ((places - end.place) / end.inwards).imag, planes[_index(places)]
        _, bins, counts = np.unique(
            (_BINS * across).round(), return_inverse=True, return_counts=True
        )
        centres, *means = (np.bincount(bins, one) / counts for one in (across, *values.T))
        mean = np.column_stack(means)
        return cls(planes, hole, end, centres, mean, float(np.median(np.abs(values - mean[bins]))))

    def profile(self, across: np.ndarray) -> Planes:
        return np.column_stack([np.interp(across, self.across, mean) for mean in self.means.T])

    def grain(self, at: np.ndarray) -> Planes:
        """What the real pixels have besides the profile, mirrored over and over."""
        back = np.abs((at.real + self.end.length) % (2 * self.end.length) - self.end.length)
        sources = (self.end.place + self.end.inwards * (1j * at.imag - back)).round()
        rows, columns = (
            one.clip(0, side - 1)
            for one, side in zip(_index(sources), self.hole.shape, strict=True)
        )
        across = ((columns + 1j * rows - self.end.place) / self.end.inwards).imag
        rest = (self.planes[rows, columns] - self.profile(across)) * ~self.hole[rows, columns, None]
        return rest.clip(-4 * self.spread, 4 * self.spread)


def _stub(end: End, half_width: float, hole: Mask) -> np.ndarray:
    """The pixels of a line just outside the hole."""
    start = end.place - end.length * end.inwards
    return _strip(start, end.place, half_width + 1, hole, inside=False)


def _strip(
    start: complex, stop: complex, half_width: float, hole: Mask, *, inside: bool = True
) -> np.ndarray:
    """The pixels near a segment that are in the hole, or those that are not."""
    aside = 1j * half_width * (stop - start) / abs(stop - start)
    corners = np.array([start + aside, stop + aside, stop - aside, start - aside])
    points = np.column_stack([corners.real, corners.imag]).round().astype(np.int32)
    box = Box.spanning(points) & Box.of(hole)
    drawn = cv2.fillPoly(np.zeros(box.shape, np.uint8), [points], 1, offset=(-box.x0, -box.y0))
    rows, columns = np.nonzero(drawn.view(bool) & (hole[box.slices] == inside))
    return columns + box.x0 + 1j * (rows + box.y0)


def _index(places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return places.imag.astype(int), places.real.astype(int)
