"""Poisson's equation on a masked grid, by multigrid."""

import numpy as np

from blobsmith.arrays import Mask, Planes, resize
from blobsmith.filling.compiling import kernel
from blobsmith.geometry import Box

_CYCLES, _SWEEPS = 8, 3  # Each cycle about halves the error.


def solve(values: Planes, unknown: Mask, source: Planes | None = None) -> Planes:
    """Find u with Σ(u − neighbour) = `source` where `unknown`, and u = `values` elsewhere.

    Without a source that is the smoothest interpolation. The grid's border is free.
    """
    solution = values.copy()
    source = np.zeros_like(values) if source is None else source
    area = (Box.around(unknown).grown(2) & Box.of(unknown)).slices
    inner, unknown, source = (one[area].copy() for one in (values, unknown, source))
    for _ in range(_CYCLES):
        _cycle(inner, unknown, source)
    solution[area] = inner
    return solution


def _cycle(solution: Planes, unknown: Mask, source: Planes) -> None:
    residual = relax(solution, unknown, source, _SWEEPS)
    height, width = unknown.shape
    rows, columns = (height + 1) // 2, (width + 1) // 2
    even = (0, height % 2), (0, width % 2)
    # A coarse cell is unknown only if all of it is, so a correction can't overshoot at the rim.
    coarse = np.pad(unknown, even, "edge").reshape(rows, 2, columns, 2).min(axis=(1, 3))
    if coarse.any() and not coarse.all():
        coarse_source = 4 * resize(np.pad(residual, (*even, (0, 0))), columns, rows)
        error = np.zeros_like(coarse_source)
        _cycle(error, coarse, coarse_source)
        solution += resize(error, 2 * columns, 2 * rows)[:height, :width] * unknown[..., None]
    relax(solution, unknown, source, _SWEEPS)


@kernel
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
