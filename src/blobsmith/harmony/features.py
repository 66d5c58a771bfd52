"""What the grader is told: statistics of the element's colours and of the scene's.

It never sees a shape, so it can't learn the few things that it trained on by heart.
"""

from dataclasses import dataclass
from typing import Self, TypeAlias

import cv2
import numpy as np
from jaxtyping import Float32

from blobsmith.arrays import logarithm
from blobsmith.harmony.swatches import Swatch

Numbers: TypeAlias = Float32[np.ndarray, "n"]

# From logarithms of red, green and blue to tone, warmth and greenness.
_OPPONENT = np.array([[1 / 3, 1 / 3, 1 / 3], [0.5, 0, -0.5], [-1 / 3, 2 / 3, -1 / 3]], np.float32).T
_SHARES = np.array([0.002, 0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98, 0.998])
_TONE_BANDS = (0, 0.1), (0.1, 0.5), (0.5, 0.9), (0.9, 1)
_BINS, _BIN = np.array([36, 48, 32]), np.array([0.12, 0.035, 0.025], np.float32)
_LOWEST = np.array([-4.1, -0.84, -0.4], np.float32)
_SHIFTS = np.array([(tone, warmth, 0) for tone in range(-4, 5, 2) for warmth in range(-6, 7)])
_COMPARED = 400  # Of the element's pixels.


@dataclass(frozen=True, eq=False)
class Palette:
    """One part of the scene."""

    summary: Numbers
    density: Float32[np.ndarray, "tones warmths greens"]  # Its logarithm.

    @classmethod
    def of(cls, swatch: Swatch) -> Self:
        counts = np.zeros(_BINS, np.float32)
        np.add.at(counts, tuple(_bins_of(swatch.colours).T), 1 / len(swatch.colours))
        return cls(summary_of(swatch), np.log1p(3000 * cv2.GaussianBlur(counts, (0, 0), 0.7)))

    def agreement(self, colours: np.ndarray) -> Numbers:
        """How common the element's colours would be here, were it lighter or warmer."""
        bins = (_bins_of(colours[:_COMPARED]) + _SHIFTS[:, None]).clip(0, _BINS - 1)
        table = self.density[*np.moveaxis(bins, -1, 0)].mean(axis=1).reshape(5, -1)
        by_tone, by_warmth = table.mean(axis=1), table.mean(axis=0)
        return np.concatenate([by_tone, by_warmth, [table.max()]]) / (table.max() + 0.5)


def features_of(element: Swatch, near: Palette, whole: Palette) -> Numbers:
    own = summary_of(element)
    agreements = (one.agreement(element.colours) for one in (near, whole))
    return np.concatenate([own, near.summary, whole.summary, *agreements], dtype=np.float32)


def summary_of(swatch: Swatch) -> Numbers:
    colours, count = swatch.colours, len(swatch.colours)
    opponents = logarithm(colours) @ _OPPONENT
    tones, tints = opponents[:, 0], opponents[:, 1:]
    vividness, ranks = np.hypot(*tints.T), (_SHARES * (count - 1)).round().astype(int)
    by_tone = tints[tones.argsort()]
    greyness = np.exp(2 * tones) / (1 + (vividness / 0.15) ** 4)
    places = swatch.places - swatch.places.mean(axis=0)
    ends = np.sort(colours, axis=0)[ranks[[0, 1, -2, -1]]]
    return np.concatenate(
        [
            np.sqrt(np.sort(colours.max(axis=1))[ranks]),
            np.sqrt(ends.mean(axis=1)),
            (logarithm(ends) @ _OPPONENT[:, 1:]).ravel(),
            np.tanh(3 * np.sort(tints, axis=0)[ranks[1:-1]]).ravel(),
            np.sqrt(np.sort(vividness)[ranks[[1, 2, 4, 6]]]),
            *(by_tone[int(a * count) : int(b * count)].mean(axis=0) for a, b in _TONE_BANDS),
            np.average(tints, axis=0, weights=greyness),
            [greyness.sum() / np.exp(2 * tones).sum()],
            np.mean(colours > 0.995, axis=0) ** 0.3,
            tones @ places / (np.square(places).sum(axis=0) + 1),
        ]
    )


def _bins_of(colours: np.ndarray) -> np.ndarray:
    return ((logarithm(colours) @ _OPPONENT - _LOWEST) // _BIN).astype(int).clip(0, _BINS - 1)
