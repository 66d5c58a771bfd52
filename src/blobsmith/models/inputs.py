"""Pictures as the vision models take them."""

from typing import TypeAlias

import numpy as np
from jaxtyping import Float32
from PIL import Image

from blobsmith.arrays import Planes, Srgb

IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
IMAGENET_STD = np.array([0.229, 0.224, 0.225], np.float32)

Batch: TypeAlias = Float32[np.ndarray, "1 3 height width"]


def imagenet_batch(
    picture: Srgb, width: int, height: int, resample: Image.Resampling = Image.Resampling.BILINEAR
) -> Batch:
    resized = Image.fromarray(picture).resize((width, height), resample)
    return standardised(np.asarray(resized, np.float32) / 255)


def standardised(colours: Planes) -> Batch:
    planes = np.ascontiguousarray(colours.transpose(2, 0, 1))[None]
    return (planes - IMAGENET_MEAN[:, None, None]) / IMAGENET_STD[:, None, None]
