"""Closed-form matting (Levin et al. 2008) in a band: opacity follows colour in every 3×3 window."""

import numpy as np

from blobsmith.arrays import Mask, Plane, Planes, dilated
from blobsmith.matting.compression import block_noise
from blobsmith.matting.palette import Values, colours_at, places_of, whitened

_FLAT = 0.01  # A window whose colours vary less than this shows only noise.


def smoothed(
    planes: Planes, alpha: Plane, band: Mask, trust: Values, damage: float, steps: int
) -> Values:
    """The opacities in `band` that minimise αᵀLα + Σ trust (α − `alpha`)², by conjugate gradients.

    The matrix L is never built. Applying it is fitting each window's opacities to its colours.
    """
    pixels, centres = places_of(dilated(band, 5)), places_of(dilated(band))
    numbers = np.zeros(band.shape, np.int32)
    numbers[pixels] = np.arange(len(pixels[0]))
    rows, columns = (
        [(one + step).clip(0, side - 1) for step in (-1, 0, 1)]
        for one, side in zip(centres, band.shape, strict=True)
    )
    windows = np.stack([numbers[row, column] for row in rows for column in columns], dtype=np.intp)

    count, colours = planes.shape[2], colours_at(planes, pixels).take(windows, axis=1)
    colours -= colours.mean(axis=1, keepdims=True)
    scatter = np.einsum("ikn,jkn->ijn", colours, colours)
    scatter += 9 * (block_noise(damage, count) + _FLAT**2 * np.eye(count, dtype="f")[..., None])
    basis = np.stack(whitened(scatter, *colours.swapaxes(0, 1))[1], axis=1)
    free = np.flatnonzero(band[pixels])

    def gathered(terms: np.ndarray) -> Values:
        return np.bincount(windows.ravel(), terms.ravel())[free].astype(np.float32)

    def laplacian(values: Values) -> Values:
        local = values.take(windows)
        local -= local.mean(axis=0)
        local -= np.einsum("ckn,cn->kn", basis, np.einsum("ckn,kn->cn", basis, local))
        return gathered(local)

    diagonal = gathered(8 / 9 - np.einsum("ckn,ckn->kn", basis, basis)) + trust
    solution, rest = alpha[band], -laplacian(alpha[pixels])
    search, last = np.zeros(len(pixels[0]), np.float32), 1.0
    for _ in range(steps):
        if (size := float(rest @ (scaled := rest / diagonal))) < 1e-9:
            break
        search[free] = direction = scaled + size / last * search[free]
        change = laplacian(search) + trust * direction
        length, last = size / float(direction @ change), size
        solution += length * direction
        rest -= length * change
    return solution.clip(0, 1)
