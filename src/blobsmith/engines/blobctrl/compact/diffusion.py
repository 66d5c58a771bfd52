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
from blobsmith.diffusion.normal import Normal
from blobsmith.diffusion.preconditioning import residual
from blobsmith.diffusion.process import Process, denoiser_of
from blobsmith.engines.blobctrl.compact.network import Controls, Pictures
from blobsmith.engines.blobctrl.unet import Grid

PIXEL_MEAN, PIXEL_VARIANCE = 0.5, 0.25**2
_LEAST_NOISE, _MOST_NOISE = 0.02, 4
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
        """The fused estimate of the photo; then the foreground's own, if it ran."""
        one = state.new_ones(1, 1, 1)
        prior = Normal(PIXEL_MEAN * one, PIXEL_VARIANCE * one, [])
        whole = residual(self.process, lambda *views: network(*views, pictures, controls), prior)
        drawn = denoiser_of(self.process, whole)(state, alpha)
        return torch.where(pictures.painted, drawn, pictures.background / 2 + 0.5)
