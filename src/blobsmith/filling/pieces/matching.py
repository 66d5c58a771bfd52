"""Comparing a part of a picture with every other place in it at once, by Fourier transforms."""

from functools import reduce

import cv2
import numpy as np
from jaxtyping import Int64

from blobsmith.arrays import Mask, Plane, Planes, dilated
from blobsmith.geometry import Box

_APART = 7  # The side of a square in which only one match counts.


class Matcher:
    """Only `usable` pixels are compared with. A part may overhang the picture by `margin`."""

    def __init__(self, picture: Planes, usable: Mask, margin: tuple[int, int]) -> None:
        # Padded, so that a part which leaves on one side doesn't come in on the other.
        self._shape = tuple(map(cv2.getOptimalDFTSize, np.add(usable.shape, margin).tolist()))
        self._extent, self._mean = usable.shape, picture[usable].mean(axis=0)
        centred = (picture - self._mean) * usable[..., None]
        self._usable = self._spectrum(usable)
        self._terms = [*map(self._spectrum, (np.square(centred).sum(axis=2), *cv2.split(centred)))]

    def misfits(self, part: Planes, weights: Plane) -> tuple[Plane, Plane]:
        """For each place of its corner: the mean squared difference, and the share compared."""
        centred, weights = part - self._mean, weights / weights.sum()
        own = [self._spectrum(weights)]
        own += map(self._spectrum, cv2.split(-2 * weights[..., None] * centred))
        squares = self._spectrum(weights * np.square(centred).sum(axis=2))
        total = self._correlation([*self._terms, self._usable], [*own, squares])
        shares = self._correlation([self._usable], own[:1])
        return total.clip(min=0) / shares.clip(min=1e-3), shares

    def offsets_from(self, part: Box) -> tuple[np.ndarray, np.ndarray]:
        """From a part to each place: dy as a column, and dx as a row."""
        ys, xs = (
            np.where((steps := np.arange(side)) < extent, steps, steps - side)
            for side, extent in zip(self._shape, self._extent, strict=True)
        )
        return ys[:, None] - part.y0, xs - part.x0

    def best(self, costs: Plane, allowed: Mask, part: Box, count: int) -> Int64[np.ndarray, "n 2"]:
        """The (dy, dx) from a part to the lowest local minima of `costs`."""
        merits = np.where(allowed, -costs, -np.inf)
        peaks = np.flatnonzero(allowed & (merits == dilated(merits, _APART)))
        peaks = peaks[np.argsort(costs.take(peaks), kind="stable")[:count]]
        (dy, dx), (rows, columns) = self.offsets_from(part), np.divmod(peaks, self._shape[1])
        return np.column_stack([dy[rows, 0], dx[columns]])

    def _spectrum(self, plane: Plane | Mask) -> Plane:
        padded = np.zeros(self._shape, np.float32)
        padded[Box.of(plane).slices] = plane
        return cv2.dft(padded, nonzeroRows=len(plane))

    def _correlation(self, spectra: list[Plane], others: list[Plane]) -> Plane:
        pairs = zip(spectra, others, strict=True)
        total = reduce(cv2.add, (cv2.mulSpectrums(*pair, 0, conjB=True) for pair in pairs))
        return cv2.idft(total, flags=cv2.DFT_SCALE | cv2.DFT_REAL_OUTPUT)
