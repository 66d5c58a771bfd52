"""A pretrained Gaussian model of pixels as beta diffusion's generator.

KLUB's best generator is the posterior mean, and so is a Gaussian model's denoiser. A beta state
says about as much of its image as a Gaussian observation with the same variance would.
"""

from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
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
from blobsmith.errors import BlobsmithError, first_line
from blobsmith.files import read_json
from blobsmith.models.hub import load_pretrained, locate_any
from blobsmith.validation import Request

# In the paper's range, 0.6 to 0.99, even the noisiest state shows an image's broad shapes, so the
# flat start of every chain washes its sample out. In a narrow range, the noise can drown them.
PROCESS = BetaProcess(eta=1e7, scale=0.03)
_LEAST_NOISE, _MOST_NOISE = 0.015, 15.0  # In units of the data's range.
_MOST_IN_THE_UNIT_RANGE = 0.6  # Where ηα is about 2. Below, a state gets no less informative.
_SOFTNESS = 0.004  # Of the bounds, so that an estimate beyond them still has a gradient.
_FILES = "config.json", "diffusion_pytorch_model.safetensors", "scheduler_config.json"
# The hub has both: all in one folder, and a folder for each part.
_LAYOUTS = _FILES, (f"unet/{_FILES[0]}", f"unet/{_FILES[1]}", f"scheduler/{_FILES[2]}")


class PretrainedConfig(Request):
    """All that rebuilds the model's network."""

    unet: dict[str, Any]
    deviations: tuple[float, ...]  # Of the noise at each timestep, for data in [−1, 1].
    predicts: Literal["epsilon", "v_prediction", "sample"]

    @property
    def shape(self) -> tuple[int, int, Any]:
        height, width = np.broadcast_to(self.unet["sample_size"] or 32, 2).tolist()
        return height, width, self.unet["in_channels"]


def load_unet(name: str) -> tuple[PretrainedConfig, dict[str, Tensor]]:
    """A diffusers `UNet2DModel` with its scheduler, and its weights."""
    from diffusers import DDPMScheduler, UNet2DModel

    _, weights, scheduler_file = locate_any(name, _LAYOUTS)
    unet, schedule = load_pretrained(UNet2DModel, weights.parent), read_json(scheduler_file)
    if unet.config.in_channels not in (1, 3) or unet.config.out_channels != unet.config.in_channels:
        raise BlobsmithError(f"{name} does not denoise grey or RGB pixels")
    if unet.class_embedding or unet.config.time_embedding_type != "positional":
        raise BlobsmithError(f"{name} is not an unconditional model with DDPM's timesteps")
    try:
        scheduler = DDPMScheduler.from_config(schedule)
        kept = scheduler.alphas_cumprod.double().clamp_min(1e-8)
        config = PretrainedConfig(
            unet={key: value for key, value in unet.config.items() if not key.startswith("_")},
            deviations=((1 - kept) / kept).sqrt().tolist(),
            predicts=scheduler.config.prediction_type,
        )
    except (NotImplementedError, TypeError, ValueError) as error:
        raise BlobsmithError(f"cannot use {scheduler_file}: {first_line(error)}") from error
    return config, unet.state_dict()


class PretrainedNetwork(nn.Module):
    """From data in [−1, 1] with noise of some deviation, to an estimate of that data."""

    def __init__(self, config: PretrainedConfig, classes: int) -> None:
        from diffusers import UNet2DModel

        super().__init__()
        self.config = config
        self.unet = UNet2DModel.from_config(config.unet | {"class_embed_type": "identity"})
        embedding = self.unet.time_embedding.linear_2.out_features
        self.conditions = nn.Linear(LABELS + classes, embedding, bias=False)
        nn.init.zeros_(self.conditions.weight)

    def forward(self, noisy: Tensor, deviation: Tensor, conditions: Tensor) -> Tensor:
        known = np.log(self.config.deviations)
        time = np.interp(deviation.flatten().log().cpu(), known, np.arange(len(known)))
        kept = (1 + deviation.square()).rsqrt()
        seen = (kept * noisy).contiguous(memory_format=torch.channels_last)
        output = self.unet(seen, noisy.new_tensor(time), self.conditions(conditions)).sample
        output = output.to(noisy.dtype)
        if self.config.predicts == "v_prediction":
            return kept * (seen - deviation * output)
        return noisy - deviation * output if self.config.predicts == "epsilon" else output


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
