"""BlobCtrl's two networks. Each sees a reference on the left, and the noisy latent beside it."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import torch
from diffusers import UNet2DConditionModel, UNet2DModel
from jaxtyping import Float
from torch import Tensor, nn
from torch.nn.functional import conv2d, pad

from blobsmith.blobctrl.model.unet import Grid, Text, repeat_to, run_head, run_layers, site_widths

HEAD = ("conv_norm_out", "conv_act", "conv_out")


class Control(NamedTuple):
    residuals: list[Grid]  # One for each site.
    noise: Grid | None  # The head's own prediction, for the identity loss.


class ForegroundBranch(nn.Module):
    """A UNet without cross-attention, with a 1 × 1 convolution, at first zero, at every site.

    Its parameters are named as in the released `blobnet`, and `config` is that folder's.
    """

    def __init__(self, config: Mapping[str, Any], *, head: bool = False) -> None:
        super().__init__()
        self.latent_channels: int = config["in_channels"]
        unet = textless_unet(
            {"out_channels": self.latent_channels}
            | {key: value for key, value in config.items() if key != "conditioning_channels"}
            | {"in_channels": self.latent_channels + config["conditioning_channels"]}
        )
        self.conv_in: nn.Conv2d = unet.conv_in
        self.has_head = head
        for name, child in unet.named_children():
            if head or name not in HEAD:
                self.add_module(name, child)

        down, middle, up = site_widths(self)
        self.blobnet_down_blocks = nn.ModuleList(map(_zero_convolution, down))
        self.blobnet_mid_block = _zero_convolution(middle)
        self.blobnet_up_blocks = nn.ModuleList(map(_zero_convolution, up))

    @property
    def feature_channels(self) -> int:
        return self.conv_in.in_channels - self.latent_channels - 1

    def fold(self, features: Float[Tensor, "features"]) -> Tensor:
        """An input kernel that takes (latent, O) alone and acts as if O·f were there too."""
        latent, opacity, splatted = self.conv_in.weight.float().split(
            [self.latent_channels, 1, self.feature_channels], dim=1
        )
        folded = opacity + torch.einsum("okhw,k->ohw", splatted, features.float())[:, None]
        return torch.cat([latent, folded], dim=1).to(self.conv_in.weight.dtype)

    def forward(self, canvas: Grid, timestep: Tensor, kernel: Tensor | None = None) -> Control:
        """`canvas` holds (latent, O, O·f), or (latent, O) if a folded `kernel` is given."""
        fusions = [*self.blobnet_down_blocks, self.blobnet_mid_block, *self.blobnet_up_blocks]
        residuals: list[Grid] = []

        def tap(hidden: Grid) -> Grid:
            residuals.append(fusions[len(residuals)](hidden))
            return hidden

        kernel = self.conv_in.weight if kernel is None else kernel
        hidden = conv2d(canvas, kernel, self.conv_in.bias, padding="same")
        hidden = run_layers(self, hidden, timestep, None, tap)
        return Control(residuals, run_head(self, hidden) if self.has_head else None)


class BackgroundBranch(nn.Module):
    """A base model's UNet, taken over and given a zero input channel for the opacity."""

    def __init__(self, unet: Any, stacked: bool = False) -> None:
        super().__init__()
        narrow = unet.conv_in
        unet.conv_in = nn.Conv2d(narrow.in_channels + 1, narrow.out_channels, 3, padding=1)
        unet.conv_in.weight = nn.Parameter(pad(narrow.weight.detach(), (0, 0, 0, 0, 0, 1)))
        unet.conv_in.bias = narrow.bias
        self.unet, self.stacked = unet, stacked

    def forward(
        self, canvas: Grid, timestep: Tensor, text: Text | None, residuals: Sequence[Grid] = ()
    ) -> Grid:
        """The noise on the canvas. Unless `stacked`, residuals join only its right half."""
        waiting = list(residuals)

        def fuse(hidden: Grid) -> Grid:
            if not residuals:
                return hidden
            if self.stacked:
                return hidden + waiting.pop(0)
            left, right = hidden.chunk(2, dim=-1)
            return torch.cat([left, right + repeat_to(right_half(waiting.pop(0)), right)], dim=-1)

        hidden = run_layers(self.unet, self.unet.conv_in(canvas), timestep, text, fuse)
        return run_head(self.unet, hidden)


def textless_unet(config: Mapping[str, Any]) -> Any:
    """Stable Diffusion's class insists on cross-attention, so that is taken out afterwards."""
    if config.get("_class_name") == "UNet2DModel":
        return UNet2DModel.from_config({**config})
    unet: Any = UNet2DConditionModel.from_config({**config, "cross_attention_dim": 1})
    for module in list(unet.modules()):
        if hasattr(module, "attn2"):
            module.register_module("attn2", None)
            module.register_module("norm2", None)
    return unet


def right_half(canvas: Grid) -> Grid:
    return canvas.chunk(2, dim=-1)[1]


def enable_gradient_checkpointing(branch: nn.Module) -> None:
    """Recompute each layer in the backward pass, instead of keeping its activations."""
    block: Any
    for block in branch.modules():
        if hasattr(block, "resnets"):
            block.gradient_checkpointing = True


def _zero_convolution(width: int) -> nn.Conv2d:
    convolution = nn.Conv2d(width, width, 1)
    for parameter in convolution.parameters():
        nn.init.zeros_(parameter)
    return convolution
