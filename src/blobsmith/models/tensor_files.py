"""Writing tensors straight from their own memory."""

from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import save_file
from torch import Tensor

from blobsmith.errors import BlobsmithError, first_line
from blobsmith.files import atomic_path


def save_tensors(path: Path, tensors: Mapping[str, Tensor], metadata: dict[str, str]) -> None:
    """Only a tensor that the format can't take as it lies is copied: a view, or a tied weight."""
    plain, seen = {}, set[int]()
    for name, tensor in tensors.items():
        place = tensor.untyped_storage().data_ptr()
        copy = place in seen or not tensor.is_contiguous()
        plain[name] = tensor.detach().to("cpu", memory_format=torch.contiguous_format, copy=copy)
        seen.add(place)
    with atomic_path(path) as partial:
        try:
            save_file(plain, partial, metadata)
        except SafetensorError as error:
            raise BlobsmithError(f"cannot write {path}: {first_line(error)}") from error
