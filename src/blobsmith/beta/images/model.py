"""A trained model of images."""

from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from blobsmith.beta.choices import Choices, Method
from blobsmith.beta.diffusion import Diffusion, FewStepDiffusion, PaperDiffusion
from blobsmith.beta.images import augmentation
from blobsmith.beta.images.network import Architecture, ImageNetwork
from blobsmith.beta.images.pixels import (
    MAX_SIDE,
    MAX_VALUES,
    Images,
    as_images,
    to_images,
    to_tensor,
)
from blobsmith.beta.images.pretrained import (
    PretrainedDiffusion,
    PretrainedNetwork,
    WideRangeDiffusion,
)
from blobsmith.beta.model import OWN_NETWORK, SCORED_STEPS, Model, Sampling
from blobsmith.beta.statistics import Statistics
from blobsmith.diffusion.given import Given
from blobsmith.diffusion.preconditioning import Inner
from blobsmith.diffusion.process import Network, guided
from blobsmith.errors import BlobsmithError
from blobsmith.models.devices import is_quick_in_bfloat16
from blobsmith.models.pixel_unet import PixelUnet
from blobsmith.progress import Progress, no_progress
from blobsmith.validation import Request, added

_LEAST_NOISE = 0.008  # Two levels of 255.
_PIXELS_AT_ONCE = 2**16

Label = str | int
Side = Annotated[int, Field(ge=1, le=MAX_SIDE)]


class ImageDescription(Request):
    kind: Literal["images"] = "images"
    method: Method
    preset: Literal["small", "paper"]
    architecture: Architecture | None  # None for a pretrained network, or the user's own.
    shape: tuple[Side, Side, Literal[1, 2, 3, 4]]  # Height, width, channels.
    classes: tuple[str, ...]
    choices: Choices = added(Choices())
    lender: PixelUnet | None = added(None)  # As model files name it.


class ImageModel(Model[ImageDescription]):
    """Images go in and come out as uint8 arrays: count × height × width × channels."""

    @property
    def classes(self) -> tuple[str, ...]:
        return self.description.classes

    def sample(
        self,
        count: int,
        *,
        label: Label | Sequence[Label] | None = None,
        guidance: float = 1,
        steps: int | None = None,
        seed: int | None = None,
        progress: Progress | None = None,
    ) -> Images:
        """Of any class, of one, or of one each. Guidance above 1 makes a class more marked."""
        sampling = self._sampling(count, steps, seed, guidance)
        return self._images(sampling, label, None, progress or no_progress)

    def inpaint(
        self,
        images: np.ndarray,
        hole: np.ndarray,
        *,
        label: Label | Sequence[Label] | None = None,
        guidance: float = 1,
        steps: int | None = None,
        seed: int = 0,
        progress: Progress | None = None,
    ) -> Images:
        """Redraw where `hole` is true. It is one mask for all the images, or one for each."""
        images, hole = self._of_its_shape(images), np.asarray(hole, bool)
        if hole.shape not in (images.shape[:3], images.shape[1:3]):
            raise BlobsmithError(f"the hole is {hole.shape}, but the images are {images.shape[:3]}")
        sampling = self._sampling(len(images), steps, seed, guidance)
        known = torch.from_numpy(~np.broadcast_to(hole, images.shape[:3]))[:, None]
        given = Given(to_tensor(images), known)
        return self._images(sampling, label, given, progress or no_progress)

    def score_samples(
        self,
        images: np.ndarray,
        *,
        label: Label | Sequence[Label] | None = None,
        steps: int = SCORED_STEPS,
        seed: int = 0,
        progress: Progress | None = None,
    ) -> np.ndarray:
        """A lower bound on the logarithm of each image's probability, in nats."""
        images = self._of_its_shape(images)
        sampling, classes = (
            self._sampling(len(images), steps, seed),
            self._class_indices(label, len(images)),
        )
        batch = max(_PIXELS_AT_ONCE // images[0, ..., 0].size, 1)
        how = sampling, batch, progress or no_progress
        return self._score(lambda rows: self.network(classes[rows]), to_tensor(images), *how, 256)

    def _of_its_shape(self, images: np.ndarray) -> Images:
        images = as_images(np.asarray(images))
        if images.shape[1:] != self.description.shape:
            raise BlobsmithError(
                f"the model's images are {self.description.shape}, but these are {images.shape[1:]}"
            )
        return images

    def _images(
        self,
        sampling: Sampling,
        label: Label | Sequence[Label] | None,
        given: Given | None,
        progress: Progress,
    ) -> Images:
        height, width, channels = self.description.shape
        if sampling.count > (most := MAX_VALUES // (height * width * channels)):
            raise BlobsmithError(f"this model draws at most {most:,} images at a time")
        if label is None and sampling.guidance != 1:
            raise BlobsmithError("guidance needs a label to steer towards")
        classes = self._class_indices(label, sampling.count)

        def network_for(rows: slice) -> Network:
            network = self.network(classes[rows])
            if sampling.guidance == 1:
                return network
            return guided(network, self.network(0 * classes[rows]), sampling.guidance)

        pixels = _PIXELS_AT_ONCE // 8 if given else _PIXELS_AT_ONCE  # Gradients need room.
        batch = max(pixels // (height * width), 1)
        return to_images(self._draw(network_for, sampling, batch, given, progress))

    def _class_indices(self, label: Label | Sequence[Label] | None, count: int) -> Tensor:
        """From 1. Class 0 is "any"."""
        if label is None:
            return torch.zeros(count, dtype=torch.long)
        names = np.asarray(label).astype(str).ravel().tolist()
        if len(names) not in (1, count):
            raise BlobsmithError(f"give one label, or one for each of the {count} images")
        index = {name: number for number, name in enumerate(self.classes, 1)}
        if unknown := sorted(set(names) - index.keys()):
            known = f"choose from {', '.join(index)}" if index else "it was fitted without labels"
            raise BlobsmithError(f"the model has no class {unknown[0]!r}; {known}")
        return torch.tensor([index[name] for name in names]).expand(count)

    def conditions(self, classes: Tensor, augmentations: Tensor) -> Tensor:
        one_hot = nn.functional.one_hot(classes, 1 + len(self.classes))[:, 1:]
        return torch.cat([augmentations, one_hot.to(augmentations)], dim=1)

    def network(self, classes: Tensor) -> Network:
        return self.diffusion.network(self.inner(classes))

    def inner(self, classes: Tensor) -> Inner:
        untouched = torch.zeros(len(classes), augmentation.LABELS, device=self.device)
        conditions = self.conditions(classes, untouched)
        is_quick = bool(self.description.lender) and is_quick_in_bfloat16(self.device)

        def inner(images: Tensor, level: Tensor) -> Tensor:
            with torch.autocast("cpu", torch.bfloat16, enabled=is_quick):
                return self.backbone(images, level, conditions)

        return inner

    def _build_backbone(self) -> nn.Module:
        about, views = self.description, self.diffusion.views
        if about.lender:
            return PretrainedNetwork(about.lender, len(self.classes))
        if about.architecture is None:
            raise BlobsmithError(OWN_NETWORK)
        return ImageNetwork(about.architecture, about.shape[2], views, len(self.classes))

    def _build_diffusion(self, statistics: Statistics) -> Diffusion:
        about = self.description
        if about.lender:
            kind = WideRangeDiffusion if about.preset == "paper" else PretrainedDiffusion
            return kind.of(about.method, statistics, about.choices)
        if about.preset == "paper":
            return PaperDiffusion.of(about.method, statistics, about.choices)
        return FewStepDiffusion.of(about.method, statistics, _LEAST_NOISE, about.choices)
