"""PatchMatch (Barnes et al. 2009) and voting (Wexler et al. 2007), compiled."""

from typing import TypeAlias

import numpy as np
from jaxtyping import Float32, Int32, Int64
from numba import njit

from blobsmith.arrays import Mask, Plane, Planes
from blobsmith.filling.jit import kernel
from blobsmith.filling.pyramid import FEATURES, RADIUS, SIDE, Level
from blobsmith.parallel import for_each

Offsets: TypeAlias = Int32[np.ndarray, "height width 2"]  # (dy, dx) from a place to its source.

_ROW = SIDE * FEATURES
_REACH = 0.25  # Of random search, as a share of the picture's side.
_BAND = 40_000  # Pixels.
_DISTANCE_COST = 5.0  # A source one side's length away costs this many times more.
_SEAM_COST = 0.1  # For each neighbour that copies from elsewhere. Whole pieces keep their grain.


@njit(inline="always", fastmath=True)
def _distance(
    flat: Float32[np.ndarray, "n"], first: int, second: int, stride: int, enough: float
) -> np.float32:
    """Squared difference of the patches with these top left corners, given up at `enough`."""
    total = np.float32(0)
    for row in range(SIDE):
        # Unsigned indices can't wrap around, which lets the loop vectorise.
        a, b = np.uint64(first + row * stride), np.uint64(second + row * stride)
        for i in range(_ROW):
            difference = flat[a + np.uint64(i)] - flat[b + np.uint64(i)]
            total += difference * difference
        if total > enough:
            break
    return total


@njit(inline="always")
def _strangers(offsets: Offsets, y: int, x: int, dy: int, dx: int) -> int:
    """How many of a place's four neighbours copy from somewhere else."""
    count = 0
    for ny, nx in ((y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)):
        count += offsets[ny, nx, 0] != dy or offsets[ny, nx, 1] != dx
    return count


def search(
    level: Level, offsets: Offsets, step: int, farthest: float, rng: np.random.Generator
) -> Plane:
    """Improve every target's match in place, in raster order or (`step` −1) against it.

    Guesses lie up to `farthest` pixels from the best so far. Returns the matches' costs.
    Bands of rows that don't touch are searched at the same time.
    """
    costs, places = np.zeros(level.hole.shape, np.float32), level.places
    reach = min(max(_REACH * level.hole.size**0.5, 2.0), farthest)
    rows = max(_BAND // level.hole.shape[1], 1)
    bands = np.split(places, np.flatnonzero(np.diff(places[:, 0] // rows)) + 1)[::step]
    jobs = [
        (band[::step].copy(), own) for band, own in zip(bands, rng.spawn(len(bands)), strict=True)
    ]
    for apart in (jobs[::2], jobs[1::2]):
        for_each(
            lambda job: _search(level.features, level.sources, offsets, costs, step, reach, *job),
            apart,
        )
    return costs


@kernel
def _search(
    features: Planes,
    sources: Mask,
    offsets: Offsets,
    costs: Plane,
    step: int,
    first_reach: float,
    places: Int64[np.ndarray, "n 2"],
    rng: np.random.Generator,
) -> None:
    height, width = sources.shape
    flat, stride, size = features.reshape(-1), width * FEATURES, np.sqrt(sources.size)
    for y, x in places:
        corner = (y - RADIUS) * stride + (x - RADIUS) * FEATURES
        best, best_dy, best_dx = 1e30, 0, 0
        trial, reach = 0, first_reach
        while reach >= 1:
            if trial < 3:  # Its own match, then those of the two neighbours just visited.
                ny, nx = y - step * (trial == 1), x - step * (trial == 2)
                dy, dx = offsets[ny, nx, 0], offsets[ny, nx, 1]
            else:  # Then guesses ever closer to the best so far.
                dy = best_dy + int(np.floor(reach * (2 * rng.random() - 1) + 0.5))
                dx = best_dx + int(np.floor(reach * (2 * rng.random() - 1) + 0.5))
                reach /= 2
            trial += 1
            is_new = dy != best_dy or dx != best_dx
            if is_new and 0 <= y + dy < height and 0 <= x + dx < width and sources[y + dy, x + dx]:
                factor = 1 + _DISTANCE_COST * np.sqrt(dy * dy + dx * dx) / size
                factor *= 1 + _SEAM_COST * _strangers(offsets, y, x, dy, dx)
                other = corner + dy * stride + dx * FEATURES
                cost = factor * _distance(flat, corner, other, stride, best / factor)
                if cost < best:
                    best, best_dy, best_dx = cost, dy, dx
        offsets[y, x, 0], offsets[y, x, 1], costs[y, x] = best_dy, best_dx, best


@kernel
def vote(features: Planes, hole: Mask, offsets: Offsets, weights: Plane) -> None:
    """Set each hole pixel to the weighted mean of what the patches over it propose."""
    height, width = hole.shape
    total = np.empty(FEATURES, np.float32)
    for y in range(height):
        for x in range(width):
            if not hole[y, x]:
                continue
            total[:], weight = 0, np.float32(0)
            for py in range(max(y - RADIUS, RADIUS), min(y + RADIUS + 1, height - RADIUS)):
                for px in range(max(x - RADIUS, RADIUS), min(x + RADIUS + 1, width - RADIUS)):
                    sy, sx = np.uint64(y + offsets[py, px, 0]), np.uint64(x + offsets[py, px, 1])
                    share = weights[py, px]
                    weight += share
                    for c in range(FEATURES):
                        total[c] += share * features[sy, sx, c]
            for c in range(FEATURES):
                features[y, x, c] = total[c] / weight


@kernel
def elect(targets: Mask, offsets: Offsets, costs: Plane) -> Offsets:
    """Give each pixel the offset of the best-matched patch that covers it."""
    lowest = np.full(costs.shape, np.inf, np.float32)
    elected = np.zeros_like(offsets)
    for py, px in np.argwhere(targets):
        for y in range(py - RADIUS, py + RADIUS + 1):
            for x in range(px - RADIUS, px + RADIUS + 1):
                if costs[py, px] < lowest[y, x]:
                    lowest[y, x] = costs[py, px]
                    elected[y, x, 0], elected[y, x, 1] = offsets[py, px, 0], offsets[py, px, 1]
    return elected
