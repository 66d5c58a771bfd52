"""The forward pass that both branches share, over the layers of a stock diffusers UNet.

The stock pass won't do. BlobCtrl reads or changes the activation after every layer, and both the
next layer and the skip connection must see the change, which ControlNet's inputs can't express.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import torch
from jaxtyping import Float
from torch import Tensor
from torch.utils.checkpoint import checkpoint

Grid: TypeAlias = Float[Tensor, "batch channels height width"]
Text: TypeAlias = Float[Tensor, "prompts tokens width"]
Network: TypeAlias = Callable[..., Tensor]  # A module, or what the training loop wraps it in.


def run_layers(
    unet: Any, hidden: Grid, timestep: Tensor, text: Text | None, at_site: Callable[[Grid], Grid]
) -> Grid:
    """From `conv_in`'s output to the head's input, passing each site's activation to `at_site`.

    `text` may hold several prompts for each picture, as guidance needs. The pictures are then
    repeated at the first cross-attention, so everything before it runs only once.
    """
    time = unet.time_embedding(unet.time_proj(timestep.reshape(-1)).to(hidden.dtype))

    def layer(block: Any, index: int, hidden: Grid) -> Grid:
        transformers = getattr(block, "attentions", ())
        parts = block.resnets[index], transformers[index] if index < len(transformers) else None
        if block.gradient_checkpointing and torch.is_grad_enabled():
            return checkpoint(_layer, *parts, hidden, time, text, use_reentrant=False)
        return _layer(*parts, hidden, time, text)

    skips = [at_site(hidden)]
    for block in unet.down_blocks:
        for index in range(len(block.resnets)):
            skips.append(at_site(layer(block, index, skips[-1])))
        for downsampler in block.downsamplers or ():
            skips.append(at_site(downsampler(skips[-1])))

    hidden = skips[-1]
    for index in range(len(unet.mid_block.resnets)):
        hidden = layer(unet.mid_block, index, hidden)
    hidden = at_site(hidden)

    for block in unet.up_blocks:
        for index in range(len(block.resnets)):
            joined = torch.cat([hidden, repeat_to(skips.pop(), hidden)], dim=1)
            hidden = at_site(layer(block, index, joined))
        for upsampler in block.upsamplers or ():
            hidden = at_site(upsampler(hidden))
    return hidden


def run_head(unet: Any, hidden: Grid) -> Grid:
    return unet.conv_out(unet.conv_act(unet.conv_norm_out(hidden)))


def site_widths(unet: Any) -> tuple[list[int], int, list[int]]:
    """The channels at the sites on the way down, in the middle, and on the way up."""

    def widths(block: Any, samplers: Any) -> list[int]:
        return [block.resnets[0].out_channels] * (len(block.resnets) + len(samplers or ()))

    down = [width for block in unet.down_blocks for width in widths(block, block.downsamplers)]
    up = [width for block in unet.up_blocks for width in widths(block, block.upsamplers)]
    return [unet.conv_in.out_channels, *down], down[-1], up


def repeat_to(batch: Tensor, other: Tensor) -> Tensor:
    """`batch` once for each prompt that `other` already has."""
    return batch if len(batch) == len(other) else torch.cat([batch] * (len(other) // len(batch)))


def _layer(resnet: Any, transformer: Any, hidden: Grid, time: Tensor, text: Text | None) -> Grid:
    hidden = resnet(hidden, repeat_to(time, hidden))
    if transformer is None:
        return hidden
    if not hasattr(transformer, "proj_in"):  # A model of pixels has plain attention.
        return transformer(hidden)
    tokens = transformer.proj_in(transformer.norm(hidden)).flatten(2).mT
    for block in transformer.transformer_blocks:
        tokens = tokens + block.attn1(block.norm1(tokens))
        if text is not None:
            tokens = repeat_to(tokens, text)
            tokens = tokens + block.attn2(block.norm2(tokens), encoder_hidden_states=text)
        tokens = tokens + block.ff(block.norm3(tokens))
    update = transformer.proj_out(tokens.mT.unflatten(2, hidden.shape[2:]).contiguous())
    return repeat_to(hidden, update) + update
