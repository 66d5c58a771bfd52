"""Standardising the state for a network. Raw, a beta state ranges from −10⁴ to a few units."""

from collections.abc import Callable
from typing import TypeAlias

import torch
from torch import Tensor

from blobsmith.diffusion.beta import BetaProcess
from blobsmith.diffusion.normal import Normal
from blobsmith.diffusion.process import Network, Process

Inner: TypeAlias = Callable[[Tensor, Tensor], Tensor]  # Of a standardised state and a noise label.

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


def standardised(process: BetaProcess, state: Tensor, alpha: Tensor) -> Tensor:
    mean, deviation = logit_moments(process, alpha)
    return (state - mean.to(state)) / deviation.to(state)


def preconditioned(process: BetaProcess, inner: Inner) -> Network:
    """The paper's: f = g + inner(g, −logit(α)/8), with g the standardised state."""

    def network(state: Tensor, alpha: Tensor) -> Tensor:
        standard = standardised(process, state, alpha)
        return standard + inner(standard, (-alpha.logit() / 8).to(state))

    if process.shift == 0:
        raise ValueError("preconditioning needs shift > 0; at 0 the state's variance is infinite")
    return network


def residual(process: Process, inner: Inner, normal: Normal) -> Network:
    """`inner` only corrects the best linear estimate, so an untrained one samples `normal`.

    This is the scaling of Karras et al. 2022, Table 1, along each principal direction and for
    any process. `inner` gets the whitened state and then the linear estimate, joined along
    axis 1, and the logarithm of the noise's variance.
    """

    def network(state: Tensor, alpha: Tensor) -> Tensor:
        noise = process.noise_variance(state.new_tensor(0.5), alpha)
        observed = normal.components(process.to_data(state, alpha) - normal.mean)
        total = normal.variance + noise
        linear = normal.mean + normal.centred(observed * normal.variance / total)
        whitened = normal.centred(observed / total.sqrt())
        correction = inner(torch.cat([whitened, 2 * linear - 1], dim=1), noise.log())

        doubt = (normal.variance * noise / total).sqrt()
        guess = linear + normal.centred(doubt * normal.components(correction))
        typical_doubt = doubt.mean(dim=[*range(-normal.mean.ndim, 0)], keepdim=True)
        return process.output_for(guess, typical_doubt / 2, state, alpha)

    return network
