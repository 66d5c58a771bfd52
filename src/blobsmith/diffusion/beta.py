"""The beta process. Its state is always a logit, because z itself underflows at high noise."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import softplus


@dataclass(frozen=True, kw_only=True)
class BetaProcess:
    """Data in [0, 1] become x = shift + scale·data, and z ~ Beta(ηαx, η(1 − αx)).

    Methods take and return data, not x. Everything is elementwise, and α broadcasts.
    The defaults are the paper's for images.
    """

    eta: float = 1e4
    shift: float = 0.6
    scale: float = 0.39

    def __post_init__(self) -> None:
        if not (self.eta > 0 and 0 <= self.shift < self.shift + self.scale <= 1):
            raise ValueError(f"need eta > 0 and 0 <= shift < shift + scale <= 1, got {self}")

    def corrupt(self, data: Tensor, alpha: Tensor, rng: torch.Generator) -> Tensor:
        """Draw logit z from the forward marginal at level `alpha`."""
        return _logit_beta(*self._marginal(data, alpha), rng)

    def reverse_step(
        self, logit: Tensor, data: Tensor, alpha: Tensor, next_alpha: Tensor, rng: torch.Generator
    ) -> Tensor:
        """Step to the cleaner level `next_alpha`, given an estimate of the data.

        z′ = z + (1 − z)·p with p ~ Beta(η(α′ − α)x, η(1 − α′x)).
        """
        gained, _ = self._marginal(data, next_alpha - alpha)
        _, left = self._marginal(data, next_alpha)
        jump = _logit_beta(gained, left, rng)
        # ln(e^ℓ + e^ρ + e^(ℓ+ρ)), with nothing exponentiated that could overflow
        return torch.logaddexp(logit, jump + softplus(logit))

    def natural_parameters(self, data: Tensor, alpha: Tensor) -> tuple[Tensor, Tensor]:
        """(slope, offset) with ln p(z | data) = slope·logit z − offset + terms free of the data."""
        a, b = self._marginal(data, alpha)
        return a, torch.lgamma(a) + torch.lgamma(b)

    def to_data(self, logit: Tensor, alpha: Tensor) -> Tensor:
        """The data whose marginal has this z as its mean. It may fall outside [0, 1]."""
        return (torch.sigmoid(logit) / alpha - self.shift) / self.scale

    def _marginal(self, data: Tensor, alpha: Tensor) -> tuple[Tensor, Tensor]:
        mean = alpha * (self.shift + self.scale * data)
        return self.eta * mean, self.eta * (1 - mean)


def _logit_beta(a: Tensor, b: Tensor, rng: torch.Generator) -> Tensor:
    a, b = torch.broadcast_tensors(a, b)
    return _log_gamma(a, rng) - _log_gamma(b, rng)


def _log_gamma(shape: Tensor, rng: torch.Generator) -> Tensor:
    """ln G(a) = ln G(a + 1) + ln(U)/a. G(a) itself would underflow for small a."""
    # torch.distributions.Gamma wraps this same call, but takes no generator.
    boosted = torch._standard_gamma(shape + 1, generator=rng)
    exponential = torch.empty_like(boosted).exponential_(generator=rng)
    return boosted.log() - exponential / shape.clamp_min(torch.finfo(shape.dtype).tiny ** 0.5)
