"""Straight lines and edges that run into a hole and come out on its other side."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from blobsmith.arrays import Mask, Plane, Planes, distance_to, from_unit, resize
from blobsmith.geometry import shrunk_shape

# Places are complex numbers, x + iy. Lengths are in pixels of a copy with at most this area.
_AREA = 640**2
_SHORTEST, _LONGEST_STUB, _SHORTEST_EXIT = 14, 48, 8
_HALF_WIDTH = 5
_MOST_LINES = 200
_DRIFT = 0.025  # How far aside a line may come out, for each pixel of the gap.
_GAP = 10  # The longest, in lengths of the segment that points across it.


class End(NamedTuple):
    place: complex  # Where the line meets the hole.
    inwards: complex  # A unit vector.
    length: float  # For which it was seen.


class Line(NamedTuple):
    first: End
    second: End | None  # None if it leaves the picture inside the hole.
    exit: complex


def find_lines(planes: Planes, hole: Mask) -> list[Line]:
    """In the picture's own pixels, the best supported first. The hole must hold zeros."""
    scale = min(np.sqrt(_AREA / hole.size), 1)
    height, width = shrunk_shape(hole.shape, scale)
    if min(width, height) < _SHORTEST:
        return []
    unknown = cv2.resize(hole * np.uint8(255), (width, height), interpolation=cv2.INTER_AREA) > 0
    view = _View(resize(planes, width, height), distance_to(unknown))
    lines: list[Line] = []
    for stub in sorted(view.stubs(), key=lambda stub: -stub.length)[:_MOST_LINES]:
        is_new = all(_beside(stub, line) > _HALF_WIDTH / 2 for line in lines)
        if is_new and (line := view.followed(stub)):
            lines.append(line)

    def place(small: complex) -> complex:
        x, y = (small.real + 0.5) / width, (small.imag + 0.5) / height
        return complex(x * hole.shape[1] - 0.5, y * hole.shape[0] - 0.5)

    def end(small: End) -> End:
        return End(place(small.place), small.inwards, small.length / scale)

    return [Line(end(one.first), one.second and end(one.second), place(one.exit)) for one in lines]


@dataclass(frozen=True, eq=False)
class _View:
    planes: Planes
    clearance: Plane  # From the hole.

    def stubs(self) -> Iterator[End]:
        """Segments that point at the hole from close by."""
        grey = self.planes[..., :3].mean(axis=2)
        found = cv2.createLineSegmentDetector().detect(from_unit(grey, np.uint8))[0]
        ends = np.zeros((0, 2)) if found is None else found.reshape(-1, 2, 2) @ [1, 1j]
        ends = ends[np.abs(ends[:, 0] - ends[:, 1]) >= _SHORTEST]
        ends = np.concatenate([ends, ends[:, ::-1]])
        is_near = self._clearance(ends[:, 1]) < 12
        is_rim = self._clearance(ends.mean(axis=1)) < 3
        for tail, head in ends[is_near & ~is_rim]:
            direction = (head - tail) / abs(head - tail)
            ahead = head + direction * np.arange(-4, 16)
            if (hits := self._clearance(ahead) == 0).any():
                yield End(ahead[hits.argmax()], direction, abs(head - tail))

    def followed(self, stub: End) -> Line | None:
        ray = stub.place + stub.inwards * np.arange(round(_GAP * stub.length))
        is_out = self._clearance(ray) > 1
        gap = int(is_out.argmax())
        near = self._profile(stub.place, -stub.inwards, min(stub.length, _LONGEST_STUB), 0)
        if gap < 3 or near is None:
            return None
        first = stub._replace(length=min(stub.length, _LONGEST_STUB))
        if np.isinf(self._clearance(ray[gap : gap + 1])):
            return Line(first, None, ray[gap]) if gap < 1.5 * stub.length else None

        drift, length = round(1.5 + _DRIFT * gap), np.clip(gap / 3, 16, 32)
        if (far := self._profile(ray[gap], stub.inwards, length, drift)) is None:
            return None
        own, own_noise = near[0][::-1], near[1].mean()
        shifts = np.lib.stride_tricks.sliding_window_view(far[0], own.shape)[:, 0]
        shape, shapes = own - own.mean(axis=0), shifts - shifts.mean(axis=1, keepdims=True)
        energy, energies = np.square(shape).mean(), np.square(shapes).mean(axis=(1, 2))
        misfits = np.square(shapes - shape).mean(axis=(1, 2)) / (energy + energies + 1e-9)
        best = int(misfits.argmin())
        is_steady = energy > own_noise and energies[best] > far[1][best : best + len(own)].mean()
        is_same_colour = np.abs(shifts[best] - own).mean() < 0.06 + np.sqrt(energy)
        if not (misfits[best] < 0.2 and is_steady and is_same_colour):
            return None
        exit = ray[gap] + 1j * stub.inwards * (best - drift)
        return Line(first, End(exit, -stub.inwards, length), exit)

    def _profile(
        self, start: complex, direction: complex, length: float, margin: int
    ) -> tuple[Planes, Plane] | None:
        """The mean and the variance along a line, at each distance across it."""
        across = np.arange(-_HALF_WIDTH - margin, _HALF_WIDTH + margin + 1)
        places = start + direction * (np.arange(round(length)) + 1j * across[:, None])
        clearance = self._clearance(places)
        known = ((clearance > 1.5) & np.isfinite(clearance))[..., None]
        if (counts := known.sum(axis=1)).min() < _SHORTEST_EXIT:
            return None
        xs, ys = places.real.astype(np.float32), places.imag.astype(np.float32)
        values = np.atleast_3d(
            cv2.remap(self.planes, xs, ys, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        )
        mean = (values * known).sum(axis=1) / counts
        return mean, ((np.square(values - mean[:, None]) * known).sum(axis=1) / counts).mean(axis=1)

    def _clearance(self, places: np.ndarray) -> Plane:
        """Infinite beyond the picture."""
        (height, width), xs, ys = self.clearance.shape, places.real.round(), places.imag.round()
        columns, rows = xs.clip(0, width - 1).astype(int), ys.clip(0, height - 1).astype(int)
        return np.where((columns == xs) & (rows == ys), self.clearance[rows, columns], np.inf)


def _beside(stub: End, line: Line) -> float:
    """How far a stub is from being one of the line's ends."""
    ends = [end for end in (line.first, line.second) if end]
    offsets = [((stub.place - end.place) / end.inwards, stub.inwards / end.inwards) for end in ends]
    return min(
        (abs(at.imag) for at, turn in offsets if abs(at.real) < 16 and turn.real > 0.98),
        default=np.inf,
    )
