"""Pictures as the vision models take them."""

import numpy as np
import torch
from jaxtyping import Float
from PIL import Image
from torch import Tensor

from blobsmith.arrays import Srgb

IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def imagenet_batch(
    picture: Srgb, width: int, height: int, resample: Image.Resampling = Image.Resampling.BILINEAR
) -> Float[Tensor, "1 3 height width"]:
    resized = np.asarray(Image.fromarray(picture).resize((width, height), resample))
    standard = (resized / 255 - IMAGENET_MEAN) / IMAGENET_STD
    return torch.from_numpy(standard).float().permute(2, 0, 1)[None].contiguous()
