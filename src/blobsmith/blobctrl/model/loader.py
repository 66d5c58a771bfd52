"""The model that the settings name, of whichever preset."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TypeAlias

import torch

from blobsmith.blobctrl.model.checkpoint import Checkpoint
from blobsmith.blobctrl.model.description import Description
from blobsmith.blobctrl.model.latent import Model
from blobsmith.blobctrl.model.pixels.model import PixelModel
from blobsmith.edits.blobctrl import BlobCtrl
from blobsmith.errors import BlobsmithError
from blobsmith.models.devices import (
    Residence,
    is_quick_in_bfloat16,
    pick_device,
    pick_dtype,
    pick_float64_device,
)
from blobsmith.notes import note

Painter: TypeAlias = Model | PixelModel


def load_model(settings: BlobCtrl) -> Painter:
    device = pick_device(settings.device)
    folder = Path(settings.model).expanduser() if settings.model else None
    if folder and (preset := Description.read(folder).preset) != "paper":
        if settings.base_model:
            raise BlobsmithError(f"{folder} is a {preset} model, which has no base to change")
        return _on_pixels(folder, settings)
    if settings.device is None and not (torch.backends.cuda.is_built() or device.type != "cpu"):
        note("this PyTorch is built for the CPU alone, where the model is very slow", "model")
    checkpoint = Checkpoint.find(settings.model, settings.base_model)
    checkpoint = replace(checkpoint, ignore_keys=settings.ignore_keys)
    residence = Residence(device, offload=settings.offload)
    return _load(checkpoint, residence, pick_dtype(settings.precision, device), settings.compile)


def _on_pixels(folder: Path, settings: BlobCtrl) -> PixelModel:
    model = PixelModel.load(folder, pick_float64_device(settings.device), settings.ignore_keys)
    if settings.precision != "auto":
        model.network.branches.to(pick_dtype(settings.precision, model.device))
    elif model.description.preset == "photo" and is_quick_in_bfloat16(model.device):
        model.network.branches.bfloat16().to(memory_format=torch.channels_last)
    return model


@lru_cache(maxsize=1)  # So that new photos and new controls don't load it again.
def _load(checkpoint: Checkpoint, residence: Residence, dtype: torch.dtype, compile: bool) -> Model:
    model = Model(checkpoint, checkpoint.load_branches(dtype), residence)
    if compile:
        model.compile()
    return model
