"""Running the shadow finder: a small network of ours on DINOv2's features."""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn.functional import layer_norm

from blobsmith.arrays import Plane, Srgb
from blobsmith.models.devices import Residence, check_finite, is_quick_in_bfloat16, pick_device
from blobsmith.models.dinov2 import Dinov2
from blobsmith.models.inputs import imagenet_batch
from blobsmith.shadows.network import CELLS, DINO_LAYERS, TOKENS, ShadowNetwork

WEIGHTS = Path(__file__).with_name("finder.safetensors")
SIDE = 14 * TOKENS  # Of the picture, in pixels.


class Marks(NamedTuple):
    """The network's `Logits`, as probabilities."""

    shadow: Plane
    thing: Plane
    own: Plane
    halo: Plane


class Finder:
    side, cells = SIDE, CELLS  # Of the picture, and of the element and the marks.

    def __init__(self, dinov2: Path, device: str | None) -> None:
        self.device = pick_device(device)
        self._dinov2 = Dinov2(dinov2, Residence(self.device))
        if is_quick_in_bfloat16(self.device):  # The network was trained on such features.
            self._dinov2.model.bfloat16()
        self._network = ShadowNetwork()
        self._network.load_state_dict(load_file(WEIGHTS))
        self._network.to(self.device).eval()

    @torch.inference_mode()
    def mark(self, picture: Srgb, element: Plane) -> Marks:
        colours = torch.from_numpy(stretched(picture, CELLS)).permute(2, 0, 1)[None] / 255
        covered = torch.from_numpy(element)[None, None]
        tokens = tokens_of(self._dinov2, picture).float()
        logits = self._network(colours.to(self.device), tokens, covered.to(self.device))
        check_finite("the shadow finder", *logits)
        return Marks(*(one[0, 0].sigmoid().cpu().numpy() for one in logits))


def tokens_of(dinov2: Dinov2, picture: Srgb) -> Tensor:
    """Early layers know texture, and late ones what things are."""
    with dinov2.residence.using(dinov2.model) as device:
        batch = imagenet_batch(picture, SIDE, SIDE).to(device)
        layers = dinov2.model(batch, output_hidden_states=True).hidden_states
    tokens = [layer_norm(layers[index][:, 1:], [dinov2.width]) for index in DINO_LAYERS]
    return torch.cat(tokens, dim=-1).unflatten(1, (TOKENS, TOKENS)).permute(0, 3, 1, 2)


def stretched(pixels: np.ndarray, side: int) -> np.ndarray:
    method = cv2.INTER_AREA if min(pixels.shape[:2]) > side else cv2.INTER_LINEAR
    return cv2.resize(pixels, (side, side), interpolation=method)
