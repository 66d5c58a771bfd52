"""Whether the element is on its target, and whether anything like it is left at its source."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

import numpy as np
import torch
from jaxtyping import Float
from PIL import Image
from torch import Tensor

from blobsmith.arrays import Mask, Srgb, digest
from blobsmith.bench.cases import VACATING, Task
from blobsmith.bench.metrics.card import Card, Scores
from blobsmith.errors import blaming
from blobsmith.geometry import Box
from blobsmith.models.pins import DINOV2

Describer: TypeAlias = Callable[[Srgb], Float[Tensor, "width"]]

CLIP_WEIGHTS = "open_clip_model.safetensors"
_CLIP_LAYERS = "vit_base_patch32_clip_quickgelu_224.openai"  # With its own activation.
_GREY = 128
_PADDING = 256 / 224  # What DINOv2's centre crop takes off again.
_AGAINST = (
    "Cosine × 100 between the element alone on grey and its bounding box in the result: on the "
    "target for identity, at the source for leftover."
)
_SQUARE = "Both are centred in a grey square 8/7 their size"

DINO = Card(
    name="dino",
    model=DINOV2,
    against=_AGAINST,
    preprocessing=f"{_SQUARE}; bicubic to 256, the middle 224, ImageNet's statistics; class token.",
)
CLIP = Card(
    name="clip",
    model="timm/vit_base_patch32_clip_224.openai",  # OpenAI's own upload has no safetensors.
    against=_AGAINST,
    preprocessing=f"{_SQUARE}; bicubic to 224, CLIP's statistics; projected image embedding.",
)


class Identity:
    """The result is never cut to the element's outline, which alone would look like the element."""

    def __init__(self, name: str, describe: Describer) -> None:
        self._name, self._describe = name, describe
        self._described: dict[str, Tensor] = {}  # All methods share each reference.

    def __call__(self, task: Task, result: Srgb) -> Scores:
        grey, scores = np.full_like(result, _GREY), {}
        if task.expected:
            scores[self._name] = self._likeness(task.expected.on(grey), result, task.expected.mask)
        if task.op in VACATING:
            old = np.where(task.mask[..., None], task.photo, grey)
            scores[f"{self._name}_leftover"] = self._likeness(old, result, task.mask)
        return scores

    def _likeness(self, reference: Srgb, result: Srgb, where: Mask) -> float:
        box = Box.around(where)
        first, second = (self._features(_squared(one[box.slices])) for one in (reference, result))
        return 100 * torch.cosine_similarity(first, second, dim=0).item()

    @torch.inference_mode()
    def _features(self, square: Srgb) -> Tensor:
        if (key := digest(square)) not in self._described:
            self._described[key] = self._describe(square).cpu().clone()
        return self._described[key]


def clip_describer(folder: Path, device: torch.device) -> Describer:
    """The image tower of OpenAI's ViT-B/32, whose head is the projection."""
    from timm import create_model
    from timm.data.config import resolve_model_data_config
    from timm.data.transforms_factory import create_transform

    with blaming(f"cannot load the model in {folder}"):
        file = {"file": str(folder / CLIP_WEIGHTS)}
        model = create_model(_CLIP_LAYERS, pretrained=True, pretrained_cfg_overlay=file)
    model = model.eval().to(device)
    prepare = create_transform(**resolve_model_data_config(model) | {"crop_pct": 1.0})
    return lambda square: model(prepare(Image.fromarray(square))[None].to(device))[0]


def _squared(crop: Srgb) -> Srgb:
    side = math.ceil(max(crop.shape[:2]) * _PADDING)
    margins = [((side - size) // 2, (side - size + 1) // 2) for size in crop.shape[:2]]
    return np.pad(crop, [*margins, (0, 0)], constant_values=_GREY)
