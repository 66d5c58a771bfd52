"""How α, the share of the signal that is left, falls as time runs from 0 to 1."""

import math
from collections.abc import Callable
from typing import TypeAlias

import torch
from jaxtyping import Float
from torch import Tensor

from blobsmith.diffusion.process import Process

Schedule: TypeAlias = Callable[[Float[Tensor, "*shape"]], Float[Tensor, "*shape"]]
Levels: TypeAlias = Float[Tensor, "1+steps"]  # The rising α that a sampler visits, in float64.

EARLIEST_TIME = 1e-5
_CLEANEST = 1 - 1e-6


def linear(time: Tensor) -> Tensor:
    """The paper's schedule for its toy data."""
    return torch.exp(-9.95 * time**2 - 0.1 * time)


def linear_time(alpha: Tensor) -> Tensor:
    """The inverse of `linear`."""
    decay = -alpha.log()
    return 2 * decay / (0.1 + (0.01 + 39.8 * decay).sqrt())


def sigmoid(time: Tensor) -> Tensor:
    """The paper's schedule for images."""
    return torch.sigmoid(10 - 23 * time)


def geometric_noise(process: Process, least: float, most: float) -> Schedule:
    """The noise's deviation, in units of the data's range, grows by equal factors.

    It stays within what the process can reach, which for a beta process depends on η.
    """
    cleanest = torch.tensor(_CLEANEST, dtype=torch.float64)
    least = max(least, process.noise_variance(cleanest.new_tensor(0.5), cleanest).sqrt().item())
    return lambda time: process.level_with((least * (most / least) ** time).square())


def time_grid(schedule: Schedule, steps: int) -> Levels:
    """Levels evenly spaced in time, from 1 down to `EARLIEST_TIME`, and then time 0."""
    times = torch.linspace(1, EARLIEST_TIME, steps, dtype=torch.float64)
    return schedule(torch.cat([times, times.new_zeros(1)]))


def geometric_grid(first: float, last: float, steps: int) -> Levels:
    """Levels evenly spaced in ln α. For images the paper goes from α at time 1 up to 1."""
    return torch.linspace(math.log(first), math.log(last), steps + 1, dtype=torch.float64).exp()


def spread_grid(schedule: Schedule, eta: float, steps: int) -> Levels:
    """For few steps: even in ln(α/(1 − α/2)) from α = 3/η to ½, then the cleanest."""
    if steps < 2 or eta <= 6:
        raise ValueError(f"need at least 2 steps and eta > 6, got {steps} and {eta}")
    ratios = geometric_grid(3 / (eta - 1.5), 2 / 3, steps - 2)
    return torch.cat([ratios / (1 + ratios / 2), schedule(ratios.new_tensor([EARLIEST_TIME, 0]))])


def training_levels(
    schedule: Schedule, count: int, rng: torch.Generator, pi: float = 0.95
) -> tuple[Tensor, Tensor]:
    """α at uniform times t, and the cleaner α at π·t, which the conditional KLUB steps to."""
    times = torch.empty(count, dtype=torch.float64, device=rng.device)
    times.uniform_(EARLIEST_TIME, 1, generator=rng)
    return schedule(times), schedule(pi * times)
