"""The grade that fits an element to a scene, by a small network. CARD.md says how it learnt."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file

from blobsmith.arrays import logarithm
from blobsmith.geometry import Affine
from blobsmith.harmony.features import Palette, features_of
from blobsmith.harmony.grade import DIALS, Grade
from blobsmith.harmony.swatches import Swatch, swatches_of
from blobsmith.photo import Photo
from blobsmith.photo.cutout import Cutout

WEIGHTS = Path(__file__).with_name("grader.safetensors")
_FLAT, _EVEN = 0.1, 0.7  # Ranges of tones, as logarithms. Real things and scenes have far more.
_GREY = 0.02  # In a black-and-white photo, a pixel's channels differ by less than this.
# The examples have few night scenes. In one, a rule keeps an element from outshining all else.
_HEADROOM, _PULL = 1.15, 0.7


def fitting_grade(cutout: Cutout, transform: Affine, photo: Photo) -> Grade:
    """`transform` leads from the `cutout` to its place in the photo."""
    if (swatches := swatches_of(cutout, transform, photo)) is None:
        return Grade(np.zeros(len(DIALS), np.float32))
    own, near, whole = swatches
    features = features_of(own, Palette.of(near), Palette.of(whole))
    dials = np.median(dials_of(features[None], _weights())[:, 0], axis=0)
    pivot = float(logarithm(own.colours).mean())
    brightest, top = (
        np.percentile(one.colours.max(axis=1), at) for one, at in ((whole, 99.8), (own, 98))
    )
    room = np.log((_HEADROOM * brightest + 1e-3) / (top + 1e-3))
    dials[:3] += _PULL * min(room - dials[:3].mean(), 0)
    dials *= _telling(own, _FLAT)
    if np.percentile(np.ptp(whole.colours, axis=1), 99) < _GREY:
        dials[:3], dials[DIALS.index("saturation")] = dials[:3].mean(), -1
    return Grade(dials * _telling(whole, _EVEN), pivot)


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
