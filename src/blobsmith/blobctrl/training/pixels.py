"""Training a model on pixels, under either process."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from blobsmith.arrays import Planes
from blobsmith.blobctrl.model.pixels.inputs import Controls, Pictures
from blobsmith.blobctrl.model.pixels.model import PixelModel
from blobsmith.blobctrl.model.unet import Network
from blobsmith.blobctrl.training.examples import Example
from blobsmith.blobctrl.training.objective import Errors, weights
from blobsmith.diffusion import schedules

_HEAVY_NOISE = 0.9  # A time.


class PixelLearner:
    def __init__(self, model: PixelModel) -> None:
        self.model, self.diffusion = model, model.diffusion
        self.module: nn.Module = model.network.to(memory_format=torch.channels_last)  # Faster.

    def errors(
        self, network: Network, batch: Sequence[Example], rng: torch.Generator, is_read: bool = True
    ) -> Errors:
        process, levels = self.diffusion.process, self.diffusion.schedule
        alpha, next_alpha = (
            one.view(-1, 1, 1, 1) for one in schedules.training_levels(levels, len(batch), rng)
        )
        pictures, data, estimates = self._estimates(network, batch, alpha, rng)
        weight = self.diffusion.weight(alpha, next_alpha, pictures)
        terms = estimates, data.expand_as(estimates), alpha, next_alpha
        if is_read:
            errors = weight * process.loss(*terms)
        else:  # KLUB's value would take a quarter of the step.
            errors = weight * estimates * process.loss_gradient(*terms).detach()
        # The other pixels have no error, and must not thin out the fused mean.
        drawn = np.mean([one.conditioning.painted for one in batch]).clip(1e-8)
        return errors / errors.new_tensor([drawn, 1]).view(2, 1, 1, 1, 1)

    def own_estimates(self, module: nn.Module, batch: Sequence[Example]) -> list[Planes]:
        rng = torch.Generator(self.painter(module).device).manual_seed(0)
        time = torch.tensor(_HEAVY_NOISE, dtype=torch.float64, device=rng.device)
        alpha = self.diffusion.schedule(time)
        _, _, (_, own) = self._estimates(module, batch, alpha, rng)
        return [*own.permute(0, 2, 3, 1).cpu().numpy()]

    def painter(self, module: Any) -> PixelModel:
        return PixelModel(self.model.description, module, self.model.dinov2)

    def save(self, module: nn.Module, folder: Path) -> None:
        self.painter(module).save(folder)

    def _estimates(
        self, network: Network, batch: Sequence[Example], alpha: Tensor, rng: torch.Generator
    ) -> tuple[Pictures, Tensor, Tensor]:
        """What the network is shown, the right answers, and both predictions of them."""
        pictures = self.model.pictures([one.conditioning for one in batch])
        answers = torch.from_numpy(np.array([one.answer for one in batch])).to(rng.device)
        data = answers.permute(0, 3, 1, 2) / 255
        state = self.diffusion.process.corrupt(data, alpha, rng)
        controls = Controls(*weights(batch, rng.device))
        return pictures, data, self.diffusion.estimates(network, state, alpha, pictures, controls)
