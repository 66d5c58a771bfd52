"""Choosing where a model runs, and checking what it returns."""

import torch
from torch import Tensor

from blobsmith.errors import BlobsmithError


def pick_device(name: str | None) -> torch.device:
    """The named device, or else the machine's accelerator, or else its CPU."""
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    if name is None:
        return accelerator or torch.device("cpu")
    known = ["cpu"]
    if accelerator:
        count = torch.accelerator.device_count()
        known += [accelerator.type, *(f"{accelerator.type}:{index}" for index in range(count))]
    if name not in known:
        raise BlobsmithError(f"there is no device {name!r}; this machine has {', '.join(known)}")
    return torch.device(name)


def check_finite(model: str, *outputs: Tensor) -> None:
    if not all(output.isfinite().all() for output in outputs):
        raise BlobsmithError(f"{model} returned NaN; check its weights, or try --device cpu")
