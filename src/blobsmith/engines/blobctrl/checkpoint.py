"""Finding and reading the weights, in the released layout. Safetensors only."""

import json
import logging
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import torch
from diffusers import UNet2DConditionModel
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file
from torch import Tensor

from blobsmith.engines.blobctrl.branches import HEAD, BackgroundBranch, ForegroundBranch
from blobsmith.engines.blobctrl.lora import check_unscaled, merge_lora
from blobsmith.errors import BlobsmithError, first_line
from blobsmith.files import cache_folder
from blobsmith.models.hub import fingerprint, load_pretrained, locate

log = logging.getLogger(__name__)

RELEASED = "Yw22/BlobCtrl"
BASE = "stable-diffusion-v1-5/stable-diffusion-v1-5"
FEATURES = "facebook/dinov2-large"
LICENCE = (
    f"the weights of {RELEASED} are not intended for use within the European Union and restrict"
    " some uses, and Stable Diffusion 1.5 is under CreativeML OpenRAIL-M;"
    f" read the terms at https://huggingface.co/{RELEASED}"
)

_WEIGHTS = "diffusion_pytorch_model.safetensors"
_BRANCH_CONFIG, _BRANCH = "blobnet/config.json", f"blobnet/{_WEIGHTS}"
_LORA, _SCHEDULE = "unet_lora/pytorch_lora_weights.safetensors", "scheduler/scheduler_config.json"
_BASE_FILES = (
    *(f"{part}/{name}" for part in ("unet", "vae") for name in ("config.json", _WEIGHTS)),
    "text_encoder/config.json",
    "text_encoder/model.safetensors",
    "tokenizer/tokenizer_config.json",
    _SCHEDULE,
)
_VOCABULARY = ("tokenizer/vocab.json", "tokenizer/merges.txt")  # Other bases may differ.
_RELEASED_LATENT_SIDE = 64
# What the shared forward pass takes for granted.
_SD_1 = {
    "in_channels": 4,
    "use_linear_projection": False,
    "only_cross_attention": False,
    "addition_embed_type": None,
    "class_embed_type": None,
    "time_cond_proj_dim": None,
}


@dataclass(frozen=True)
class Checkpoint:
    """The three folders that make up a model."""

    blobctrl: Path
    base: Path
    features: Path
    version: str  # Changes when a file does.

    @classmethod
    def find(cls, model: str | None, base: str | None) -> Self:
        """A model's folder may hold its own base and DINOv2. What it doesn't is downloaded."""
        if (model := model or RELEASED) == RELEASED:
            _mention_licence_once()
        own = locate(model, (_BRANCH_CONFIG, _BRANCH, _LORA))

        def beside(name: str) -> str:
            folder = own / name.split("/")[1]
            return str(folder) if folder.is_dir() else name

        base = base or beside(BASE)
        folders = (
            own,
            locate(base, _BASE_FILES + (_VOCABULARY if base == BASE else ()), also=["tokenizer/*"]),
            locate(beside(FEATURES)),
        )
        return cls(*folders, fingerprint(*folders))

    @property
    def latent_side(self) -> int:
        """The size that the branches were trained at, whichever base they run on."""
        config = self.blobctrl / BASE.split("/")[1] / "unet/config.json"
        side = _read_json(config).get("sample_size") if config.exists() else _RELEASED_LATENT_SIDE
        if not (isinstance(side, int) and side > 0 and side % 8 == 0):
            raise BlobsmithError(f"in {config}, sample_size must be a multiple of 8, not {side}")
        return side

    @property
    def noise_schedule(self) -> dict[str, Any]:
        return _read_json(self.base / _SCHEDULE)

    def load_unet(self) -> Any:
        """The base model's own, unmodified."""
        config = _read_json(self.base / "unet/config.json")
        for key, expected in _SD_1.items():
            if config.get(key, expected) != expected:
                raise BlobsmithError(f"{self.base} is not an SD 1.5 base: {key} is {config[key]}")
        return load_pretrained(UNet2DConditionModel, self.base / "unet", strict=True)

    def load_background(self) -> BackgroundBranch:
        branch = BackgroundBranch(self.load_unet())
        tensors, metadata = _read_tensors(self.blobctrl / _LORA)
        check_unscaled(metadata)
        merge_lora(branch.unet, tensors)
        return branch.eval().requires_grad_(False)

    def load_foreground(self) -> ForegroundBranch:
        config = _read_json(self.blobctrl / _BRANCH_CONFIG)
        if "conditioning_channels" not in config:
            raise BlobsmithError(f"{self.blobctrl / _BRANCH_CONFIG} is not a BlobCtrl branch's")
        with torch.device("meta"):
            branch = ForegroundBranch(config)
        tensors, _ = _read_tensors(self.blobctrl / _BRANCH)
        # The paper trains with a head and then discards it, so a leftover one is no fault.
        tensors = {key: tensor for key, tensor in tensors.items() if not key.startswith(HEAD)}
        expected = branch.state_dict()
        for key in sorted(expected.keys() | tensors.keys()):
            if key not in tensors or key not in expected:
                fault = "is missing" if key in expected else "has no use"
                raise BlobsmithError(f"in {self.blobctrl / _BRANCH}, {key} {fault}")
            if tensors[key].shape != expected[key].shape:
                raise BlobsmithError(f"in {self.blobctrl / _BRANCH}, {key} has the wrong shape")
        branch.load_state_dict(tensors, assign=True)
        return branch.eval().requires_grad_(False)


def _read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise BlobsmithError(f"cannot read {path}: {first_line(error)}") from error


def _read_tensors(path: Path) -> tuple[dict[str, Tensor], dict[str, str]]:
    """The file's tensors, and its metadata."""
    try:
        with safe_open(path, "pt") as file:
            return load_file(path), file.metadata() or {}
    except (OSError, SafetensorError) as error:
        raise BlobsmithError(f"cannot read {path}: {first_line(error)}") from error


def _mention_licence_once() -> None:
    marker = cache_folder() / "blobctrl-licence-shown"
    if not marker.exists():
        log.warning(LICENCE)
        with suppress(OSError):
            marker.parent.mkdir(parents=True, exist_ok=True)
            marker.touch()
