"""Merging a LoRA into the weights, so that it costs nothing per step."""

import json
import re
from collections import defaultdict
from collections.abc import Mapping

import torch
from torch import Tensor, nn

from blobsmith.blobctrl.model.weights import report_keys
from blobsmith.errors import BlobsmithError

# One file may mix both spellings, and diffusers' own loader then drops one with only a warning.
_KEY = re.compile(r"(?:unet\.)?(?P<layer>.+)\.(?P<part>lora_[AB]|lora\.(?:down|up))\.weight")
_DOWN = ("lora_A", "lora.down")


def check_unscaled(metadata: Mapping[str, str]) -> None:
    """The released LoRA has scale 1. Newer files can say otherwise, outside their tensors."""
    recorded = json.loads(metadata.get("lora_adapter_metadata", "{}"))
    config = {key.removeprefix("unet."): value for key, value in recorded.items()}
    is_uneven = (
        config.get("use_rslora") or config.get("alpha_pattern") or config.get("rank_pattern")
    )
    if is_uneven or config.get("lora_alpha") != config.get("r"):
        raise BlobsmithError("the LoRA has a scale other than 1; multiply that into its weights")


@torch.no_grad()
def merge_lora(unet: nn.Module, tensors: Mapping[str, Tensor], ignore: bool = False) -> None:
    """W += up·down for every pair."""
    for name, (down, up) in lora_pairs(unet, tensors, ignore).items():
        weight = unet.get_parameter(f"{name}.weight")
        weight.add_((up.flatten(1).float() @ down.flatten(1).float()).view_as(weight))


def adaptable_layers(unet: nn.Module) -> dict[str, nn.Linear | nn.Conv2d]:
    modules = unet.named_modules()
    return {name: one for name, one in modules if isinstance(one, nn.Linear | nn.Conv2d)}


def lora_pairs(
    unet: nn.Module, tensors: Mapping[str, Tensor], ignore: bool = False
) -> dict[str, tuple[Tensor, Tensor]]:
    """Each layer's down and up. A key that is unused, unpaired or misshapen is a fault."""
    layers, faults, pairs = adaptable_layers(unet), {}, {}
    parts: dict[str, dict[bool, Tensor]] = defaultdict(dict)
    for key, tensor in tensors.items():
        if not (match := _KEY.fullmatch(key)) or match["layer"] not in layers:
            faults[key] = "has no use"
        elif parts[match["layer"]].setdefault(match["part"] in _DOWN, tensor) is not tensor:
            faults[key] = "comes in two spellings"
    for name, pair in parts.items():
        weight, down, up = layers[name].weight, pair.get(True), pair.get(False)
        if down is None or up is None:
            faults[name] = "is missing one of its two matrices"
        elif down.shape[1:] != weight.shape[1:] or up.flatten(1).shape != (len(weight), len(down)):
            faults[name] = "has matrices that don't fit this UNet"
        else:
            pairs[name] = down, up
    if not tensors:
        raise BlobsmithError("the LoRA is empty")
    report_keys(faults, "the LoRA", ignore)
    return pairs
