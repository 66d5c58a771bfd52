"""The ancestral sampler, with what the paper leaves open: few steps, and given values."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor

from blobsmith.diffusion.draws import beta_around
from blobsmith.diffusion.given import Given, conditioned
from blobsmith.diffusion.process import Denoiser, Process
from blobsmith.diffusion.schedules import Levels


class Sample(NamedTuple):
    """The paper's two outputs. The first never leaves the range of a beta process."""

    estimate: Tensor  # The denoiser's last answer.
    rescaled: Tensor  # The last state, as data.


class Spread(NamedTuple):
    """How far the truth lies from an estimate, as a share of the most that a bounded value can.

    A long step from the posterior mean alone lands between the modes. One from a draw with the
    posterior's variance does not, so far fewer steps are needed.
    """

    start: Tensor | None  # None if the start is already a draw.
    steps: Sequence[Tensor]


def sample(
    process: Process,
    denoiser: Denoiser,
    start: Tensor,
    levels: Levels,
    rng: torch.Generator,
    *,
    spread: Spread | None = None,
    given: Given | None = None,
    extrapolate: bool = False,
) -> Sample:
    """Corrupt `start`, a guess at the data's mean, to the first level, and climb to the last.

    `extrapolate` is another cure for long steps than `spread`, and needs no data. Each step goes
    by the estimate to expect halfway along it, as in DPM-Solver++ (Lu et al. 2022).
    """

    def held(data: Tensor) -> Tensor:
        return given.laid_over(data) if given else data

    if given:
        denoiser = conditioned(denoiser, given)
    if spread and spread.start is not None:
        start = beta_around(start, spread.start, rng)
    estimate = held(start)
    state = process.corrupt(estimate, levels[0], rng)
    for step, (alpha, next_alpha) in enumerate(pairwise(levels)):
        earlier, estimate = estimate, denoiser(state, alpha)
        data = estimate
        if extrapolate and step:
            lengths = process.noise_variance(levels.new_tensor(0.5), levels[step - 1 : step + 2])
            last, coming = lengths.log().diff().tolist()
            data = (estimate + (estimate - earlier) * min(coming / last, 1) / 2).clamp(0, 1)
        if spread and step < len(spread.steps):
            data = held(beta_around(estimate, spread.steps[step], rng))
        state = process.reverse_step(state, data, alpha, next_alpha, rng)
    return Sample(estimate, held(process.to_data(state, levels[-1])))


@torch.no_grad()
def calibrate_spread(
    process: Process, denoiser: Denoiser, data: Tensor, levels: Levels, rng: torch.Generator
) -> Spread:
    """κ = E(x − x̂)² / E[x̂(1 − x̂)] for each coordinate at each level, from a batch of real data."""

    def spread_about(estimate: Tensor) -> Tensor:
        most = (estimate * (1 - estimate)).mean(dim=0).clamp_min(1e-12)
        return ((data - estimate).square().mean(dim=0) / most).clamp_max(1)

    # The last step only feeds the `rescaled` output, which should follow the estimate itself.
    steps = [spread_about(denoiser(process.corrupt(data, a, rng), a)) for a in levels[:-2]]
    return Spread(spread_about(data.mean(dim=0, keepdim=True)), steps)
