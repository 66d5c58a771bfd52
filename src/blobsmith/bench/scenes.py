"""Cases of one scene are alike, so scenes are what is split, averaged and counted."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import Literal, TypeAlias

import numpy as np

Split: TypeAlias = Literal["tuning", "held-out", "all"]

_CONFIDENCE = 0.95


def in_split(scene: str, split: Split) -> bool:
    """A third are for tuning. The name alone decides, so new data moves no scene across."""
    is_tuning = hashlib.sha256(scene.encode()).digest()[0] % 3 == 0
    return split in ("all", "tuning" if is_tuning else "held-out")


@dataclass(frozen=True)
class Estimate:
    """A mean over scenes, and its 95% interval. One scene gives no interval."""

    mean: float
    low: float | None
    high: float | None
    scenes: int


def mean_over_scenes(scores: Mapping[str, float], scene_of: Mapping[str, str]) -> Estimate:
    """Each scene counts once, however many cases it has. Both mappings are by the cases' names."""
    by_scene = defaultdict[str, list[float]](list)
    for case, score in scores.items():
        by_scene[scene_of[case]].append(score)
    means = [fmean(group) for group in by_scene.values()]
    mean, count = fmean(means), len(means)
    if count == 1:
        return Estimate(mean, None, None, count)
    reach = _student_bound(count - 1) * stdev(means) / math.sqrt(count)
    return Estimate(mean, mean - reach, mean + reach, count)


def paired_difference(
    scores: Mapping[str, float], reference: Mapping[str, float], scene_of: Mapping[str, str]
) -> Estimate | None:
    """`scores` less `reference`, on the cases that both have."""
    differences = {case: scores[case] - reference[case] for case in scores if case in reference}
    return mean_over_scenes(differences, scene_of) if differences else None


def _student_bound(freedom: int) -> float:
    """Student's |t| stays below this 95% of the time. For t = √ν·tan θ, θ's density is cosᵛ⁻¹ θ."""
    angles = np.linspace(0, np.pi / 2, 10_001)
    mass = np.cumsum(np.cos((angles[:-1] + angles[1:]) / 2) ** (freedom - 1))
    return math.sqrt(freedom) * math.tan(np.interp(_CONFIDENCE * mass[-1], mass, angles[1:]))
