"""A model in one safetensors file: its weights, its statistics, and a description in JSON."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load, save
from torch import Tensor

from blobsmith.errors import BlobsmithError, first_line
from blobsmith.files import check_format, write_atomically

FORMAT = 3  # Each only adds keys to the one before.
MODEL = "model.safetensors"


class Stored(NamedTuple):
    description: dict[str, Any]
    weights: dict[str, Tensor]
    statistics: dict[str, Tensor]
    format: int = FORMAT


def write_model(folder: Path, stored: Stored) -> None:
    tensors = {
        f"{part}/{name}": tensor.to("cpu", memory_format=torch.contiguous_format, copy=True)
        for part, named in [("weights", stored.weights), ("statistics", stored.statistics)]
        for name, tensor in named.items()
    }
    record = json.dumps({"format": FORMAT, "model": stored.description})
    write_atomically(folder / MODEL, save(tensors, {"blobsmith": record}))


def read_model(folder: Path) -> Stored:
    path = folder / MODEL
    if not path.is_file():
        raise BlobsmithError(f"{folder} has no {MODEL}; name a folder that `beta fit` finished")
    try:
        with safe_open(path, "pt") as file:
            record = json.loads((file.metadata() or {})["blobsmith"])
        check_format(path, record["format"], FORMAT)
        description, tensors = record["model"], load(path.read_bytes())
    except BlobsmithError:
        raise
    except (OSError, SafetensorError, KeyError, TypeError, ValueError) as error:
        raise BlobsmithError(f"{path} is not a beta model: {first_line(error)}") from error

    def part(prefix: str) -> dict[str, Tensor]:
        return {key.removeprefix(prefix): tensors[key] for key in tensors if key.startswith(prefix)}

    return Stored(description, part("weights/"), part("statistics/"), record["format"])
