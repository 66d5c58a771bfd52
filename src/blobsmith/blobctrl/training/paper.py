"""Training as the paper does: on Stable Diffusion, a full foreground and a LoRA background."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from diffusers import DDPMScheduler
from peft import LoraConfig, get_peft_model_state_dict, inject_adapter_in_model
from torch import Tensor, nn
from torch.nn.functional import pad

from blobsmith.arrays import Planes
from blobsmith.blobctrl.model.branches import (
    HEAD,
    BackgroundBranch,
    ForegroundBranch,
    enable_gradient_checkpointing,
)
from blobsmith.blobctrl.model.checkpoint import BRANCH, BRANCH_CONFIG, LORA, Checkpoint
from blobsmith.blobctrl.model.description import Description
from blobsmith.blobctrl.model.fusion import Branches
from blobsmith.blobctrl.model.latent import Model
from blobsmith.blobctrl.model.lora import adaptable_layers, lora_pairs
from blobsmith.blobctrl.model.unet import Network
from blobsmith.blobctrl.model.weights import write_tensors
from blobsmith.blobctrl.training.examples import Example
from blobsmith.blobctrl.training.objective import Errors, weights
from blobsmith.errors import BlobsmithError
from blobsmith.files import read_json, write_atomically
from blobsmith.models.devices import Residence

_RANK = 64
_HEAVY_NOISE = 0.8  # A share of the timesteps.


class PaperLearner:
    """It keeps no average of the weights, so there is only one module."""

    def __init__(
        self, description: Description, start: Checkpoint, device: torch.device, *, is_fresh: bool
    ) -> None:
        """A fresh run uses only `start`'s base and DINOv2."""
        self.description = description
        self.scheduler: Any = DDPMScheduler.from_config(start.noise_schedule)
        if self.scheduler.config.prediction_type != "epsilon":
            raise BlobsmithError(f"{start.base} does not predict noise, as SD 1.5 does")
        unet = start.load_unet()
        if is_fresh:
            self.config = _branch_config(start)
            foreground = _copy_of(unet, self.config)
        else:
            self.config = read_json(start.blobctrl / BRANCH_CONFIG)
            foreground = _copy_of(unet, self.config)  # For the head, which was discarded.
            foreground.load_state_dict(start.load_foreground().state_dict(), strict=False)
        branches = trainable(foreground, unet, None if is_fresh else start.read_lora())
        self.model = Model(start, branches, Residence(device))
        self.module: nn.Module = branches

    def errors(
        self, network: Network, batch: Sequence[Example], rng: torch.Generator, is_read: bool = True
    ) -> Errors:
        steps = len(self.scheduler.alphas_cumprod)
        timesteps = torch.randint(steps, (len(batch),), generator=rng, device=rng.device)
        _, noise, predictions = self._predict(network, batch, timesteps, rng)
        return (predictions - noise).square()

    def own_estimates(self, module: nn.Module, batch: Sequence[Example]) -> list[Planes]:
        rng = torch.Generator(self.model.residence.device).manual_seed(0)
        timestep = int(_HEAVY_NOISE * len(self.scheduler.alphas_cumprod))
        timesteps = torch.full((len(batch),), timestep, device=rng.device)
        noisy, _, (_, own) = self._predict(module, batch, timesteps, rng)
        alpha = self.scheduler.alphas_cumprod[timestep].item()
        latents = (noisy - (1 - alpha) ** 0.5 * own) / alpha**0.5
        return [*map(self.model.autoencoder.decode, latents.split(1))]

    def painter(self, module: nn.Module) -> Model:
        return self.model

    def save(self, module: nn.Module, folder: Path) -> None:
        """In the released layout."""
        branch = self.model.foreground.state_dict()
        lora = get_peft_model_state_dict(self.model.background.unet)
        write_tensors(folder / BRANCH, {k: v for k, v in branch.items() if not k.startswith(HEAD)})
        write_atomically(folder / BRANCH_CONFIG, json.dumps(self.config, indent=1).encode())
        write_tensors(folder / LORA, {f"unet.{key}": tensor for key, tensor in lora.items()})
        self.description.write(folder)

    def _predict(
        self, network: Network, batch: Sequence[Example], timesteps: Tensor, rng: torch.Generator
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The noisy latents, their noise, and both predictions of it."""
        model, (strength, latent, features) = self.model, weights(batch, rng.device)
        with torch.no_grad():
            clean = torch.cat([model.autoencoder.encode(one.answer) for one in batch])
            text = model.text_encoder.embed([one.caption for one in batch])
            cues = model.cues([one.conditioning for one in batch], text)
        noise = torch.empty_like(clean).normal_(generator=rng)
        noisy = self.scheduler.add_noise(clean, noise, timesteps)
        kept = cues.keeping(latent=latent, features=features)
        return noisy, noise, network(noisy, timesteps, kept, strength)


def trainable(
    foreground: ForegroundBranch, unet: nn.Module, lora: dict[str, Tensor] | None
) -> Branches:
    background = BackgroundBranch(unet).requires_grad_(False)
    _add_lora(unet, {} if lora is None else lora_pairs(unet, lora))
    enable_gradient_checkpointing(branches := Branches(foreground, background))
    return branches


def _branch_config(start: Checkpoint) -> dict[str, Any]:
    unet = read_json(start.base / "unet/config.json")
    return {key: value for key, value in unet.items() if not key.startswith("_")} | {
        "_class_name": "BlobNetModel",
        "cross_attention_dim": None,
        "conditioning_channels": 1 + read_json(start.features / "config.json")["hidden_size"],
    }


def _copy_of(unet: nn.Module, config: dict[str, Any]) -> ForegroundBranch:
    """The base's weights, with zeros for the new inputs. The fusions are zero already."""
    branch, tensors = ForegroundBranch(config, head=True), unet.state_dict()
    widening = (0, 0, 0, 0, 0, config["conditioning_channels"])
    tensors["conv_in.weight"] = pad(tensors["conv_in.weight"], widening)
    branch.load_state_dict(tensors, strict=False)
    return branch


def _add_lora(unet: nn.Module, learned: dict[str, tuple[Tensor, Tensor]]) -> None:
    """On every layer, unless there is a LoRA to go on from."""
    ranks = {name: len(down) for name, (down, _) in learned.items()}
    layers = [*(learned or adaptable_layers(unet))]
    config = LoraConfig(
        r=_RANK, lora_alpha=_RANK, target_modules=layers, rank_pattern=ranks, alpha_pattern=ranks
    )
    inject_adapter_in_model(config, unet)
    for name, pair in learned.items():
        for part, tensor in zip("AB", pair, strict=True):
            weight = unet.get_parameter(f"{name}.lora_{part}.default.weight")
            weight.data.copy_(tensor.view_as(weight))
