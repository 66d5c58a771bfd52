"""Safetensors files whose every key must be accounted for."""

from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save
from torch import Tensor, nn

from blobsmith.errors import BlobsmithError, first_line
from blobsmith.files import make_folder, write_atomically


def read_tensors(path: Path) -> tuple[dict[str, Tensor], dict[str, str]]:
    """The file's tensors, and its metadata."""
    try:
        with safe_open(path, "pt") as file:
            return load_file(path), file.metadata() or {}
    except (OSError, SafetensorError) as error:
        raise BlobsmithError(f"cannot read {path}: {first_line(error)}") from error


def write_tensors(path: Path, tensors: Mapping[str, Tensor]) -> None:
    make_folder(path.parent)
    plain = {
        name: tensor.detach().to("cpu", memory_format=torch.contiguous_format).contiguous()
        for name, tensor in tensors.items()
    }
    write_atomically(path, save(plain, {"format": "pt"}))


def load_exactly(module: nn.Module, tensors: Mapping[str, Tensor], source: Path) -> None:
    expected = module.state_dict()
    for key in sorted(expected.keys() | tensors.keys()):
        if key not in tensors or key not in expected:
            fault = "is missing" if key in expected else "has no use"
            raise BlobsmithError(f"in {source}, {key} {fault}")
        if tensors[key].shape != expected[key].shape:
            raise BlobsmithError(f"in {source}, {key} has the wrong shape")
    module.load_state_dict(tensors, assign=True)
