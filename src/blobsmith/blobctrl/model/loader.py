"""The model that the settings name, of whichever preset."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Protocol

import torch

from blobsmith.arrays import Planes, Srgb
from blobsmith.blobctrl.model.checkpoint import Checkpoint
from blobsmith.blobctrl.model.compact.model import CompactModel
from blobsmith.blobctrl.model.conditioning import Conditioning
from blobsmith.blobctrl.model.description import Description
from blobsmith.blobctrl.model.latent import Model
from blobsmith.edits.blobctrl import BlobCtrl
from blobsmith.errors import BlobsmithError
from blobsmith.geometry import Box
from blobsmith.models.devices import Residence, pick_device, pick_dtype, pick_float64_device
from blobsmith.notes import note
from blobsmith.progress import Progress


class Painter(Protocol):
    side: int
    elements: int  # The most in one pass.
    covers: bool  # It draws only inside the blobs, so they must hold all of an element.

    def round_trip(self, picture: Srgb) -> Planes:
        """What the model would return if it changed nothing."""

    def paint(
        self,
        conditioning: Conditioning,
        settings: BlobCtrl,
        seed: int,
        progress: Progress,
        draft: Srgb | None = None,
    ) -> Planes: ...

    def imagine(self, frame: Box, settings: BlobCtrl, seed: int, progress: Progress) -> Planes:
        """A picture from the prompt alone."""


def load_model(settings: BlobCtrl) -> Painter:
    device = pick_device(settings.device)
    folder = Path(settings.model).expanduser() if settings.model else None
    if folder and Description.read(folder).preset == "compact":
        if settings.base_model:
            raise BlobsmithError(f"{folder} is a compact model, which has no base")
        return CompactModel.load(folder, pick_float64_device(settings.device), settings.ignore_keys)
    if settings.device is None and not (torch.backends.cuda.is_built() or device.type != "cpu"):
        note("this PyTorch is built for the CPU alone, where the model is very slow", "model")
    checkpoint = Checkpoint.find(settings.model, settings.base_model)
    checkpoint = replace(checkpoint, ignore_keys=settings.ignore_keys)
    residence = Residence(device, offload=settings.offload)
    return _load(checkpoint, residence, pick_dtype(settings.precision, device), settings.compile)


@lru_cache(maxsize=1)  # So that new photos and new controls don't load it again.
def _load(checkpoint: Checkpoint, residence: Residence, dtype: torch.dtype, compile: bool) -> Model:
    model = Model(checkpoint, checkpoint.load_branches(dtype), residence)
    if compile:
        model.compile()
    return model
