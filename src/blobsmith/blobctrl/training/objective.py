"""BlobCtrl's loss, for every preset."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
import torch
from jaxtyping import Float
from torch import Tensor, nn
from torch.nn.functional import adaptive_avg_pool2d

from blobsmith.arrays import Planes
from blobsmith.blobctrl.model.loader import Painter
from blobsmith.blobctrl.model.unet import Network
from blobsmith.blobctrl.training.examples import Example

_IDENTITY_AT_END = 0.6  # Of its weight at the start.

Errors = Float[Tensor, "2 batch channels rows columns"]


class Learner(Protocol):
    """What differs between the presets. A `module` argument is `module`, or its average."""

    module: nn.Module

    def errors(
        self, network: Network, batch: Sequence[Example], rng: torch.Generator, is_read: bool = True
    ) -> Errors:
        """Of the fused prediction, and of the foreground's own, at random levels of noise.

        Unless the value `is_read`, only its gradient has to be right.
        """

    def own_estimates(self, module: nn.Module, batch: Sequence[Example]) -> list[Planes]:
        """The foreground head's guess at each picture, from heavy noise."""

    def painter(self, module: nn.Module) -> Painter: ...

    def save(self, module: nn.Module, folder: Path) -> None: ...


class Losses(NamedTuple):
    fused: Tensor
    identity: Tensor  # Inside the elements' masks only.

    @classmethod
    def of(cls, errors: Errors, batch: Sequence[Example]) -> "Losses":
        masks = torch.from_numpy(np.array([one.elements for one in batch]))[:, None].to(errors)
        inside = adaptive_avg_pool2d(masks, (errors.shape[-2], errors.shape[-1]))
        return cls(errors[0].mean(), (errors[1] * inside).mean() / inside.mean().clamp_min(1e-8))

    def total(self, identity_weight: float, done: float) -> Tensor:
        """λ falls linearly with the share of the run that is `done`."""
        return self.fused + identity_weight * (1 - done * (1 - _IDENTITY_AT_END)) * self.identity


def weights(batch: Sequence[Example], device: torch.device) -> tuple[Tensor, Tensor, Tensor]:
    """The strengths, and whether the foreground latents and the features are kept."""
    rows = [(one.strength, one.latent, one.features) for one in batch]
    strength, latent, features = torch.tensor(rows, dtype=torch.float32, device=device).T
    return strength, latent, features
