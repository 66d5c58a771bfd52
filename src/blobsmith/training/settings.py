"""How a model is optimised."""

import math
from typing import Literal

from pydantic import Field

from blobsmith.validation import Request, Seed


class Optimisation(Request):
    """Everything here shapes the result, so a run resumes only if it is unchanged."""

    iterations: int = Field(ge=1, le=10**9)
    learning_rate: float = Field(gt=0, allow_inf_nan=False)
    optimiser: Literal["adamw", "muon"] = "adamw"
    accumulation: int = Field(default=1, ge=1)  # Calls of the objective for each iteration.
    warm_up: int = Field(default=0, ge=0)  # Iterations.
    cosine_decay: bool = False
    weight_decay: float = Field(default=0, ge=0)
    average_half_life: float = Field(default=0, ge=0)  # Iterations; 0 averages nothing.
    precision: Literal["float32", "bfloat16", "float16"] = "float32"
    seed: Seed = 0

    def learning_rate_at(self, index: int) -> float:
        rise = min((index + 1) / (self.warm_up + 1), 1)
        fall = (1 + math.cos(math.pi * index / self.iterations)) / 2 if self.cosine_decay else 1
        return self.learning_rate * rise * fall

    def average_weight_at(self, index: int) -> float:
        """The new weights' share. The half-life is at most 5% of the run so far (Karras 2022)."""
        half_life = min(self.average_half_life, 0.05 * index)
        return 1 - 0.5 ** (1 / half_life) if half_life else 1
