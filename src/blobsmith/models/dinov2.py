"""DINOv2's summary of a picture."""

from pathlib import Path

from jaxtyping import Float
from PIL import Image
from torch import Tensor
from transformers import Dinov2Model

from blobsmith.arrays import Srgb
from blobsmith.models.devices import Residence
from blobsmith.models.hub import load_pretrained
from blobsmith.models.inputs import imagenet_batch

_RESIZED, _MARGIN = 256, 16  # Leaves the middle 224 pixels.


class Dinov2:
    def __init__(self, folder: Path, residence: Residence) -> None:
        self.model, self.residence = load_pretrained(Dinov2Model, folder), residence
        self.width: int = self.model.config.hidden_size

    def describe(self, square: Srgb) -> Float[Tensor, "width"]:
        """The class token after the last norm. Other bicubics than Pillow's change it slightly."""
        batch = imagenet_batch(square, _RESIZED, _RESIZED, Image.Resampling.BICUBIC)
        middle = batch[..., _MARGIN:-_MARGIN, _MARGIN:-_MARGIN]
        with self.residence.using(self.model) as device:
            return self.model(middle.to(device)).pooler_output[0]
