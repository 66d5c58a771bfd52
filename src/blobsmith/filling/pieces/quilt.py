"""Which piece each pixel of a hole takes, by graph cuts (Kwatra et al. 2003).

A piece is all that is copied through one offset. It costs by its seams, and by how far it strays
from the guess. Each offset on offer takes whatever pixels lower the total (Boykov et al. 2001).
"""

import math

import cv2
import numpy as np
from jaxtyping import Float32, Int64

from blobsmith.arrays import Plane, Planes, distance_to, nearest_values
from blobsmith.filling.patchmatch import Offsets
from blobsmith.filling.pieces.belonging import Rim
from blobsmith.filling.pieces.min_cut import worth_switching
from blobsmith.filling.pyramid import Level

_WAYS = np.array([(0, 1), (0, -1), (1, 0), (-1, 0)])
_KNOWN, _BEYOND = -1, -2  # In place of a neighbour's number.

# What a pixel costs, in units of a seam that is about as visible as the texture around it.
_COLOUR, _TEXTURE, _FAR, _REUSED, _STRANGE, _EMPTY = 0.45, 0.9, 0.3, 0.3, 0.5, 50
_LEEWAY = 0.7  # In units of the guess's error. Without it, flat pieces would win.
_RIM = 1.5  # How much more a seam with the true pixels counts.


class Quilt:
    """`colours` and `texture` are the level's, with the guess in the hole."""

    def __init__(self, level: Level, colours: Planes, texture: Planes, error: Plane) -> None:
        self.hole = hole = level.missing > 0
        self._places, self._at = np.argwhere(hole), np.flatnonzero(hole)
        self.side, self._strides = math.sqrt(len(self._at)), np.array([hole.shape[1], 1])
        self._sources, self._error = level.sources.ravel(), error[hole] + 0.01
        self._tone = _blurred(colours, 0.8).reshape(hole.size, -1)
        self._roughness = np.log(texture + 0.04).reshape(hole.size, -1)

        grey, away = colours.mean(axis=2), distance_to(hole)
        slopes = np.dstack([cv2.Sobel(grey, -1, *way, scale=1 / 8) for way in ((1, 0), (0, 1))])
        # Half of a broad difference in tone is forgiven, because the seams will be levelled.
        looks = [0.6 * colours - 0.3 * _blurred(colours, 3), 1.5 * slopes, 0.15 * texture]
        self._looks = np.dstack(looks).reshape(hole.size, -1)
        # Texture hides a seam. An edge doesn't, and a median leaves those out.
        busy = cv2.medianBlur(np.hypot(*cv2.split(slopes)), 5)
        self._hiding = 0.02 + nearest_values(busy, away > min(1.5, away.max() / 2)).ravel()
        self._rim = Rim(colours, hole)

        # Each edge joins a pixel of the hole to a later one, or to a known one.
        numbers = np.full(np.add(hole.shape, 2), _BEYOND)
        numbers[1:-1, 1:-1] = np.where(hole, hole.cumsum().reshape(hole.shape) - 1, _KNOWN)
        self._neighbours = np.column_stack([numbers[*(self._places + 1 + w).T] for w in _WAYS])
        is_later = self._neighbours > np.arange(len(self._at))[:, None]
        self._first, self._way = np.nonzero(is_later | (self._neighbours == _KNOWN))
        self._second = self._neighbours[self._first, self._way]

        self._steps = np.zeros(len(self._at) + 1, int)  # Flat offsets. The last is `_KNOWN`'s.
        self._offsets = np.zeros_like(self._places)
        self._costs = np.full(len(self._at), _EMPTY, np.float32)
        self._seams = np.zeros(len(self._first), np.float32)
        self._offered: set[int] = set()

    def offer(self, offset: Int64[np.ndarray, "2"]) -> None:
        """Let the piece at this (dy, dx) take the pixels that it suits better."""
        if (step := int(offset @ self._strides)) in self._offered:
            return
        self._offered.add(step)
        # No source lies on the border, so what is clipped is none.
        landings = (self._places + offset).clip(0, np.subtract(self.hole.shape, 1)) @ self._strides
        is_open, count = np.append(self._sources[landings], False), len(self._at)
        costs = np.full(count, 1e6, np.float32)
        costs[is_open[:-1]] = self._costs_of(np.flatnonzero(is_open), offset)

        edges = np.flatnonzero(is_open[self._first] | is_open[self._second])
        first, second, way = self._first[edges], self._second[edges], self._way[edges]
        as_is, is_inner = self._seams[edges], second != _KNOWN
        if_first = self._seam_costs(edges, step, self._steps[second])
        if_second, differ = if_first.copy(), self._steps[first] != self._steps[second]
        if_second[differ] = self._seam_costs(edges[differ], self._steps[first[differ]], step)
        # The four costs of an edge, as a gain for each end and a tie between the two.
        tie = np.maximum((if_first + if_second - as_is) / 2, 0) * is_inner
        gains = self._costs - costs - 0.01 + np.bincount(first, as_is + tie - if_first, count)
        gains += np.bincount(second[is_inner], (as_is + tie - if_second)[is_inner], count)
        ties = np.zeros((count + 1, 4), np.float32)
        ties[first, way] = ties[second, way ^ 1] = tie

        taken = np.flatnonzero(worth_switching(gains.astype(np.float32), self._neighbours, ties))
        self._steps[taken], self._offsets[taken], self._costs[taken] = step, offset, costs[taken]
        ours, theirs = self._steps[first], self._steps[second]
        new = (ours == step) | (theirs == step)
        self._seams[edges[new]] = self._seam_costs(edges[new], ours[new], theirs[new])

    @property
    def patchiness(self) -> float:
        """What its seams cost, for each pixel."""
        return float(self._seams.sum() / len(self._at))

    def faults(self) -> Plane:
        """What each pixel costs now, with its seams."""
        faults = np.zeros(self.hole.shape, np.float32)
        faults[self.hole] = self._costs + np.bincount(self._first, self._seams, len(self._at))
        return faults

    def sewn(self, planes: Planes) -> Planes:
        """With the pieces copied into the hole."""
        sewn = planes.copy()
        sewn[self.hole] = planes[*(self._places + self._offsets).T]
        return sewn

    def offsets(self) -> Offsets:
        """They run on beyond the rim."""
        offsets = np.zeros((*self.hole.shape, 2), np.int32)
        offsets[self.hole] = self._offsets
        return nearest_values(offsets, self.hole)

    def _costs_of(self, pixels: np.ndarray, offset: np.ndarray) -> Float32[np.ndarray, "n"]:
        at = self._at[pixels]
        sources, is_used = at + offset @ self._strides, np.zeros(self.hole.size, bool)
        is_used[self._at + self._steps[:-1]] = True
        straying = _apart(self._tone, at, sources) / self._error[pixels]
        return (
            _COLOUR * (straying - _LEEWAY).clip(0, 8) ** 1.5
            + _TEXTURE * _apart(self._roughness, at, sources)
            + _FAR * math.hypot(2 * offset[0], offset[1]) / self.side  # Scale changes with height.
            + _REUSED * is_used[sources]
            + _STRANGE * self._rim.strangeness(pixels, sources)
        )

    def _seam_costs(
        self, edges: np.ndarray, ours: np.ndarray | int, theirs: np.ndarray | int
    ) -> Float32[np.ndarray, "n"]:
        """How unlike two pieces are at both ends of each edge, or at its known end."""

        def unlikeness(at: np.ndarray) -> np.ndarray:
            hiding = [self._hiding.take(at + step, mode="clip") for step in (ours, theirs)]
            return _apart(self._looks, at + ours, at + theirs) / np.minimum(*hiding)

        at = self._at[self._first[edges]]
        here, there = unlikeness(at), unlikeness(at + (_WAYS @ self._strides)[self._way[edges]])
        is_rim = self._second[edges] == _KNOWN
        return math.sqrt(self._looks.shape[1]) * np.where(is_rim, 2 * _RIM * there, here + there)


def _apart(values: np.ndarray, ones: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The root mean square difference between pairs of rows."""
    difference = values.take(ones, 0, mode="clip") - values.take(others, 0, mode="clip")
    return np.sqrt(np.einsum("ij,ij->i", difference, difference) / values.shape[1])


def _blurred(planes: Planes, sigma: float) -> Planes:
    return cv2.GaussianBlur(planes, (0, 0), sigma)
