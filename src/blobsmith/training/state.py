"""Everything that a run needs in order to go on, in one safetensors file."""

import copy
import json
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import load
from torch import Tensor, nn

from blobsmith.errors import BlobsmithError, blaming
from blobsmith.files import check_format
from blobsmith.models.tensor_files import save_tensors
from blobsmith.training.muon import Muon
from blobsmith.training.settings import Optimisation

FORMAT = 1


class OtherRunError(BlobsmithError):
    pass


class TrainingState:
    def __init__(
        self, model: nn.Module, settings: Optimisation, config: dict[str, Any], device: torch.device
    ) -> None:
        self.model = model.to(device)
        self.average = copy.deepcopy(model) if settings.average_half_life else model
        kind = Muon if settings.optimiser == "muon" else partial(torch.optim.AdamW, fused=True)
        self.optimiser = kind(
            _trained(model), settings.learning_rate, weight_decay=settings.weight_decay
        )
        self.scaler = torch.amp.GradScaler(device.type, enabled=settings.precision == "float16")
        # As it will read back, with lists for tuples.
        self.config = json.loads(json.dumps(config | settings.model_dump()))
        self.iteration = 0
        self.history: list[dict[str, float]] = []

    @torch.no_grad()
    def update_average(self, weight: float) -> None:
        if self.average is not self.model:
            for mean, new in zip(_trained(self.average), _trained(self.model), strict=True):
                mean.lerp_(new, weight)
            for old, new_buffer in zip(self.average.buffers(), self.model.buffers(), strict=True):
                old.copy_(new_buffer)

    def save(self, path: Path) -> None:
        parts = {name: _changing(module) for name, module in self._modules().items()}
        parts |= {
            str(index): of_one for index, of_one in self.optimiser.state_dict()["state"].items()
        }
        tensors = {
            f"{part}/{name}": tensor
            for part, named in parts.items()
            for name, tensor in named.items()
        }
        record = {
            "format": FORMAT,
            "config": self.config,
            "iteration": self.iteration,
            "history": self.history,
            "scaler": self.scaler.state_dict(),
        }
        save_tensors(path, tensors, {"blobsmith": json.dumps(record)})

    def load(self, path: Path) -> None:
        record, parts = _record(path), defaultdict[str, dict[str, Tensor]](dict)
        for key in sorted(self.config.keys() | record["config"].keys()):
            if (theirs := record["config"].get(key)) != (ours := self.config.get(key)):
                raise OtherRunError(
                    f"{path} is from a run whose {key} was {theirs}, not {ours}; use another folder"
                )
        for key, tensor in load(path.read_bytes()).items():  # Windows can't replace a mapped file.
            part, name = key.split("/", 1)
            parts[part][name] = tensor
        for name, module in self._modules().items():
            module.load_state_dict(module.state_dict() | parts.pop(name))
        moments = {int(index): of_one for index, of_one in parts.items()}
        self.optimiser.load_state_dict(self.optimiser.state_dict() | {"state": moments})
        self.scaler.load_state_dict(record["scaler"])
        self.iteration, self.history = record["iteration"], record["history"]

    def _modules(self) -> dict[str, nn.Module]:
        return {"model": self.model} | (
            {} if self.average is self.model else {"average": self.average}
        )


def config_of(checkpoint: Path) -> dict[str, Any]:
    return _record(checkpoint)["config"]


def _trained(model: nn.Module) -> list[nn.Parameter]:
    return [parameter for parameter in model.parameters() if parameter.requires_grad]


def _changing(model: nn.Module) -> dict[str, Tensor]:
    """Frozen weights come back from wherever they came from."""
    frozen = {name for name, one in model.named_parameters() if not one.requires_grad}
    return {name: tensor for name, tensor in model.state_dict().items() if name not in frozen}


def _record(path: Path) -> dict[str, Any]:
    with blaming(f"{path} is not a training checkpoint"), safe_open(path, "pt") as file:
        record = json.loads((file.metadata() or {})["blobsmith"])
    check_format(path, record.get("format"), FORMAT)
    return record
