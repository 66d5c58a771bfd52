"""A loaded model on pixels: from conditioning pictures to a picture."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor

from blobsmith.arrays import Planes, Srgb, to_unit
from blobsmith.blobctrl.model.conditioning import Conditioning, stacked_features
from blobsmith.blobctrl.model.description import Description
from blobsmith.blobctrl.model.pixels.compact import CompactNetwork
from blobsmith.blobctrl.model.pixels.diffusion import PIXEL_MEAN, PixelDiffusion
from blobsmith.blobctrl.model.pixels.inputs import Controls, Pictures
from blobsmith.blobctrl.model.pixels.photo import PhotoNetwork
from blobsmith.blobctrl.model.weights import load_exactly, read_tensors, write_tensors
from blobsmith.diffusion import schedules
from blobsmith.diffusion.sampling import sample
from blobsmith.edits.blobctrl import PAPERS_HABITS, BlobCtrl
from blobsmith.errors import BlobsmithError
from blobsmith.geometry import Box
from blobsmith.models.devices import Residence, check_finite
from blobsmith.models.dinov2 import Dinov2
from blobsmith.models.hub import locate
from blobsmith.notes import note
from blobsmith.progress import Progress

WEIGHTS = "model.safetensors"
USUAL_SIDE = 32
# Without the element, the last steps would smudge its outline.
_COMPACT = PAPERS_HABITS | {"control_interval": (0, 1)}
_HABITS = {"compact": _COMPACT, "photo": _COMPACT | {"steps": 6}}  # More would clutter a hole.


class PixelModel:
    covers = True  # It draws only inside the blobs, so they must hold all of an element.

    def __init__(
        self,
        description: Description,
        network: CompactNetwork | PhotoNetwork,
        dinov2: Dinov2 | None = None,
    ) -> None:
        self.description, self.network, self.dinov2 = description, network, dinov2
        self.diffusion = PixelDiffusion.of(description)
        self.side, self.elements = description.side or USUAL_SIDE, description.elements

    @classmethod
    def described(
        cls, description: Description, device: torch.device, *, empty: bool = False
    ) -> Self:
        """With random weights, or if `empty` with no memory for them yet."""
        name, base = description.features_model, description.base
        dinov2 = Dinov2(locate(name), Residence(device)) if name else None
        with torch.device("meta" if empty else "cpu"):
            if base and dinov2:
                return cls(description, PhotoNetwork(base, dinov2.width), dinov2)
            return cls(description, CompactNetwork(description.stacked))

    @classmethod
    def load(cls, folder: Path, device: torch.device, ignore_keys: bool = False) -> Self:
        model, path = cls.described(Description.read(folder), device, empty=True), folder / WEIGHTS
        load_exactly(model.network, read_tensors(path)[0], path, ignore_keys)
        model.network.to(device, torch.float32).eval()
        return model

    def save(self, folder: Path) -> None:
        """In half precision."""
        halved = {name: tensor.half() for name, tensor in self.network.state_dict().items()}
        write_tensors(folder / WEIGHTS, halved)
        self.description.write(folder)

    @property
    def device(self) -> torch.device:
        return next(self.network.parameters()).device

    @torch.no_grad()
    def pictures(self, batch: Sequence[Conditioning]) -> Pictures:
        pictures = Pictures.of(batch, self.device, self.description, self.network.cell)
        if self.dinov2 is None:
            return pictures
        return pictures._replace(elements=stacked_features(batch, self.dinov2, pictures.shares))

    def round_trip(self, picture: Srgb) -> Planes:
        return to_unit(picture)

    @property
    def habits(self) -> dict[str, Any]:
        return _HABITS[self.description.preset]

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
            note(f"a {self.description.preset} model reads no prompt", "model")
        settings = settings.completed(self.habits)
        pictures = self.pictures([conditioning])
        skipped = 0 if draft is None else settings.skipped_steps
        weights = enumerate(settings.control_weights()[skipped:], skipped)

        def denoiser(state: Tensor, alpha: Tensor) -> Tensor:
            step, weight = next(weights)
            progress("Denoising", step / settings.steps)
            strength = weight if conditioning.references else 0
            controls = Controls(strength, not settings.drop_latent, not settings.drop_features)
            estimates = self.diffusion.estimates(self.network, state, alpha, pictures, controls)
            check_finite(f"the {self.description.preset} model", estimates)
            return estimates[0].clamp(0, 1)

        start = torch.full_like(pictures.background, PIXEL_MEAN)
        if draft is not None:
            start[0] = torch.from_numpy(to_unit(draft)).permute(2, 0, 1)
        levels = schedules.time_grid(self.diffusion.schedule, settings.steps)[skipped:]
        rng = torch.Generator(self.device).manual_seed(seed)
        drawn = sample(self.diffusion.process, denoiser, start, levels, rng)
        return drawn.estimate[0].permute(1, 2, 0).contiguous().cpu().numpy()

    def imagine(self, frame: Box, settings: BlobCtrl, seed: int, progress: Progress) -> Planes:
        raise BlobsmithError("a model on pixels reads no prompt, so it cannot draw a background")
