"""The grade that fits an element to a scene, by a small network. CARD.md says how it learnt."""

import math
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file

from blobsmith.arrays import logarithm
from blobsmith.geometry import Affine
from blobsmith.harmony import levels
from blobsmith.harmony.features import Palette, features_of
from blobsmith.harmony.grade import DIALS, Grade
from blobsmith.harmony.swatches import Swatch, swatches_of
from blobsmith.photo import Photo
from blobsmith.photo.cutout import Cutout

WEIGHTS = Path(__file__).with_name("grader.safetensors")
_FLAT, _EVEN = 0.1, 0.7  # Ranges of tones, as logarithms. Real things and scenes have far more.
_GREY = 0.02  # In a black-and-white photo, a pixel's channels differ by less than this.
_SURE = 0.12, 0.24  # Dials from which the network begins to overrule the rules, and does so wholly.
_SIDELIGHT = 0.1  # How much lighter the side that faces the sun is, as a logarithm.
_LAMPLIGHT, _GREEN = np.array([[0.9, 0.1, -1.1], [-1 / 3, 2 / 3, -1 / 3]])
_CONTRAST, _SATURATION, _RIGHTWARDS = map(DIALS.index, ("contrast", "saturation", "rightwards"))


def fitting_grade(
    cutout: Cutout, transform: Affine, photo: Photo, sun: float | None = None
) -> Grade:
    """`transform` leads from the `cutout` to its place, where shadows point at `sun` degrees."""
    if (swatches := swatches_of(cutout, transform, photo)) is None:
        return Grade(np.zeros(len(DIALS), np.float32))
    own, near, whole = swatches
    features = features_of(own, Palette.of(near), Palette.of(whole))
    dials = np.median(dials_of(features[None], _weights())[:, 0], axis=0)
    is_sunlit = sun is not None and math.sin(math.radians(sun)) < 0.5  # Or else it is backlit.
    dials, lift = _with_rules(dials, swatches, is_sunlit)
    if sun is not None:
        dials[_RIGHTWARDS] -= _SIDELIGHT * math.cos(math.radians(sun))

    pivot = float(logarithm(own.colours).mean())
    grade = Grade(dials, pivot, lift, levels.veil_for(*swatches), levels.spill_on(own))
    grade = grade.weakened(_telling(own, _FLAT))
    if np.percentile(np.ptp(whole.colours, axis=1), 99) < _GREY:
        grade.dials[:3], grade.dials[_SATURATION] = grade.dials[:3].mean(), -1
    return grade.weakened(_telling(whole, _EVEN))


def _with_rules(
    dials: np.ndarray, swatches: tuple[Swatch, Swatch, Swatch], is_sunlit: bool
) -> tuple[np.ndarray, float]:
    """The network's dials amended, and a lift. The more it asks for, the more it is trusted."""
    doubt = np.interp(np.abs(dials[:3]).max(), _SURE, (1, 0))
    exposure, warmth = dials[:3].mean(), (dials[0] - dials[2]) / 2
    green = min(dials[1] - (dials[0] + dials[2]) / 2, 0)
    lift = levels.lift_for(*swatches, is_sunlit=is_sunlit) * (doubt if exposure < 0 else 1)
    exposure += doubt * max(min(levels.headroom(*swatches), 0) - exposure, 0)
    if dimming := levels.dimming_for(*swatches):
        exposure = min(exposure, -dimming)
    if abs(warming := levels.warming_for(*swatches)) > abs(warmth):
        warmth += (warming - warmth) * (doubt if warming * warmth < 0 else 1)
    amended = dials.copy()
    amended[:3] = exposure + warmth * _LAMPLIGHT + green * _GREEN
    amended[[_CONTRAST, _SATURATION]] = dials[[_CONTRAST, _SATURATION]].clip(0)  # Never duller.
    return amended, float(max(lift - abs(exposure), 0))


def dials_of(features: Any, weights: Mapping[str, Any]) -> Any:
    """Each of several networks' answers. It takes arrays, or tensors while they learn.

    A gate that can shut completely lets a network leave a fitting element exactly as it is.
    """
    values = ((features - weights["mean"]) / weights["spread"]).clip(-4, 4)
    for layer in ("first", "second"):
        values = (values @ weights[layer] + weights[f"{layer}_bias"]).clip(min=0)
    outputs = values @ weights["output"] + weights["output_bias"]
    return outputs[..., 1:] * outputs[..., :1].clip(0, 1)


def _telling(swatch: Swatch, least: float) -> float:
    """Near 0 for a plain backdrop or a flat graphic, which show nothing of their light."""
    spread = np.ptp(np.percentile(logarithm(swatch.colours), [5, 95], axis=0), axis=0).max()
    return float(spread**4 / (spread**4 + least**4))


@cache
def _weights() -> dict[str, np.ndarray]:
    return {name: one.astype(np.float32) for name, one in load_file(WEIGHTS).items()}
