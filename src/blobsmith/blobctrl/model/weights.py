"""Safetensors files whose every key must be accounted for."""

from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import load_file
from torch import Tensor, nn

from blobsmith.errors import BlobsmithError, blaming
from blobsmith.files import make_folder
from blobsmith.models.tensor_files import save_tensors
from blobsmith.notes import note

_MOST_NAMED = 8  # Of the keys with one fault.


def read_tensors(path: Path) -> tuple[dict[str, Tensor], dict[str, str]]:
    """The file's tensors, and its metadata."""
    with blaming(f"cannot read {path}"), safe_open(path, "pt") as file:
        return load_file(path), file.metadata() or {}


def write_tensors(path: Path, tensors: Mapping[str, Tensor]) -> None:
    make_folder(path.parent)
    save_tensors(path, tensors, {"format": "pt"})


def load_exactly(
    module: nn.Module, tensors: Mapping[str, Tensor], source: Path, ignore: bool = False
) -> None:
    """If faults are ignored, a weight that is missing or misshapen is zero."""
    expected = module.state_dict()
    faults = {key: "is missing" for key in expected if key not in tensors}
    for key, tensor in tensors.items():
        if key not in expected:
            faults[key] = "has no use"
        elif tensor.shape != expected[key].shape:
            faults[key] = "has the wrong shape"
    report_keys(faults, source, ignore)
    usable = {
        key: torch.zeros(like.shape) if key in faults else tensors[key]
        for key, like in expected.items()
    }
    module.load_state_dict(usable, assign=True)


def report_keys(faults: Mapping[str, str], source: object, ignore: bool) -> None:
    """Each key has a phrase for what is wrong with it."""
    if not faults:
        return
    phrases = []
    for fault in dict.fromkeys(faults.values()):
        keys = sorted(key for key in faults if faults[key] == fault)
        more = f" (and so for {len(keys) - _MOST_NAMED} more)" * (len(keys) > _MOST_NAMED)
        phrases.append(", ".join(f"{key} {fault}" for key in keys[:_MOST_NAMED]) + more)
    found = f"in {source}, {'; '.join(phrases)}"
    if not ignore:
        raise BlobsmithError(f"{found}; to edit without those keys, pass --ignore-keys")
    note(f"{found}; those keys were left out, so the result may be wrong", "model")
