"""A smooth change of colour and light, which leaves every detail where it is."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from jaxtyping import Float32

from blobsmith.arrays import BLACK_OFFSET, Planes, logarithm
from blobsmith.geometry import Box
from blobsmith.parallel import for_each, strips

DIALS = ("red", "green", "blue", "contrast", "saturation", "rightwards", "downwards")
SPILL_ROWS = np.linspace(-0.8, 0.8, 5)  # From an element's top at −1 to its foot at 1.
_GAMMA = 2.2  # Near enough for any colour space that photos are stored in.
_WARMER, _PINKER = np.array([[0.5, 0, -0.5], [0.7, -0.3, 0.7]], np.float32)


@dataclass(frozen=True, eq=False)
class Grade:
    dials: Float32[np.ndarray, "7"]  # As in DIALS. At 0, each changes nothing.
    pivot: float = 0  # The logarithm of the tone that contrast leaves as it is.
    lift: float = 0  # Of the middle tones, as a logarithm. White stays.
    veil: float = 0  # What black becomes.
    spill: Float32[np.ndarray, "rows"] | None = None  # The green to take out, at `SPILL_ROWS`.

    @classmethod
    def dimming(cls, depth: Planes) -> Self:
        return cls(np.pad(-depth, (0, len(DIALS) - 3)))

    def weakened(self, strength: float) -> Self:
        spill = None if self.spill is None else strength * self.spill
        lift, veil = strength * self.lift, strength * self.veil
        return replace(self, dials=strength * self.dials, lift=lift, veil=veil, spill=spill)

    def apply(self, pixels: Planes, element: Box) -> None:
        """In place. The gradient of light runs across `element`, a box of `pixels`."""
        height, width = pixels.shape[:2]

        def grade(rows: slice) -> None:
            places = places_in(element, *np.meshgrid(np.arange(width), np.arange(height)[rows]))
            logs = logarithm(pixels[rows, :, :3])
            if self.spill is not None and self.spill.any():
                most = np.interp(places[..., 1], SPILL_ROWS, self.spill)
                logs += greenness(logs).clip(0, most)[..., None] * _PINKER
            colours = (np.exp(graded(logs, places, self.dials, self.pivot)) - BLACK_OFFSET).clip(
                0, 1
            )
            if gain := np.expm1(self.lift):
                colours *= (1 + gain) / (1 + gain * colours.max(axis=2, keepdims=True) ** 2)
            pixels[rows, :, :3] = (colours + self.veil * (1 - colours) ** 3).clip(0, 1)

        for_each(grade, strips((height, width)))


def graded(logs: Any, places: Any, dials: Any, pivot: Any) -> Any:
    """Logarithms of colours, changed. It takes arrays, or tensors while the grader learns."""
    tones = logs.mean(axis=-1, keepdims=True)
    contrast, saturation = dials[..., 3:4] * (tones - pivot), dials[..., 4:5] * (logs - tones)
    gradient = (dials[..., 5:] * places).sum(axis=-1, keepdims=True)
    return logs + dials[..., :3] + contrast + saturation + gradient


def greenness(logs: np.ndarray) -> np.ndarray:
    """How far green lies above the most that a brown, a grey or a blue has."""
    red, green, blue = np.moveaxis(logs, -1, 0)
    return green - 0.7 * np.maximum(red, blue) - 0.3 * np.minimum(red, blue)


def places_in(box: Box, x: np.ndarray, y: np.ndarray) -> Float32[np.ndarray, "*n 2"]:
    """From −1 to 1 across the box."""
    across, down = (x - box.x0 + 0.5) / box.width, (y - box.y0 + 0.5) / box.height
    return 2 * np.stack([across, down], axis=-1, dtype=np.float32) - 1


def gain_of(exposure: float, warmth: float, tint: float = 0) -> Float32[np.ndarray, "3"]:
    """For stored values. All are in stops of light: red against blue, and both against green."""
    return 2 ** ((exposure + warmth * _WARMER + tint * _PINKER) / _GAMMA)
