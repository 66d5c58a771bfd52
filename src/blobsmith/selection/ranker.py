"""Which candidate a click means, by a small network. CARD.md says what it learnt from."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file

from blobsmith.geometry import Point
from blobsmith.selection.candidates import Candidate
from blobsmith.selection.features import features_of
from blobsmith.selection.proposal import Detection

WEIGHTS = Path(__file__).with_name("ranker.safetensors")
_load_once = cache(load_file)


def ranked(
    candidates: Sequence[Candidate], click: Point, detections: Sequence[Detection]
) -> list[tuple[float, Candidate]]:
    """Each with the chance that it is meant, the likeliest first."""
    merits = merits_of(features_of(candidates, click, detections), _load_once(WEIGHTS))
    chances = np.exp(merits - merits.max())
    pairs = zip((chances / chances.sum()).tolist(), candidates, strict=True)
    return sorted(pairs, key=lambda pair: -pair[0])


def merits_of(features: Any, weights: Mapping[str, Any]) -> Any:
    """One hidden layer, beside a direct path. It takes arrays, or tensors while it learns."""
    standard = (features - weights["mean"]) / weights["spread"]
    hidden = (standard @ weights["hidden"] + weights["bias"]).clip(min=0)
    return hidden @ weights["output"] + standard @ weights["direct"]
