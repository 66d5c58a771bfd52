"""A pretrained Gaussian diffusion model of pixels, in diffusers' format."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor

from blobsmith.errors import BlobsmithError, first_line
from blobsmith.files import read_json
from blobsmith.models.hub import load_pretrained, locate_any
from blobsmith.validation import Request

_FILES = "config.json", "diffusion_pytorch_model.safetensors", "scheduler_config.json"
# The hub has both: all in one folder, and a folder for each part.
_LAYOUTS = _FILES, (f"unet/{_FILES[0]}", f"unet/{_FILES[1]}", f"scheduler/{_FILES[2]}")


class PixelUnet(Request):
    """All that rebuilds the model's network."""

    unet: dict[str, Any]
    deviations: tuple[float, ...]  # Of the noise at each timestep, for data in [−1, 1].
    predicts: Literal["epsilon", "v_prediction", "sample"]

    @property
    def shape(self) -> tuple[int, int, Any]:
        height, width = np.broadcast_to(self.unet["sample_size"] or 32, 2).tolist()
        return height, width, self.unet["in_channels"]

    @property
    def side_multiple(self) -> int:
        return 2 ** (len(self.unet["block_out_channels"]) - 1)

    def denoised(
        self, unet: Callable[[Tensor, Tensor], Tensor], noisy: Tensor, deviation: Tensor
    ) -> Tensor:
        """From data in [−1, 1] with noise of some deviation, to an estimate of that data."""
        known = np.log(self.deviations)
        time = np.interp(deviation.flatten().log().cpu(), known, np.arange(len(known)))
        kept = (1 + deviation.square()).rsqrt()
        seen = (kept * noisy).contiguous(memory_format=torch.channels_last)
        output = unet(seen, noisy.new_tensor(time)).to(noisy.dtype)
        if self.predicts == "v_prediction":
            return kept * (seen - deviation * output)
        return noisy - deviation * output if self.predicts == "epsilon" else output


def load_unet(name: str) -> tuple[PixelUnet, dict[str, Tensor]]:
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
        config = PixelUnet(
            unet={key: value for key, value in unet.config.items() if not key.startswith("_")},
            deviations=((1 - kept) / kept).sqrt().tolist(),
            predicts=scheduler.config.prediction_type,
        )
    except (NotImplementedError, TypeError, ValueError) as error:
        raise BlobsmithError(f"cannot use {scheduler_file}: {first_line(error)}") from error
    return config, unet.state_dict()
