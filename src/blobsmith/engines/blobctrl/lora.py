"""Merging a LoRA into the weights, so that it costs nothing per step."""

import json
import re
from collections import defaultdict
from collections.abc import Mapping

import torch
from torch import Tensor, nn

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
def merge_lora(unet: nn.Module, tensors: Mapping[str, Tensor]) -> None:
    """W += up·down for every pair."""
    for name, (down, up) in lora_pairs(unet, tensors).items():
        weight = unet.get_parameter(f"{name}.weight")
        weight.add_((up.flatten(1).float() @ down.flatten(1).float()).view_as(weight))


def adaptable_layers(unet: nn.Module) -> dict[str, nn.Linear | nn.Conv2d]:
    modules = unet.named_modules()
    return {name: one for name, one in modules if isinstance(one, nn.Linear | nn.Conv2d)}


def lora_pairs(unet: nn.Module, tensors: Mapping[str, Tensor]) -> dict[str, tuple[Tensor, Tensor]]:
    """Each layer's down and up. Any key that is unused, unpaired or misshapen is an error."""
    layers = adaptable_layers(unet)
    pairs: dict[str, dict[bool, Tensor]] = defaultdict(dict)
    for key, tensor in tensors.items():
        match = _KEY.fullmatch(key)
        if not match or match["layer"] not in layers:
            raise BlobsmithError(f"the LoRA's key {key} has no use in this UNet")
        pair, is_down = pairs[match["layer"]], match["part"] in _DOWN
        if is_down in pair:
            raise BlobsmithError(f"the LoRA has {key} in two spellings")
        pair[is_down] = tensor
    if not pairs:
        raise BlobsmithError("the LoRA is empty")

    for name, pair in pairs.items():
        if len(pair) < 2:
            raise BlobsmithError(f"the LoRA is missing one of the two matrices for {name}")
        weight, down, up = layers[name].weight, pair[True], pair[False]
        if down.shape[1:] != weight.shape[1:] or up.flatten(1).shape != (len(weight), len(down)):
            raise BlobsmithError(f"the LoRA's matrices for {name} don't fit this UNet")
    return {name: (pair[True], pair[False]) for name, pair in pairs.items()}
