"""Between users' 8-bit images and the model's tensors."""

from typing import TypeAlias

import numpy as np
import torch
from jaxtyping import Float, UInt8
from torch import Tensor

from blobsmith.arrays import from_unit, resize, to_unit
from blobsmith.errors import BlobsmithError

Images: TypeAlias = UInt8[np.ndarray, "n height width channels"]

MAX_SIDE, MAX_VALUES = 256, 2**30


def as_images(array: np.ndarray) -> Images:
    """Grey images may lack the channel axis."""
    images = array[..., None] if array.ndim == 3 else array
    if images.ndim != 4 or 0 in images.shape or images.shape[3] > 4:
        raise BlobsmithError(
            f"expected images as count × height × width × 1 to 4 channels, got {array.shape}"
        )
    if images.dtype == np.uint8:
        return images
    if images.dtype.kind in "fb" and 0 <= images.min() <= images.max() <= 1:
        return from_unit(images.astype(np.float32), np.uint8)
    if images.dtype.kind in "iu" and 0 <= images.min() <= images.max() <= 255:
        return images.astype(np.uint8)
    raise BlobsmithError("images must hold integers from 0 to 255, or floats from 0 to 1")


def cropped_to(images: Images, size: tuple[int, int]) -> Images:
    """The largest middle part of that shape, scaled. `size` is a height and a width."""
    if images.shape[1:3] == size:
        return images
    scale = min(np.divide(images.shape[1:3], size))
    height, width = (max(round(side * scale), 1) for side in size)
    top, left = (images.shape[1] - height) // 2, (images.shape[2] - width) // 2
    middles = images[:, top : top + height, left : left + width]
    return np.stack([from_unit(resize(to_unit(one), *size[::-1]), np.uint8) for one in middles])


def to_tensor(images: Images) -> Float[Tensor, "n channels height width"]:
    return torch.from_numpy(images / np.float32(255)).permute(0, 3, 1, 2).contiguous()


def to_images(data: Float[Tensor, "n channels height width"]) -> Images:
    return from_unit(data.permute(0, 2, 3, 1).contiguous().cpu().numpy(), np.uint8)
