"""The denoising loop, and the noise prediction that it calls."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from diffusers import UniPCMultistepScheduler
from torch import Tensor

from blobsmith.blobctrl.model.fusion import Branches, Cues
from blobsmith.blobctrl.model.unet import Grid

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


@dataclass(frozen=True, eq=False)
class FusedPredictor:
    branches: Branches
    cues: Cues
    weights: Sequence[float]  # The foreground's, at each step.

    def __call__(self, latent: Grid, timestep: Tensor, index: int) -> Grid:
        return self.branches(latent, timestep, self.cues, self.weights[index])[0]
