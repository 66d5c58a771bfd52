"""The colours on one side of an outline: at each place, a Gaussian of the sure pixels nearby."""

import math
from collections.abc import Sequence
from itertools import combinations_with_replacement
from typing import NamedTuple, TypeAlias

import cv2
import numpy as np
from jaxtyping import Float32, Int

from blobsmith.arrays import Mask, Plane, Planes, Rgba, premultiply

Places: TypeAlias = tuple[Int[np.ndarray, " n"], ...]  # Rows and columns.
Values: TypeAlias = Float32[np.ndarray, " n"]
Colours: TypeAlias = Float32[np.ndarray, "channels n"]
Covariances: TypeAlias = Float32[np.ndarray, "channels channels n"]

LUMA = np.array([0.299, 0.587, 0.114], np.float32)
_NOISE = 0.012  # Of pixel values, where the picture shows none.
_FARTHER = 0.002  # The weight of samples that lie twice as far away.


class Gaussians(NamedTuple):
    mean: Colours
    covariance: Covariances


class Palette:
    """`spread` is how far off a sample may lie, in pixels, unless there is none so near.

    `shading` widens it by this share of its brightness.
    """

    def __init__(self, planes: Planes, sure: Mask, spread: float, shading: float = 0) -> None:
        self._cell, samples = math.ceil(spread), places_of(sure)
        colours = colours_at(planes, samples)
        self._channels, self._shading = len(colours), shading
        self._pairs = list(combinations_with_replacement(range(len(colours)), 2))
        rows, columns = (math.ceil(side / self._cell) for side in sure.shape)
        cells = samples[0] // self._cell * columns + samples[1] // self._cell
        terms = (None, *colours, *(colours[i] * colours[j] for i, j in self._pairs))
        sums = np.stack([np.bincount(cells, one, rows * columns) for one in terms], 1, dtype="f")
        self._moments = cv2.split(_averaged(sums.reshape(rows, columns, -1), spread / self._cell))

    def at(self, places: Places) -> Gaussians:
        mean, products = np.split(sampled(self._moments, places, self._cell), [self._channels])
        covariance = np.empty((self._channels, *mean.shape), np.float32)
        kept = 1 - self._shading**2
        for (i, j), product in zip(self._pairs, products, strict=True):
            noise = _NOISE**2 * ((j < 3) + (i == j))  # In brightness, and in each channel.
            covariance[i, j] = covariance[j, i] = product - kept * mean[i] * mean[j] + noise
        return Gaussians(mean, covariance)


def mixing(rgba: Rgba) -> Planes:
    """The channels that mix linearly. Alpha is one of them only where it tells something."""
    return rgba[..., :3] if rgba[..., 3].min() == 1 else premultiply(rgba)


def places_of(mask: Mask) -> Places:
    return np.divmod(np.flatnonzero(mask), mask.shape[1])  # Far quicker than `nonzero`.


def colours_at(planes: Planes, at: Places) -> Colours:
    return np.ascontiguousarray(planes[at].T)


def sampled(small: Sequence[Plane], at: Places, step: int) -> Colours:
    """What enlarging each plane by `step` would give `at`, without enlarging the rest."""
    count = len(at[0])
    shape = count // 1024 + 1, 1024  # OpenCV takes no side above 32,767.
    ys, xs = (np.resize((one.astype(np.float32) + 0.5) / step - 0.5, shape) for one in at)
    values = [
        cv2.remap(plane, xs, ys, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE) for plane in small
    ]
    return np.stack(values).reshape(len(values), -1)[:, :count]


def whitened(covariance: Covariances, *vectors: Colours) -> tuple[Values, list[Colours]]:
    """Half the log determinant, and each vector in units of the spread, by Cholesky's method."""
    lower: list[list[Values]] = []
    white = [np.empty_like(one) for one in vectors]
    for i, entries in enumerate(covariance):
        lower.append(row := list[Values]())
        for j in range(i + 1):
            rest = entries[j] - sum(row[k] * lower[j][k] for k in range(j))
            row.append(rest / lower[j][j] if j < i else np.sqrt(np.maximum(rest, 1e-9)))
        for new, old in zip(white, vectors, strict=True):
            new[i] = (old[i] - sum(row[k] * new[k] for k in range(i))) / row[i]
    return np.log(math.prod(row[-1] for row in lower)), white


def dot(first: Colours, second: Colours) -> Values:
    return np.einsum("cn,cn->n", first, second)


def _averaged(sums: Planes, spread: float) -> Planes:
    """Local means, from sums whose first channel is a count. Coarser levels fill the gaps."""
    rows, columns = sums.shape[:2]
    near = cv2.GaussianBlur(sums, (5, 5), spread, borderType=cv2.BORDER_REPLICATE)
    if max(rows, columns) == 1:
        return near[..., 1:] / np.maximum(near[..., :1], 1e-30)
    wider = _averaged(cv2.pyrDown(sums), 1)
    wider = cv2.resize(wider, (columns, rows), interpolation=cv2.INTER_LINEAR)
    weight = _FARTHER * float(near[..., 0].max()) + 1e-30
    return (near[..., 1:] + weight * wider) / (near[..., :1] + weight)
