"""Gaussian diffusion, the paper's baseline."""

from dataclasses import dataclass

import torch
from torch import Tensor


@dataclass(frozen=True, kw_only=True)
class GaussianProcess:
    """A `Process` in which x = shift + scale·data, and z = √α·x + √(1 − α)·ε.

    A network predicts ε. The loss is that prediction's squared error: x's, weighted by the SNR.
    """

    shift: float = -1.0
    scale: float = 2.0

    def corrupt(self, data: Tensor, alpha: Tensor, rng: torch.Generator) -> Tensor:
        return _normal(alpha.sqrt().to(data) * self._x(data), 1 - alpha, rng)

    def forward_step(
        self, state: Tensor, data: Tensor, alpha: Tensor, next_alpha: Tensor, rng: torch.Generator
    ) -> Tensor:
        kept = alpha / next_alpha
        return _normal(kept.sqrt().to(state) * state, 1 - kept, rng)

    def reverse_step(
        self, state: Tensor, data: Tensor, alpha: Tensor, next_alpha: Tensor, rng: torch.Generator
    ) -> Tensor:
        beta = 1 - alpha / next_alpha
        of_data = next_alpha.sqrt() * beta / (1 - alpha)
        of_state = (1 - next_alpha) * (1 - beta).sqrt() / (1 - alpha)
        mean = of_data.to(state) * self._x(data) + of_state.to(state) * state
        return _normal(mean, beta * (1 - next_alpha) / (1 - alpha), rng)

    def estimate(self, output: Tensor, state: Tensor, alpha: Tensor) -> Tensor:
        return self.to_data(state - (1 - alpha).sqrt().to(state) * output, alpha)

    def to_data(self, state: Tensor, alpha: Tensor) -> Tensor:
        return (state / alpha.sqrt().to(state) - self.shift) / self.scale

    def noise_variance(self, data: Tensor, alpha: Tensor) -> Tensor:
        return 1 / self._weight(alpha).to(data)

    def level_with(self, noise_variance: Tensor) -> Tensor:
        return 1 / (1 + noise_variance * self.scale**2)

    def output_for(self, guess: Tensor, doubt: Tensor, state: Tensor, alpha: Tensor) -> Tensor:
        return (state - alpha.sqrt().to(state) * self._x(guess)) / (1 - alpha).sqrt().to(state)

    def loss(self, estimate: Tensor, data: Tensor, alpha: Tensor, next_alpha: Tensor) -> Tensor:
        return self._weight(alpha).to(data) * (estimate - data).square()

    def loss_gradient(
        self, estimate: Tensor, data: Tensor, alpha: Tensor, next_alpha: Tensor
    ) -> Tensor:
        return 2 * self._weight(alpha).to(data) * (estimate.detach() - data)

    def state_divergence(self, guess: Tensor, data: Tensor, alpha: Tensor) -> Tensor:
        return self._weight(alpha).to(data) * (guess - data).square() / 2

    def step_divergence(
        self, estimate: Tensor, data: Tensor, alpha: Tensor, next_alpha: Tensor
    ) -> Tensor:
        gain = self._weight(next_alpha) - self._weight(alpha)
        return gain.to(data) * (estimate - data).square() / 2

    def _x(self, data: Tensor) -> Tensor:
        return self.shift + self.scale * data

    def _weight(self, alpha: Tensor) -> Tensor:
        return self.scale**2 * alpha / (1 - alpha)


def _normal(mean: Tensor, variance: Tensor, rng: torch.Generator) -> Tensor:
    return mean + variance.sqrt().to(mean) * torch.empty_like(mean).normal_(generator=rng)
