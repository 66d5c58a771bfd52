"""The denoising loop, and the noise prediction that it calls."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

from diffusers import UniPCMultistepScheduler
from torch import Tensor

from blobsmith.engines.blobctrl.branches import BackgroundBranch, ForegroundBranch, right_half
from blobsmith.engines.blobctrl.conditioning import canvas
from blobsmith.engines.blobctrl.unet import Grid, Text

# From the noisy latent, its timestep and the step's index, to the noise under each prompt.
Predictor: TypeAlias = Callable[[Grid, Tensor, int], Grid]

_NOISE_SCHEDULE = (
    "num_train_timesteps",
    "beta_start",
    "beta_end",
    "beta_schedule",
    "trained_betas",
    "prediction_type",
)


def make_scheduler(base_config: Mapping[str, Any], steps: int) -> Any:
    """Only the noise schedule comes from the base: re-saved copies name another spacing."""
    scheduler: Any = UniPCMultistepScheduler(
        **{key: base_config[key] for key in _NOISE_SCHEDULE if key in base_config},
        solver_order=2,
        solver_type="bh2",
        lower_order_final=True,
        timestep_spacing="linspace",
        final_sigmas_type="zero",
    )
    scheduler.set_timesteps(steps)
    return scheduler


def denoise(
    predict: Predictor,
    scheduler: Any,
    noise: Grid,
    guidance: float,
    draft: Grid | None = None,
    skipped: int = 0,
) -> Iterator[Grid]:
    """Yield the latent after each step. With a `draft`, start from that after `skipped` steps."""
    scheduler.set_begin_index(skipped)
    timesteps = scheduler.timesteps[skipped:]
    latent = noise if draft is None else scheduler.add_noise(draft, noise, timesteps[:1])
    for index, timestep in enumerate(timesteps, skipped):
        predicted = predict(latent, timestep.to(latent.device), index).float()
        if len(predicted) > len(latent):
            negative, positive = predicted.chunk(2)
            predicted = negative + guidance * (positive - negative)
        latent = scheduler.step(predicted, timestep, latent).prev_sample
        yield latent


@dataclass(frozen=True, eq=False, kw_only=True)
class FusedPredictor:
    """Both branches. The foreground runs once for all prompts, and only while it has weight."""

    foreground: ForegroundBranch
    background: BackgroundBranch
    text: Text
    opacity: Grid
    background_latent: Grid
    foreground_latent: Grid | None = None
    features: Tensor | None = None
    weights: Sequence[float] = ()

    def __call__(self, latent: Grid, timestep: Tensor, index: int) -> Grid:
        dtype, residuals = self.foreground.conv_in.weight.dtype, []
        if self.foreground_latent is not None and (weight := self.weights[index]):
            front = canvas(self.foreground_latent, latent, self.opacity).to(dtype)
            control = self.foreground(front, timestep, self._kernel)
            residuals = [weight * residual for residual in control.residuals]
        back = canvas(self.background_latent, latent, 1 - self.opacity).to(dtype)
        return right_half(self.background(back, timestep, self.text.to(dtype), residuals))

    @cached_property
    def _kernel(self) -> Tensor | None:
        return None if self.features is None else self.foreground.fold(self.features)
