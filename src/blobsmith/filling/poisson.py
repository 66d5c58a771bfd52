"""Poisson's equation on a masked grid, by multigrid."""

import numpy as np
from numba import njit

from blobsmith.arrays import Mask, Planes
from blobsmith.filling.jit import kernel
from blobsmith.geometry import Box

_CYCLES, _SWEEPS = 8, 2  # Each cycle about halves the error.


def solve(values: Planes, unknown: Mask, source: Planes | None = None) -> Planes:
    """Find u with Σ(u − neighbour) = `source` where `unknown`, and u = `values` elsewhere.

    Without a source that is the smoothest interpolation. The grid's border is free.
    """
    solution = values.copy()
    area = (Box.around(unknown).grown(2) & Box.of(unknown)).slices
    inner, grids = values[area].copy(), _grids(unknown[area].copy())
    source = np.zeros_like(inner) if source is None else source[area].copy()
    for _ in range(_CYCLES):
        _cycle(inner, grids, source)
    solution[area] = inner
    return solution


def _grids(unknown: Mask) -> list[Mask]:
    """A coarse cell is unknown only if all of it is, so a correction can't overshoot at the rim."""
    even = np.pad(unknown, [(0, side % 2) for side in unknown.shape], "edge")
    coarse = even[::2, ::2] & even[::2, 1::2] & even[1::2, ::2] & even[1::2, 1::2]
    return [unknown, *(_grids(coarse) if coarse.any() and not coarse.all() else ())]


def _cycle(solution: Planes, grids: list[Mask], source: Planes) -> None:
    unknown, *coarser = grids
    relax(solution, unknown, source, _SWEEPS)
    if coarser:
        residual = _coarse_residual(solution, unknown, source)
        error = np.zeros_like(residual)
        _cycle(error, coarser, residual)
        _add_enlarged(solution, unknown, error)
    relax(solution, unknown, source, _SWEEPS)


@njit(inline="always")
def _pull(solution: Planes, source: Planes, y: int, x: int, c: int) -> float:
    """The source plus the four neighbours."""
    height, width = solution.shape[:2]
    at, column = np.uint64(y), np.uint64(x)  # Unsigned indices aren't checked for wrapping.
    up, down = np.uint64(max(y - 1, 0)), np.uint64(min(y + 1, height - 1))
    left, right = np.uint64(max(x - 1, 0)), np.uint64(min(x + 1, width - 1))
    total = source[at, column, c] + solution[up, column, c] + solution[down, column, c]
    return total + solution[at, right, c] + solution[at, left, c]


@kernel
def relax(solution: Planes, unknown: Mask, source: Planes, sweeps: int) -> None:
    """Gauss–Seidel sweeps in place, over the two colours of a chequerboard in turn."""
    height, width, channels = solution.shape
    for half in range(2 * sweeps):
        for y in range(height):
            for x in range((y + half) % 2, width, 2):
                if unknown[y, x]:
                    for c in range(channels):
                        solution[y, x, c] = np.float32(0.25) * _pull(solution, source, y, x, c)


@kernel
def _coarse_residual(solution: Planes, unknown: Mask, source: Planes) -> Planes:
    height, width, channels = solution.shape
    sums = np.zeros(((height + 1) // 2, (width + 1) // 2, channels), np.float32)
    for y in range(height):
        for x in range(y % 2, width, 2):  # The other colour has just been solved for.
            if unknown[y, x]:
                for c in range(channels):
                    residual = _pull(solution, source, y, x, c) - np.float32(4) * solution[y, x, c]
                    sums[y // 2, x // 2, c] += residual
    return sums


@kernel
def _add_enlarged(solution: Planes, unknown: Mask, error: Planes) -> None:
    """Bilinearly: a cell lies a quarter of the way from its own coarse cell to the next."""
    rows, columns, channels = error.shape
    for y in range(solution.shape[0]):
        own, other = error[y // 2], error[min(max(y // 2 + y % 2 * 2 - 1, 0), rows - 1)]
        for x in range(solution.shape[1]):
            if unknown[y, x]:
                near, far = x // 2, min(max(x // 2 + x % 2 * 2 - 1, 0), columns - 1)
                for c in range(channels):
                    sides = own[far, c] + other[near, c]
                    solution[y, x, c] += (9 * own[near, c] + 3 * sides + other[far, c]) / 16
