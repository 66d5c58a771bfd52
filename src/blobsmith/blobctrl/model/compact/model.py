"""A loaded compact model: from conditioning pictures to a picture."""

from pathlib import Path
from typing import Self

import torch
from torch import Tensor

from blobsmith.arrays import Planes, Srgb, to_unit
from blobsmith.blobctrl.model.compact.diffusion import PIXEL_MEAN, PixelDiffusion
from blobsmith.blobctrl.model.compact.network import CompactNetwork, Controls, Pictures
from blobsmith.blobctrl.model.conditioning import Conditioning
from blobsmith.blobctrl.model.description import Description
from blobsmith.blobctrl.model.weights import load_exactly, read_tensors, write_tensors
from blobsmith.diffusion import schedules
from blobsmith.diffusion.sampling import sample
from blobsmith.edits.blobctrl import BlobCtrl
from blobsmith.errors import BlobsmithError
from blobsmith.geometry import Box
from blobsmith.models.devices import check_finite
from blobsmith.notes import note
from blobsmith.progress import Progress

WEIGHTS = "model.safetensors"
USUAL_SIDE = 32


class CompactModel:
    covers = True  # It draws only inside the blobs, so they must hold all of an element.

    def __init__(self, description: Description, network: CompactNetwork) -> None:
        self.description, self.network = description, network
        self.diffusion = PixelDiffusion.of(description)
        self.side, self.elements = description.side or USUAL_SIDE, description.elements

    @classmethod
    def load(cls, folder: Path, device: torch.device, ignore_keys: bool = False) -> Self:
        description = Description.read(folder)
        with torch.device("meta"):
            network = CompactNetwork(description.stacked)
        load_exactly(network, read_tensors(folder / WEIGHTS)[0], folder / WEIGHTS, ignore_keys)
        return cls(description, network.to(device, torch.float32).eval())

    def save(self, folder: Path) -> None:
        """In half precision."""
        halved = {name: tensor.half() for name, tensor in self.network.state_dict().items()}
        write_tensors(folder / WEIGHTS, halved)
        self.description.write(folder)

    @property
    def device(self) -> torch.device:
        return next(self.network.parameters()).device

    def round_trip(self, picture: Srgb) -> Planes:
        return to_unit(picture)

    @torch.inference_mode()
    def paint(
        self,
        conditioning: Conditioning,
        settings: BlobCtrl,
        seed: int,
        progress: Progress,
        draft: Srgb | None = None,
    ) -> Planes:
        if settings.prompt or settings.negative_prompt:
            note("a compact model reads no prompt", "model")
        pictures = Pictures.of([conditioning], self.device, self.description.stacked)
        skipped = 0 if draft is None else settings.skipped_steps
        weights = enumerate(settings.control_weights[skipped:], skipped)

        def denoiser(state: Tensor, alpha: Tensor) -> Tensor:
            step, weight = next(weights)
            progress("Denoising", step / settings.steps)
            strength = weight if conditioning.references else 0
            controls = Controls(strength, not settings.drop_latent, not settings.drop_features)
            estimates = self.diffusion.estimates(self.network, state, alpha, pictures, controls)
            check_finite("the compact model", estimates)
            return estimates[0].clamp(0, 1)

        start = torch.full_like(pictures.background, PIXEL_MEAN)
        if draft is not None:
            start[0] = torch.from_numpy(to_unit(draft)).permute(2, 0, 1)
        levels = schedules.time_grid(self.diffusion.schedule, settings.steps)[skipped:]
        rng = torch.Generator(self.device).manual_seed(seed)
        drawn = sample(self.diffusion.process, denoiser, start, levels, rng)
        return drawn.estimate[0].permute(1, 2, 0).contiguous().cpu().numpy()

    def imagine(self, frame: Box, settings: BlobCtrl, seed: int, progress: Progress) -> Planes:
        raise BlobsmithError("a compact model reads no prompt, so it cannot draw a background")
