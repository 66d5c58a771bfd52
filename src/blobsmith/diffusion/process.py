"""What beta and Gaussian diffusion have in common."""

from collections.abc import Callable
from typing import Protocol, TypeAlias

import torch
from torch import Tensor

# Both take a state and its level α. A denoiser, the paper's "generator", answers with an estimate
# of the data; a network with an unbounded output, which the process turns into one.
Denoiser: TypeAlias = Callable[[Tensor, Tensor], Tensor]
Network: TypeAlias = Callable[[Tensor, Tensor], Tensor]


class Process(Protocol):
    """Corrupts data in [0, 1], scores an estimate of it, and steps between levels.

    Everything is elementwise, in the data's precision. Levels broadcast, and should be float64:
    in float32, α and the cleaner α′ just after it are often the same number.
    """

    def corrupt(self, data: Tensor, alpha: Tensor, rng: torch.Generator) -> Tensor:
        """Draw a state from the forward marginal."""

    def forward_step(
        self, state: Tensor, data: Tensor, alpha: Tensor, next_alpha: Tensor, rng: torch.Generator
    ) -> Tensor:
        """From `next_alpha` back to the noisier `alpha`."""

    def reverse_step(
        self, state: Tensor, data: Tensor, alpha: Tensor, next_alpha: Tensor, rng: torch.Generator
    ) -> Tensor:
        """From `alpha` to the cleaner `next_alpha`, given an estimate of the data."""

    def estimate(self, output: Tensor, state: Tensor, alpha: Tensor) -> Tensor:
        """The data that a network's output stands for."""

    def to_data(self, state: Tensor, alpha: Tensor) -> Tensor:
        """The data whose marginal has this state as its mean. It may fall outside [0, 1]."""

    def noise_variance(self, data: Tensor, alpha: Tensor) -> Tensor:
        """The variance of `to_data` about the data."""

    def level_with(self, noise_variance: Tensor) -> Tensor:
        """The α at which data of ½ has this `noise_variance`."""

    def output_for(self, guess: Tensor, doubt: Tensor, state: Tensor, alpha: Tensor) -> Tensor:
        """The inverse of `estimate`. If there are bounds, it bends within `doubt` of them."""

    def loss(self, estimate: Tensor, data: Tensor, alpha: Tensor, next_alpha: Tensor) -> Tensor:
        """Differentiable in `estimate`."""

    def state_divergence(self, guess: Tensor, data: Tensor, alpha: Tensor) -> Tensor:
        """KL from the data's marginal to that of a guess."""

    def step_divergence(
        self, estimate: Tensor, data: Tensor, alpha: Tensor, next_alpha: Tensor
    ) -> Tensor:
        """KL from the data's reverse step to that of an estimate."""

    def loss_gradient(
        self, estimate: Tensor, data: Tensor, alpha: Tensor, next_alpha: Tensor
    ) -> Tensor:
        """∂loss/∂estimate alone, for `estimate.backward`. It can be far cheaper than the loss."""


def denoiser_of(process: Process, network: Network) -> Denoiser:
    return lambda state, alpha: process.estimate(network(state, alpha), state, alpha)


def guided(conditional: Network, unconditional: Network, weight: float) -> Network:
    """Classifier-free guidance. Beta outputs are logits, so no weight leaves the range."""

    def network(state: Tensor, alpha: Tensor) -> Tensor:
        return torch.lerp(unconditional(state, alpha), conditional(state, alpha), weight)

    return network
