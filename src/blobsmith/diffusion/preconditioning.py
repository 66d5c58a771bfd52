"""Standardising the beta state for a network. Raw, it ranges from −10⁴ to a few units."""

from collections.abc import Callable

import torch
from torch import Tensor

from blobsmith.diffusion.beta import BetaProcess
from blobsmith.diffusion.process import Network

_INTERVALS = 100


def logit_moments(process: BetaProcess, alpha: Tensor) -> tuple[Tensor, Tensor]:
    """The paper's mean and standard deviation of logit z for uniform data, in float64.

    It leaves out a covariance, so its deviation is up to three tenths below the true one.
    """
    data = torch.linspace(0, 1, _INTERVALS + 1, dtype=torch.float64, device=alpha.device)
    shape = process.eta * alpha.double()[..., None] * (process.shift + process.scale * data)

    def of_log_gamma(shape: Tensor) -> tuple[Tensor, Tensor]:
        first, last = shape[..., 0], shape[..., -1]
        mean = (last.lgamma() - first.lgamma()) / (last - first)
        within = (last.digamma() - first.digamma()) / (last - first)
        between = torch.trapezoid(shape.digamma().square(), dx=1 / _INTERVALS) - mean.square()
        return mean, within + between.clamp_min(0)

    (mean, variance), (other_mean, other_variance) = map(of_log_gamma, (shape, process.eta - shape))
    return mean - other_mean, (variance + other_variance).sqrt()


def preconditioned(process: BetaProcess, inner: Callable[[Tensor, Tensor], Tensor]) -> Network:
    """f = g + inner(g, −logit(α)/8), with g the standardised state."""

    def network(state: Tensor, alpha: Tensor) -> Tensor:
        mean, deviation = logit_moments(process, alpha)
        standard = (state - mean.to(state)) / deviation.to(state)
        return standard + inner(standard, (-alpha.logit() / 8).to(state))

    if process.shift == 0:
        raise ValueError("preconditioning needs shift > 0; at 0 the state's variance is infinite")
    return network
