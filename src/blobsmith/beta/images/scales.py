"""How large the paper's experiments on images are made."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Scale:
    settings: Mapping[str, Any] = field(default_factory=dict)  # For `beta.fit`.
    fine_tunes: bool = False
    steps: tuple[int, ...]  # Rising. Table 2 has them all, and Table 1 the last.
    steps_for_eta: int
    samples: int = 1000
    scores_by_fid: bool = False


SCALES = {
    "small": Scale(steps=(5, 15, 50), steps_for_eta=15),
    "fine-tuned": Scale(
        settings={"preset": "paper", "iterations": 1800},  # An hour of one core.
        fine_tunes=True,
        steps=(4, 8, 16),
        steps_for_eta=8,
    ),
    "paper": Scale(
        settings={"preset": "paper"},
        steps=(20, 50, 200, 500, 1000, 2000),
        steps_for_eta=1000,
        samples=50_000,
        scores_by_fid=True,
    ),
}
