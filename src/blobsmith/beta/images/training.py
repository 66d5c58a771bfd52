"""Training a model of images."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from blobsmith.arrays import digest
from blobsmith.beta.images import augmentation
from blobsmith.beta.images.model import ImageDescription, ImageModel
from blobsmith.beta.images.network import Architecture
from blobsmith.beta.images.pixels import MAX_SIDE, Images, to_tensor
from blobsmith.beta.images.presets import FINE_TUNING, PRESETS
from blobsmith.beta.statistics import Statistics
from blobsmith.beta.training import Examples, TrainingSettings, fit_backbone
from blobsmith.diffusion.preconditioning import Inner
from blobsmith.errors import BlobsmithError
from blobsmith.models.pixel_unet import PixelUnet, load_unet
from blobsmith.progress import Progress
from blobsmith.training.loop import seeded
from blobsmith.validation import ModelName, one_line_errors

_MAX_CLASSES = 1000
_UNLABELLED_SHARE = 0.15  # Teaches the model "any class", which guidance steers away from.
_VALUES_FOR_STATISTICS = 2**26


class ImageSettings(TrainingSettings):
    preset: Literal["small", "paper"] = "small"
    size: int | None = Field(default=None, ge=1, le=MAX_SIDE)
    augment: float | None = Field(default=None, ge=0, le=1)
    start_from: ModelName | None = None


def pretrained_model(
    name: str, asked: ImageSettings, images: Images | None = None, classes: tuple[str, ...] = ()
) -> ImageModel:
    """For `images`, or for those that it was trained on."""
    config, weights = load_unet(name)
    images = np.full((1, *config.shape), 128, np.uint8) if images is None else images
    multiple = config.side_multiple
    if images.shape[3] != config.shape[2] or any(side % multiple for side in images.shape[1:3]):
        raise BlobsmithError(
            f"{name} takes {config.shape[2]} channels, and sides that are multiples of {multiple};"
            f" these images are {images.shape[1:]}"
        )
    with one_line_errors():
        description = _described(asked, images, classes, None, config)
    model = ImageModel(description, _statistics(images))
    model.backbone.get_submodule("unet").load_state_dict(weights)
    model.backbone.eval()
    return model


def fit_images(
    images: Images,
    labels: np.ndarray | None,
    asked: ImageSettings,
    network: nn.Module | None,
    folder: Path,
    progress: Progress,
) -> ImageModel:
    if max(images.shape[1:3]) > MAX_SIDE:
        raise BlobsmithError(
            f"a side may have {MAX_SIDE} pixels, got {images.shape[1:3]}; use --size"
        )
    preset = PRESETS[asked.preset]
    usual_augment = 0 if asked.start_from else preset.augment
    augment = usual_augment if asked.augment is None else asked.augment
    names, classes = _classes(labels, len(images))
    if asked.start_from:
        if network is not None:
            raise BlobsmithError("a model to start from brings its own network")
        model, hyperparameters = (
            pretrained_model(asked.start_from, asked, images, names),
            FINE_TUNING,
        )
    else:
        architecture, hyperparameters = (
            preset.architecture if network is None else None,
            preset.hyperparameters,
        )
        description = _described(asked, images, names, architecture)
        with seeded(asked.seed):
            model = ImageModel(description, _statistics(images), network)

    def batches(
        backbone: Callable[..., Tensor], indices: Tensor, rng: torch.Generator
    ) -> tuple[Tensor, Inner]:
        data = to_tensor(images[indices.numpy()]).to(rng.device)
        changes = data.new_zeros(len(data), augmentation.LABELS)
        if augment:
            changes = augmentation.draw_labels(len(data), augment, rng)
            data = augmentation.transform(data, changes)
        told = torch.rand(len(data), generator=rng, device=rng.device) >= _UNLABELLED_SHARE
        conditions = model.conditions(classes[indices].to(rng.device) * told, changes)
        return data, lambda *inputs: backbone(*inputs, conditions)

    run = digest(images, classes.numpy(), model.description.model_dump_json(), augment)
    examples = Examples(count=len(images), batches=batches, digest=run)
    fit_backbone(
        model.backbone, model.diffusion, examples, hyperparameters, asked, folder, progress
    )
    return model


def _described(
    asked: ImageSettings,
    images: Images,
    classes: tuple[str, ...],
    architecture: Architecture | None,
    config: PixelUnet | None = None,
) -> ImageDescription:
    return ImageDescription(
        method=asked.method,
        preset=asked.preset,
        architecture=architecture,
        shape=images.shape[1:],
        classes=classes,
        choices=asked.choices,
        lender=config,
    )


def _statistics(images: Images) -> Statistics:
    return Statistics.of(to_tensor(images[:: -(-images.size // _VALUES_FOR_STATISTICS)]))


def _classes(labels: np.ndarray | None, count: int) -> tuple[tuple[str, ...], Tensor]:
    """The classes' names, and each image's index among them, from 1."""
    if labels is None:
        return (), torch.zeros(count, dtype=torch.long)
    if labels.shape not in ((count,), (count, 1)) or labels.dtype.kind not in "iuU":
        raise BlobsmithError(
            f"expected {count} labels, as integers or text; got {labels.dtype} of {labels.shape}"
        )
    names, indices = np.unique(labels.ravel(), return_inverse=True)
    if len(names) > _MAX_CLASSES:
        raise BlobsmithError(f"{len(names):,} classes are above the limit of {_MAX_CLASSES:,}")
    return tuple(map(str, names)), torch.from_numpy(indices) + 1
