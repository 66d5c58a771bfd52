"""Either process on the compact model's pixels. Only those that were painted out are drawn."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import torch
from jaxtyping import Float
from torch import Tensor

from blobsmith.diffusion import schedules
from blobsmith.diffusion.beta import BetaProcess
from blobsmith.diffusion.gaussian import GaussianProcess
from blobsmith.diffusion.process import Process
from blobsmith.engines.blobctrl.compact.network import Controls, Pictures
from blobsmith.engines.blobctrl.unet import Grid

PIXEL_MEAN = 0.5
_SIGNAL = 0.25  # The pixels' usual deviation.
_SOFT_BOUND = 0.02  # How gently a beta estimate bends to stay in range.
_LEAST_NOISE, _MOST_NOISE = 0.1, 8
# A beta state always shows x to within about x itself. For noise that hides the colour of a whole
# object, the pixels' range must be a small part of x.
_BETA = BetaProcess(eta=1e6, shift=0.8, scale=0.15)


@dataclass(frozen=True)
class PixelDiffusion:
    process: Process

    @classmethod
    def named(cls, name: str) -> Self:
        return cls(_BETA if name == "beta" else GaussianProcess())

    @property
    def schedule(self) -> schedules.Schedule:
        return schedules.geometric_noise(self.process, _LEAST_NOISE, _MOST_NOISE)

    def estimates(
        self,
        network: Callable[..., Tensor],
        state: Grid,
        alpha: Tensor,
        pictures: Pictures,
        controls: Controls,
    ) -> Float[Tensor, "predictions batch 3 height width"]:
        """The fused estimate of the photo; then the foreground's own, if it ran.

        The network predicts pixels. One this narrow would spend itself on carrying the noise
        through, if it had to predict that.
        """
        process = self.process
        noise = process.noise_variance(state.new_tensor(PIXEL_MEAN), alpha)
        scaled = (process.to_data(state, alpha) - PIXEL_MEAN) / (_SIGNAL**2 + noise).sqrt()
        guess = PIXEL_MEAN + network(_SIGNAL * 2 * scaled, noise.log(), pictures, controls) / 2
        output = process.output_for(guess, state.new_tensor(_SOFT_BOUND), state, alpha)
        drawn = process.estimate(output, state, alpha)
        return torch.where(pictures.painted, drawn, pictures.background / 2 + 0.5)
