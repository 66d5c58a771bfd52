"""Drawing some values while others are known: to impute cells, or to inpaint."""

from typing import NamedTuple

import torch
from jaxtyping import Bool
from torch import Tensor

from blobsmith.diffusion.process import Denoiser

_ITERATIONS = 3


class Given(NamedTuple):
    values: Tensor  # Ignored where not known.
    known: Bool[Tensor, "..."]

    def laid_over(self, data: Tensor) -> Tensor:
        return torch.where(self.known, self.values, data)


def conditioned(denoiser: Denoiser, given: Given) -> Denoiser:
    """The estimate given the known values too, as if the posterior were normal.

    A noisy state hides the known values just when the others are being decided, so holding them
    fixed is not enough. Under both processes the log-likelihood is linear in state × data, which
    makes the denoiser's Jacobian a multiple of the posterior's covariance Σ. The shift
    Σ·ₖ Σₖₖ⁻¹ (xₖ − x̂ₖ) then takes a backward pass for each step of conjugate gradients.
    """

    def denoise(state: Tensor, alpha: Tensor) -> Tensor:
        with torch.enable_grad():
            state = state.detach().requires_grad_()
            unconditional = denoiser(state, alpha)
        estimate = unconditional.detach()
        direction = error = given.laid_over(estimate) - estimate
        for _ in range(_ITERATIONS):
            (shift,) = torch.autograd.grad(unconditional, state, direction, retain_graph=True)
            before = _dot(error, error)
            estimate = estimate + shift * _ratio(before, _dot(direction, shift))
            error = given.laid_over(estimate) - estimate
            direction = error + direction * _ratio(_dot(error, error), before)
        return given.laid_over(estimate.clamp(0, 1))

    return denoise


def _dot(first: Tensor, second: Tensor) -> Tensor:
    """For each example."""
    return (first * second)[..., None].sum([*range(1, first.ndim + 1)], keepdim=True)[..., 0]


def _ratio(above: Tensor, below: Tensor) -> Tensor:
    """Zero where nothing is left to explain, or where a network's Σ is not positive."""
    return torch.where(below > 1e-20, above / below, 0)
