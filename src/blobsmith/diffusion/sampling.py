"""The ancestral sampler of beta diffusion."""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import torch
from torch import Tensor

from blobsmith.diffusion.beta import BetaProcess
from blobsmith.diffusion.schedules import Levels

# The paper's "generator": from logit z and its level α to an estimate of the data, in [0, 1].
Denoiser: TypeAlias = Callable[[Tensor, Tensor], Tensor]


class Sample(NamedTuple):
    estimate: Tensor  # The denoiser's last answer.
    logit: Tensor  # The state at the last level.


def sample(
    process: BetaProcess, denoiser: Denoiser, start: Tensor, levels: Levels, rng: torch.Generator
) -> Sample:
    """Corrupt `start`, a guess at the data's mean, to the first level, and climb to the last."""
    estimate, logit = start, process.corrupt(start, levels[0], rng)
    for alpha, next_alpha in pairwise(levels):
        estimate = denoiser(logit, alpha)
        logit = process.reverse_step(logit, estimate, alpha, next_alpha, rng)
    return Sample(estimate, logit)
