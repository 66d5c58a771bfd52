"""DINOv2's summary of a picture."""

from pathlib import Path

import numpy as np
import torch
from jaxtyping import Float
from PIL import Image
from torch import Tensor
from transformers import Dinov2Model

from blobsmith.arrays import Srgb
from blobsmith.models.dense import make_dense
from blobsmith.models.devices import Residence
from blobsmith.models.hub import load_pretrained
from blobsmith.models.inputs import imagenet_batch

_RESIZED, _MARGIN = 256, 16  # Leaves the middle 224 pixels.


class Dinov2:
    def __init__(self, folder: Path, residence: Residence) -> None:
        self.model, self.residence = load_pretrained(Dinov2Model, folder), residence
        make_dense(self.model)
        self.width: int = self.model.config.hidden_size

    def describe(self, square: Srgb) -> Float[Tensor, "width"]:
        """The class token after the last norm. Other bicubics than Pillow's change it slightly."""
        batch = imagenet_batch(square, _RESIZED, _RESIZED, Image.Resampling.BICUBIC)
        middle = batch[..., _MARGIN:-_MARGIN, _MARGIN:-_MARGIN]
        with self.residence.using(self.model) as device:
            return self.model(torch.tensor(middle, device=device)).pooler_output[0]

    @torch.inference_mode()
    def tokens(self, picture: Srgb, side: int = 224) -> Float[np.ndarray, "rows columns width"]:
        """The patch tokens after the last norm, of the whole picture stretched to a square."""
        batch = imagenet_batch(picture, side, side, Image.Resampling.BICUBIC)
        with self.residence.using(self.model) as device:
            patches = self.model(torch.tensor(batch, device=device)).last_hidden_state[0, 1:]
        return patches.unflatten(0, (side // self.model.config.patch_size, -1)).cpu().numpy()
