"""A lower bound on each example's log-likelihood: the ELBO of a chain of reverse steps."""

import math
from itertools import groupby, pairwise

import torch
from jaxtyping import Float
from torch import Tensor
from torch.special import log_ndtr

from blobsmith.diffusion.beta import BetaProcess
from blobsmith.diffusion.process import Denoiser, Process
from blobsmith.diffusion.schedules import Levels
from blobsmith.errors import BlobsmithError

_FEWEST_RUNS = 8  # A longer run is so uneven that its middle step may break the bound.
_LEAST_GAIN = 8  # ηδ. A shorter beta step reveals the data by its own size, and only costs nats.


@torch.no_grad()
def log_likelihood(
    process: Process,
    denoiser: Denoiser,
    data: Float[Tensor, "examples *shape"],
    start: Float[Tensor, "*shape"],
    levels: Levels,
    rng: torch.Generator,
    *,
    evaluations: int = 64,
    values: int | None = None,
) -> Float[Tensor, "examples"]:
    """In nats, for the chain that corrupts `start` to the first level and climbs the others.

    It bounds a density, or a probability if the data takes so many evenly spaced `values`. The
    steps are split into runs, and the middle one of each stands for its run.
    """
    if evaluations < _FEWEST_RUNS:
        raise BlobsmithError(f"a score takes at least {_FEWEST_RUNS} steps, got {evaluations}")
    kept = (
        _far_apart(levels, process.eta) if isinstance(process, BetaProcess) else range(len(levels))
    )
    cost = process.state_divergence(start.expand_as(data), data, levels[0]).double()
    for _, steps in groupby(pairwise(kept), lambda step: step[0] * evaluations // len(levels)):
        run = [*steps]
        alpha, next_alpha = levels[[*run[len(run) // 2]]]
        estimate = denoiser(process.corrupt(data, alpha, rng), alpha)
        cost += len(run) * process.step_divergence(estimate, data, alpha, next_alpha)
    cleanest = levels[kept[-1]]
    estimate = denoiser(process.corrupt(data, cleanest, rng), cleanest).double()
    deviation = process.noise_variance(estimate.new_tensor(0.5), cleanest).sqrt()
    last = _log_normal(data.double(), estimate, deviation, values)
    return (last - cost).reshape(len(data), -1).sum(dim=1)


def _far_apart(levels: Levels, eta: float) -> list[int]:
    kept, alphas = [0], levels.tolist()
    for index, alpha in enumerate(alphas):
        if eta * (alpha - alphas[kept[-1]]) >= _LEAST_GAIN:
            kept.append(index)
    return kept


def _log_normal(data: Tensor, mean: Tensor, deviation: Tensor, values: int | None) -> Tensor:
    """The density at the data, or the mass that rounds to it."""
    if values is None:
        return -((data - mean) / deviation).square() / 2 - (deviation * math.sqrt(math.tau)).log()
    half = 0.5 / (values - 1)
    low = torch.where(data < half, -math.inf, data - half - mean) / deviation
    high = torch.where(data > 1 - half, math.inf, data + half - mean) / deviation
    low, high = torch.where(data > mean, -high, low), torch.where(data > mean, -low, high)
    return log_ndtr(high) + (-(log_ndtr(low) - log_ndtr(high)).expm1()).log()
