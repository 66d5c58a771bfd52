"""Finding and reading the weights, in the released layout. Safetensors only."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import torch
from diffusers import UNet2DConditionModel
from torch import Tensor

from blobsmith.blobctrl.model.branches import HEAD, BackgroundBranch, ForegroundBranch
from blobsmith.blobctrl.model.description import DESCRIPTION, Description
from blobsmith.blobctrl.model.fusion import Branches
from blobsmith.blobctrl.model.lora import check_unscaled, merge_lora
from blobsmith.blobctrl.model.weights import load_exactly, read_tensors
from blobsmith.errors import BlobsmithError
from blobsmith.files import read_json
from blobsmith.models.hub import downloaded, fingerprint, load_pretrained, locate
from blobsmith.progress import announce

RELEASED = "Yw22/BlobCtrl"
BASE = "stable-diffusion-v1-5/stable-diffusion-v1-5"
FEATURES = "facebook/dinov2-large"
LICENCE = (
    f"the weights of {RELEASED} are not intended for use within the European Union and restrict"
    " some uses, and Stable Diffusion 1.5 is under CreativeML OpenRAIL-M;"
    f" read the terms at https://huggingface.co/{RELEASED}"
)
ACCEPTANCE = "BLOBSMITH_ACCEPT_LICENCE"

_WEIGHTS = "diffusion_pytorch_model.safetensors"
BRANCH_CONFIG, BRANCH = "blobnet/config.json", f"blobnet/{_WEIGHTS}"
LORA, _SCHEDULE = "unet_lora/pytorch_lora_weights.safetensors", "scheduler/scheduler_config.json"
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
    base_name: str  # On the hub, or a full path. A trained model records it.
    features_name: str
    version: str  # Changes when a file does.
    ignore_keys: bool = False

    @classmethod
    def find(cls, model: str | None, base: str | None, features: str | None = None) -> Self:
        """The base and DINOv2 are those named, or in the model's folder, or in its description."""
        model, files = model or RELEASED, (BRANCH_CONFIG, BRANCH, LORA)
        if _needs_acceptance(model) and not downloaded(model, files, [DESCRIPTION]):
            raise BlobsmithError(f"{LICENCE}; to accept them, set {ACCEPTANCE}={RELEASED}")
        own = locate(model, files, also=[DESCRIPTION])
        described = Description.read(own)

        def beside(name: str, recorded: str | None) -> str:
            folder = own / name.split("/")[1]
            return str(folder) if folder.is_dir() else recorded or name

        base = base or beside(BASE, described.base_model)
        return cls.on_base(own, base, features or beside(FEATURES, described.features_model))

    @classmethod
    def on_base(cls, own: Path, base: str, features: str) -> Self:
        """Whatever `own` holds so far."""
        files = _BASE_FILES + (_VOCABULARY if base == BASE else ())
        folders = own, locate(base, files, also=["tokenizer/*"]), locate(features)
        return cls(*folders, full_name(base), full_name(features), fingerprint(*folders))

    @property
    def description(self) -> Description:
        return Description.read(self.blobctrl)

    @property
    def latent_side(self) -> int:
        """The size that the branches were trained at, if they have no description."""
        config = self.blobctrl / BASE.split("/")[1] / "unet/config.json"
        side = read_json(config).get("sample_size") if config.exists() else _RELEASED_LATENT_SIDE
        if not (isinstance(side, int) and side > 0 and side % 8 == 0):
            raise BlobsmithError(f"in {config}, sample_size must be a multiple of 8, not {side}")
        return side

    @property
    def noise_schedule(self) -> dict[str, Any]:
        return read_json(self.base / _SCHEDULE)

    def load_unet(self) -> Any:
        """The base model's own, unmodified."""
        config = read_json(self.base / "unet/config.json")
        for key, expected in _SD_1.items():
            if config.get(key, expected) != expected:
                raise BlobsmithError(f"{self.base} is not an SD 1.5 base: {key} is {config[key]}")
        return load_pretrained(UNet2DConditionModel, self.base / "unet", strict=True)

    def load_branches(self, dtype: torch.dtype) -> Branches:
        announce("Loading BlobCtrl")
        return Branches(self.load_foreground().to(dtype), self.load_background().to(dtype))

    def read_lora(self) -> dict[str, Tensor]:
        tensors, metadata = read_tensors(self.blobctrl / LORA)
        check_unscaled(metadata)
        return tensors

    def load_background(self) -> BackgroundBranch:
        branch = BackgroundBranch(self.load_unet())
        merge_lora(branch.unet, self.read_lora(), self.ignore_keys)
        return branch.eval().requires_grad_(False)

    def load_foreground(self) -> ForegroundBranch:
        config = read_json(self.blobctrl / BRANCH_CONFIG)
        if "conditioning_channels" not in config:
            raise BlobsmithError(f"{self.blobctrl / BRANCH_CONFIG} is not a BlobCtrl branch's")
        with torch.device("meta"):
            branch = ForegroundBranch(config)
        tensors, _ = read_tensors(self.blobctrl / BRANCH)
        # The paper trains with a head and then discards it, so a leftover one is no fault.
        tensors = {key: tensor for key, tensor in tensors.items() if not key.startswith(HEAD)}
        load_exactly(branch, tensors, self.blobctrl / BRANCH, self.ignore_keys)
        return branch.eval().requires_grad_(False)


def full_name(model: str) -> str:
    folder = Path(model).expanduser()
    return str(folder.resolve()) if folder.is_dir() else model


def _needs_acceptance(model: str) -> bool:
    """The hub ignores the case of a name."""
    is_released = model.casefold() == RELEASED.casefold() and not Path(model).is_dir()
    return is_released and os.environ.get(ACCEPTANCE) != RELEASED
