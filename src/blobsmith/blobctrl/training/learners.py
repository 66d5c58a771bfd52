"""The model that a run starts with, under each preset."""

from pathlib import Path

import torch

from blobsmith.blobctrl.model.checkpoint import BASE, FEATURES, Checkpoint, full_name
from blobsmith.blobctrl.model.description import Description
from blobsmith.blobctrl.model.pixels.model import PixelModel
from blobsmith.blobctrl.model.pixels.photo import PhotoNetwork, check_base
from blobsmith.blobctrl.training.objective import Learner
from blobsmith.blobctrl.training.pixels import PixelLearner
from blobsmith.blobctrl.training.settings import Training
from blobsmith.errors import BlobsmithError
from blobsmith.models.pins import DDPM, DINOV2
from blobsmith.models.pixel_unet import load_unet


def learner_for(
    description: Description, asked: Training, folder: Path, device: torch.device
) -> Learner:
    if asked.preset == "paper":
        return _on_stable_diffusion(description, asked, folder, device)
    if asked.start_from:
        return PixelLearner(_continued(description, Path(asked.start_from).expanduser(), device))
    if asked.preset == "photo":
        return PixelLearner(_on_pretrained_pixels(description, asked, device))
    return PixelLearner(PixelModel.described(description, device))


def _continued(description: Description, folder: Path, device: torch.device) -> PixelModel:
    model = PixelModel.load(folder, device)
    for name in ("preset", "process"):
        if (needed := getattr(model.description, name)) != getattr(description, name):
            raise BlobsmithError(f"{folder} needs --{name} {needed}")
    if base := model.description.base:
        check_base(str(folder), base, description.side or model.side)
    changed = description.model_dump(include={"side", "elements"})
    return PixelModel(model.description.model_copy(update=changed), model.network, model.dinov2)


def _on_pretrained_pixels(
    description: Description, asked: Training, device: torch.device
) -> PixelModel:
    base, weights = load_unet(name := asked.base_model or DDPM)
    check_base(name, base, asked.size)
    parts = {"base": base, "features_model": full_name(asked.features_model or DINOV2)}
    model = PixelModel.described(description.model_copy(update=parts), device)
    assert isinstance(model.network, PhotoNetwork)
    model.network.start_as(weights)
    return model


def _on_stable_diffusion(
    description: Description, asked: Training, folder: Path, device: torch.device
) -> Learner:
    from blobsmith.blobctrl.training.paper import PaperLearner  # peft takes seconds.

    if asked.start_from:
        start = Checkpoint.find(asked.start_from, asked.base_model, asked.features_model)
    else:
        base, features = asked.base_model or BASE, asked.features_model or FEATURES
        start = Checkpoint.on_base(folder, base, features)
    names = {"base_model": start.base_name, "features_model": start.features_name}
    named = description.model_copy(update=names)
    return PaperLearner(named, start, device, is_fresh=not asked.start_from)
