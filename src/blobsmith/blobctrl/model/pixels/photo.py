"""The photo model's layers: both branches start as one pretrained model of pixels."""

from collections.abc import Mapping

import torch
from jaxtyping import Float
from torch import Tensor, nn
from torch.nn.functional import normalize, pad

from blobsmith.blobctrl.model.branches import BackgroundBranch, ForegroundBranch, textless_unet
from blobsmith.blobctrl.model.fusion import Branches, Cues
from blobsmith.blobctrl.model.pixels.inputs import Controls, Pictures
from blobsmith.blobctrl.model.unet import Grid
from blobsmith.errors import BlobsmithError
from blobsmith.models.pixel_unet import PixelUnet

_BLOCKS = {"DownBlock2D", "AttnDownBlock2D", "UpBlock2D", "AttnUpBlock2D"}


class PhotoNetwork(nn.Module):
    cell = 1

    def __init__(self, base: PixelUnet, features: int) -> None:
        super().__init__()
        self.base, unet = base, base.unet | {"_class_name": "UNet2DModel", "in_channels": 2 * 3}
        foreground = ForegroundBranch(unet | {"conditioning_channels": 1 + features}, head=True)
        self.branches = Branches(foreground, BackgroundBranch(textless_unet(unet), stacked=True))

    def start_as(self, weights: Mapping[str, Tensor]) -> None:
        """Each branch then does just what the base does: new inputs and fusions count for zero."""
        for branch in (self.branches.foreground, self.branches.get_submodule("background.unet")):
            after = branch.get_parameter("conv_in.weight").shape[1] - 2 * 3
            kernel = pad(weights["conv_in.weight"], (0, 0, 0, 0, 3, after))
            branch.load_state_dict({**weights, "conv_in.weight": kernel}, strict=False)

    def forward(
        self, noisy: Grid, log_variance: Tensor, pictures: Pictures, controls: Controls
    ) -> Float[Tensor, "predictions batch 3 height width"]:
        """From pixels in [−1, 1] with noise, to estimates of them without."""
        # At their own length, so many features would swamp the first layer within a few steps.
        features = normalize(pictures.elements, dim=-1)
        cues = Cues(pictures.background, pictures.foreground, pictures.shares, features)
        cues = cues.keeping(latent=controls.latent, features=controls.features)

        def unet(seen: Grid, timestep: Tensor) -> Tensor:
            return self.branches(seen, timestep, cues, controls.strength)

        return self.base.denoised(unet, noisy, 2 * torch.exp(log_variance / 2))


def check_base(name: str, base: PixelUnet, side: int) -> None:
    """For what the branches' shared forward pass takes for granted."""
    unet, multiple = base.unet, base.side_multiple
    is_plain = {*unet["down_block_types"], *unet["up_block_types"]} <= _BLOCKS
    is_plain &= unet.get("mid_block_type", "UNetMidBlock2D") == "UNetMidBlock2D"
    is_plain &= unet["downsample_type"] == unet["upsample_type"] == "conv"
    if not is_plain or unet["center_input_sample"] or unet["in_channels"] != 3:
        raise BlobsmithError(f"{name} is not a model of RGB pixels with DDPM's layers")
    if side % multiple:
        raise BlobsmithError(f"{name} needs a size that is a multiple of {multiple}, not {side}")
