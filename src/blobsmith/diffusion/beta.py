"""The beta process. Its state is always a logit, because z itself underflows at high noise."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import softplus

from blobsmith.diffusion import divergence
from blobsmith.diffusion.draws import logit_beta


@dataclass(frozen=True, kw_only=True)
class BetaProcess:
    """A `Process` in which x = shift + scale·data, and z ~ Beta(ηαx, η(1 − αx)).

    The loss is ω·conditional KLUB + (1 − ω)·marginal KLUB. `swapped` exchanges the arguments of
    both divergences, which gives the paper's "Beta ELBO". The defaults are the paper's for images.
    """

    eta: float = 1e4
    shift: float = 0.6
    scale: float = 0.39
    omega: float = 0.99
    swapped: bool = False

    def __post_init__(self) -> None:
        if not (self.eta > 0 and 0 <= self.shift < self.shift + self.scale <= 1):
            raise ValueError(f"need eta > 0 and 0 <= shift < shift + scale <= 1, got {self}")
        if not 0 <= self.omega <= 1:
            raise ValueError(f"omega lies in [0, 1], got {self.omega}")

    def corrupt(self, data: Tensor, alpha: Tensor, rng: torch.Generator) -> Tensor:
        if self.shift == 0 and (data <= 0).any():
            raise ValueError(
                "with shift=0, no noise ever hides a zero; train on atoms.set_apart(data) from"
                " blobsmith.diffusion, and give the samples to atoms.put_back"
            )
        return logit_beta(self._share(data, alpha), self._rest(data, alpha), rng)

    def forward_step(
        self, state: Tensor, data: Tensor, alpha: Tensor, next_alpha: Tensor, rng: torch.Generator
    ) -> Tensor:
        """z = z′·r with r ~ Beta(ηαx, η(α′ − α)x)."""
        kept = logit_beta(self._share(data, alpha), self._share(data, next_alpha - alpha), rng)
        return -_logit_of_either(-state, -kept)

    def reverse_step(
        self, state: Tensor, data: Tensor, alpha: Tensor, next_alpha: Tensor, rng: torch.Generator
    ) -> Tensor:
        """z′ = z + (1 − z)·p with p ~ Beta(η(α′ − α)x, η(1 − α′x))."""
        gain = logit_beta(self._share(data, next_alpha - alpha), self._rest(data, next_alpha), rng)
        return _logit_of_either(state, gain)

    def estimate(self, output: Tensor, state: Tensor, alpha: Tensor) -> Tensor:
        return output.sigmoid()

    def to_data(self, state: Tensor, alpha: Tensor) -> Tensor:
        return (state.sigmoid() / alpha.to(state) - self.shift) / self.scale

    def noise_variance(self, data: Tensor, alpha: Tensor) -> Tensor:
        x, alpha = self._inside(data), alpha.to(data)
        return x * (1 - alpha * x) / (alpha * (self.eta + 1) * self.scale**2)

    def level_with(self, noise_variance: Tensor) -> Tensor:
        x = self.shift + self.scale / 2
        return (x / (noise_variance * (self.eta + 1) * self.scale**2 + x**2)).clamp_max(1)

    def output_for(self, guess: Tensor, doubt: Tensor, state: Tensor, alpha: Tensor) -> Tensor:
        """logit(guess) where that is far from the bounds, and finite with a slope everywhere."""
        return (guess / doubt).asinh() - ((1 - guess) / doubt).asinh()

    def loss(self, estimate: Tensor, data: Tensor, alpha: Tensor, next_alpha: Tensor) -> Tensor:
        guess, truth = self._inside(estimate), self._inside(data)
        information = self._information(alpha, next_alpha, guess)
        value = divergence.klub(information, guess, truth, swapped=self.swapped)
        if not estimate.requires_grad:
            return value
        # Autograd gets the exact gradient, and never has to pass through the quadrature.
        gradient = self.loss_gradient(estimate, data, alpha, next_alpha)
        return value + gradient * (estimate - estimate.detach())

    def loss_gradient(
        self, estimate: Tensor, data: Tensor, alpha: Tensor, next_alpha: Tensor
    ) -> Tensor:
        guess, truth = self._inside(estimate), self._inside(data)
        information = self._information(alpha, next_alpha, guess)
        return self.scale * divergence.klub_gradient(
            information, guess, truth, swapped=self.swapped
        )

    def state_divergence(self, guess: Tensor, data: Tensor, alpha: Tensor) -> Tensor:
        information = divergence.marginal_information(self.eta, alpha, data)
        return divergence.klub(information, self._inside(guess), self._inside(data), swapped=True)

    def step_divergence(
        self, estimate: Tensor, data: Tensor, alpha: Tensor, next_alpha: Tensor
    ) -> Tensor:
        information = divergence.conditional_information(self.eta, alpha, next_alpha, data)
        guess, truth = self._inside(estimate), self._inside(data)
        return divergence.klub(information, guess, truth, swapped=True)

    def natural_parameters(self, data: Tensor, alpha: Tensor) -> tuple[Tensor, Tensor]:
        """(slope, offset) with ln p(z | data) = slope·logit z − offset + terms free of the data."""
        a, b = self._share(data, alpha), self._rest(data, alpha)
        return a, a.lgamma() + b.lgamma()

    def _share(self, data: Tensor, alpha: Tensor) -> Tensor:
        """ηαx."""
        return (self.eta * alpha).to(data) * (self.shift + self.scale * data)

    def _rest(self, data: Tensor, alpha: Tensor) -> Tensor:
        """η(1 − αx), summed from its two parts so that it stays accurate near 0."""
        above = 1 - self.shift - self.scale + self.scale * (1 - data)
        return (self.eta * (1 - alpha)).to(data) + (self.eta * alpha).to(data) * above

    def _inside(self, data: Tensor) -> Tensor:
        """x, kept off 0 and 1, where the divergences are infinite."""
        x = self.shift + self.scale * data.detach()
        return x.clamp(1e-12, 1 - torch.finfo(x.dtype).eps)

    def _information(
        self, alpha: Tensor, next_alpha: Tensor, like: Tensor
    ) -> divergence.Information:
        conditional = divergence.conditional_information(self.eta, alpha, next_alpha, like)
        marginal = divergence.marginal_information(self.eta, alpha, like)
        return lambda *u: self.omega * conditional(*u) + (1 - self.omega) * marginal(*u)


def _logit_of_either(first: Tensor, second: Tensor) -> Tensor:
    """logit(p + q − pq) = ln(e^ℓ + e^ρ + e^(ℓ+ρ)), in a form that can't overflow."""
    return torch.logaddexp(first, second + softplus(first))
