"""Poisson's equation on a masked grid, by multigrid."""

import cv2
import numpy as np
from numba import njit

from blobsmith.arrays import Mask, Planes, resize

_CYCLES, _SWEEPS = 8, 3  # Each cycle about halves the error.


def solve(values: Planes, unknown: Mask, source: Planes | None = None) -> Planes:
    """Find u with Σ(u − neighbour) = `source` where `unknown`, and u = `values` elsewhere.

    Without a source that is the smoothest interpolation. The grid's border is free.
    """
    solution = values.copy()
    source = np.zeros_like(values) if source is None else source
    for _ in range(_CYCLES):
        _cycle(solution, unknown, source)
    return solution


def _cycle(solution: Planes, unknown: Mask, source: Planes) -> None:
    residual = relax(solution, unknown, source, _SWEEPS)
    height, width = unknown.shape
    half = (width + 1) // 2, (height + 1) // 2
    # A coarse cell is unknown only if all of it is, so a correction can't overshoot at the rim.
    coarse = cv2.resize((~unknown).astype(np.float32), half, interpolation=cv2.INTER_AREA) == 0
    if coarse.any() and coarse.size > 1:
        coarse_source = resize(residual, *half) * np.float32(unknown.size / coarse.size)
        error = np.zeros_like(coarse_source)
        _cycle(error, coarse, coarse_source)
        solution += resize(error, width, height) * unknown[..., None]
    relax(solution, unknown, source, _SWEEPS)


@njit(cache=True, nogil=True, fastmath=True)
def relax(solution: Planes, unknown: Mask, source: Planes, sweeps: int) -> Planes:
    """Gauss–Seidel sweeps in place. Returns the residual that is left."""
    height, width, channels = solution.shape
    residual = np.zeros_like(solution)
    for sweep in range(sweeps + 1):
        for y in range(height):
            up, down = max(y - 1, 0), min(y + 1, height - 1)
            for x in range(width):
                if not unknown[y, x]:
                    continue
                left, right = max(x - 1, 0), min(x + 1, width - 1)
                for c in range(channels):
                    total = source[y, x, c] + solution[up, x, c] + solution[down, x, c]
                    total += solution[y, left, c] + solution[y, right, c]
                    if sweep < sweeps:
                        solution[y, x, c] = total / 4
                    else:
                        residual[y, x, c] = total - 4 * solution[y, x, c]
    return residual
