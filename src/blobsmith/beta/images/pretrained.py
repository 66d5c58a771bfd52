"""A pretrained Gaussian model of pixels as beta diffusion's generator.

KLUB's best generator is the posterior mean, and so is a Gaussian model's denoiser. A beta state
says about as much of its image as a Gaussian observation with the same variance would.
"""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor, nn

from blobsmith.beta.choices import Choices, Method
from blobsmith.beta.diffusion import MOST_USEFUL_NOISE, Diffusion
from blobsmith.beta.images.augmentation import LABELS
from blobsmith.beta.statistics import Statistics
from blobsmith.diffusion import schedules
from blobsmith.diffusion.beta import BetaProcess
from blobsmith.diffusion.preconditioning import Inner
from blobsmith.diffusion.process import Network
from blobsmith.models.pixel_unet import PixelUnet

# In the paper's range, 0.6 to 0.99, even the noisiest state shows an image's broad shapes, so the
# flat start of every chain washes its sample out. In a narrow range, the noise can drown them.
PROCESS = BetaProcess(eta=1e7, scale=0.03)
_LEAST_NOISE, _MOST_NOISE = 0.015, 15.0  # In units of the data's range.
_MOST_IN_THE_UNIT_RANGE = 0.6  # Where ηα is about 2. Below, a state gets no less informative.
_SOFTNESS = 0.004  # Of the bounds, so that an estimate beyond them still has a gradient.


class PretrainedNetwork(nn.Module):
    def __init__(self, config: PixelUnet, classes: int) -> None:
        from diffusers import UNet2DModel

        super().__init__()
        self.config = config
        self.unet = UNet2DModel.from_config(config.unet | {"class_embed_type": "identity"})
        embedding = self.unet.time_embedding.linear_2.out_features
        self.conditions = nn.Linear(LABELS + classes, embedding, bias=False)
        nn.init.zeros_(self.conditions.weight)

    def forward(self, noisy: Tensor, deviation: Tensor, conditions: Tensor) -> Tensor:
        def unet(seen: Tensor, timestep: Tensor) -> Tensor:
            return self.unet(seen, timestep, self.conditions(conditions)).sample

        return self.config.denoised(unet, noisy, deviation)


@dataclass(frozen=True)
class PretrainedDiffusion(Diffusion):
    views = 1
    usual_steps = 20
    extrapolates = True

    @classmethod
    def of(cls, method: Method, statistics: Statistics, choices: Choices) -> Self:
        return cls(choices.process(method, PROCESS), statistics, choices=choices)

    @property
    def usual_schedule(self) -> schedules.Schedule:
        most = _MOST_NOISE
        if isinstance(self.process, BetaProcess):
            most = min(most, _MOST_IN_THE_UNIT_RANGE / self.process.scale)
        return schedules.geometric_noise(self.process, _LEAST_NOISE, most)

    def network(self, inner: Inner) -> Network:
        def network(state: Tensor, alpha: Tensor) -> Tensor:
            deviation = 2 * self.process.noise_variance(state.new_tensor(0.5), alpha).sqrt()
            guess = (inner(2 * self.process.to_data(state, alpha) - 1, deviation) + 1) / 2
            return self.process.output_for(guess, state.new_tensor(_SOFTNESS), state, alpha)

        return network


class WideRangeDiffusion(PretrainedDiffusion):
    """In the paper's range, where the noise is far from Gaussian and KLUB differs from the ELBO.

    Its noisiest state still shows much, so chains start from a normal fitted to the images.
    """

    @classmethod
    def of(cls, method: Method, statistics: Statistics, choices: Choices) -> Self:
        return cls(choices.process(method, BetaProcess()), statistics, choices=choices)

    @property
    def usual_schedule(self) -> schedules.Schedule:
        return schedules.geometric_noise(self.process, _LEAST_NOISE, MOST_USEFUL_NOISE)

    def start(self, count: int, rng: torch.Generator) -> Tensor:
        return self.statistics.rough_examples(count, rng)
