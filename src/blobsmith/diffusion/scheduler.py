"""Beta diffusion as a scheduler of diffusers, with the paper's choices for images."""

import zlib

import torch
from diffusers import ConfigMixin, SchedulerMixin
from diffusers.configuration_utils import register_to_config
from diffusers.schedulers.scheduling_utils import SchedulerOutput
from torch import Tensor

from blobsmith.diffusion import schedules
from blobsmith.diffusion.beta import BetaProcess
from blobsmith.diffusion.preconditioning import logit_moments, standardised

_PI = 0.95


class BetaScheduler(SchedulerMixin, ConfigMixin):  # type: ignore[misc]
    """Images lie in [−1, 1], and a noisy sample is the standardised state that a network takes.

    A beta state is no sum of an image and Gaussian noise. So `loss` takes the place of a squared
    error, and sampling has one more timestep at its start, which only draws the first state.
    """

    order, init_noise_sigma = 1, 1.0

    @register_to_config
    def __init__(
        self,
        num_train_timesteps: int = 1000,
        eta: float = 1e4,
        shift: float = 0.6,
        scale: float = 0.39,
        omega: float = 0.99,
        data_mean: float = 0.0,
    ) -> None:
        if shift <= 0:
            raise ValueError(f"a standardised state needs shift > 0, got {shift}")
        self.process = BetaProcess(eta=eta, shift=shift, scale=scale, omega=omega)
        self.set_timesteps(200)

    def set_timesteps(self, num_inference_steps: int, device: torch.device | None = None) -> None:
        """As `schedules.time_grid` spaces them."""
        times = torch.linspace(1, schedules.EARLIEST_TIME, num_inference_steps, dtype=torch.float64)
        last = self.config.num_train_timesteps - 1
        self.timesteps = torch.cat([times.new_tensor([last + 1]), times * last]).float().to(device)
        self._levels = schedules.time_grid(schedules.sigmoid, num_inference_steps)

    def scale_model_input(self, sample: Tensor, timestep: Tensor | None = None) -> Tensor:
        return sample

    def add_noise(self, original_samples: Tensor, noise: Tensor, timesteps: Tensor) -> Tensor:
        """The `noise` only seeds the draw."""
        seed = zlib.crc32(noise.detach().float().cpu().contiguous().numpy().data)
        rng = torch.Generator(original_samples.device).manual_seed(seed)
        alpha = schedules.sigmoid(self._time_of(timesteps, original_samples))
        state = self.process.corrupt((original_samples + 1) / 2, alpha, rng)
        return standardised(self.process, state, alpha)

    def loss(
        self, model_output: Tensor, sample: Tensor, original_samples: Tensor, timesteps: Tensor
    ) -> Tensor:
        """The KLUB, as a mean over all values."""
        time, estimate = self._time_of(timesteps, sample), (sample + model_output).sigmoid()
        alpha, next_alpha = schedules.sigmoid(time), schedules.sigmoid(_PI * time)
        return self.process.loss(estimate, (original_samples + 1) / 2, alpha, next_alpha).mean()

    def step(
        self,
        model_output: Tensor,
        timestep: Tensor | float,
        sample: Tensor,
        generator: torch.Generator | None = None,
        return_dict: bool = True,
    ) -> SchedulerOutput | tuple[Tensor]:
        """The last step gives the image."""
        if isinstance(generator, list):
            raise ValueError("a beta step takes one generator for the whole batch")
        if generator is None or generator.device.type != sample.device.type:
            seed = int(torch.randint(2**62, (), generator=generator))  # Or by torch.manual_seed.
            generator = torch.Generator(sample.device).manual_seed(seed)
        index = int((self.timesteps - timestep).abs().argmin())
        levels, estimate = self._levels.to(sample.device), (sample + model_output).sigmoid()
        if index == len(self.timesteps) - 1:
            following = 2 * estimate - 1
        elif index == 0:
            start = torch.full_like(sample, (self.config.data_mean + 1) / 2)
            following = self.process.corrupt(start, levels[0], generator)
            following = standardised(self.process, following, levels[0])
        else:
            alpha, next_alpha = levels[index - 1], levels[index]
            mean, deviation = logit_moments(self.process, alpha)
            state = sample * deviation.to(sample) + mean.to(sample)
            following = self.process.reverse_step(state, estimate, alpha, next_alpha, generator)
            following = standardised(self.process, following, next_alpha)
        return SchedulerOutput(following) if return_dict else (following,)

    def _time_of(self, timesteps: Tensor, like: Tensor) -> Tensor:
        time = timesteps.to(like.device, torch.float64) / (self.config.num_train_timesteps - 1)
        return time.clamp_min(schedules.EARLIEST_TIME).reshape(-1, *[1] * (like.ndim - 1))
