"""Beta draws that don't underflow, from an explicit generator."""

import torch
from torch import Tensor


def logit_beta(a: Tensor, b: Tensor, rng: torch.Generator) -> Tensor:
    """The logit of a draw from Beta(a, b)."""
    a, b = torch.broadcast_tensors(a, b)
    return _log_gamma(a, rng) - _log_gamma(b, rng)


def beta_around(mean: Tensor, spread: Tensor, rng: torch.Generator) -> Tensor:
    """A draw with this mean and the variance spread·mean·(1 − mean). Spread lies in [0, 1]."""
    concentration = 1 / spread.to(mean).clamp(1e-6, 1 - 1e-6) - 1
    draw = logit_beta(concentration * mean, concentration * (1 - mean), rng).sigmoid()
    return torch.where(spread > 0, draw.clamp_min(torch.finfo(draw.dtype).tiny), mean)


def _log_gamma(shape: Tensor, rng: torch.Generator) -> Tensor:
    """ln G(a) = ln G(a + 1) + ln(U)/a. G(a) itself would underflow for small a."""
    # torch.distributions.Gamma wraps this same call, but takes no generator.
    boosted = torch._standard_gamma(shape + 1, generator=rng)
    exponential = torch.empty_like(boosted).exponential_(generator=rng)
    return boosted.log() - exponential / shape.clamp_min(torch.finfo(shape.dtype).tiny ** 0.5)
