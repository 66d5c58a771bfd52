"""The photo model's layers: both branches start as one pretrained model of pixels."""

from collections.abc import Mapping

import torch
from jaxtyping import Float
from torch import Tensor, nn
from torch.nn.functional import normalize, pad

from blobsmith.blobctrl.model.branches import BackgroundBranch, ForegroundBranch, textless_unet
from blobsmith.blobctrl.model.fusion import Branches, Cues, weighted
from blobsmith.blobctrl.model.pixels.inputs import Controls, Pictures
from blobsmith.blobctrl.model.unet import Grid
from blobsmith.errors import BlobsmithError
from blobsmith.models.pixel_unet import PixelUnet

# A doubt is how far pixels in [−1, 1] usually are from a draft. On a plain wall, that is not far.
_LEAST_DOUBT, _MOST_DOUBT, _PER_ROUGHNESS = 0.02, 0.3, 4
_ELEMENT_DOUBT = 0.06
_SOLID = 0.25  # From this much of the matte, the foreground's head has a pixel to itself.
_LAST_GAIN = 100  # AdamW moves a weight by about its rate a step, and this one has far to go.
_BLOCKS = {"DownBlock2D", "AttnDownBlock2D", "UpBlock2D", "AttnUpBlock2D"}


class PhotoNetwork(nn.Module):
    """Each branch mends a rough draft, to which the noisy picture adds more as it clears.

    The background's draft is smoothed over, and the foreground's has the element on top. So even
    under heavy noise the pretrained layers see a photo, with its surroundings clean.
    """

    cell = 1

    def __init__(self, base: PixelUnet, features: int) -> None:
        super().__init__()
        self.base, unet = base, base.unet | {"_class_name": "UNet2DModel"}
        front = unet | {"in_channels": 4 + 2 * 3, "conditioning_channels": 1 + features}
        back = textless_unet(unet | {"in_channels": 2 * 3})
        self.branches = Branches(ForegroundBranch(front, head=True), BackgroundBranch(back, True))
        self.last_fusion = nn.Parameter(torch.zeros(()))  # Of the heads' outputs, in the matte.

    def start_as(self, weights: Mapping[str, Tensor]) -> None:
        """Other inputs than a branch's own draft count for zero, as the fusions do."""
        kernel = weights["conv_in.weight"]
        for branch, before, known in [
            (self.branches.foreground, 4, torch.cat([kernel, kernel], dim=1)),
            (self.branches.background.unet, 3, kernel),
        ]:
            after = branch.conv_in.in_channels - before - known.shape[1]
            widened = pad(known, (0, 0, 0, 0, before, after))
            branch.load_state_dict({**weights, "conv_in.weight": widened}, strict=False)

    def forward(
        self, noisy: Grid, log_variance: Tensor, pictures: Pictures, controls: Controls
    ) -> Float[Tensor, "predictions batch 3 height width"]:
        """From pixels in [−1, 1] with noise, to estimates of them without."""
        variance, empty = 4 * log_variance.exp(), pictures.smoothed_over()

        def weighed(draft: Grid, doubt: Tensor | float) -> tuple[Grid, Tensor]:
            """With the noisy picture, as two readings of one value. And the doubt that is left."""
            share = doubt**2 / (doubt**2 + variance)
            return draft + pictures.painted * share * (noisy - draft), (share * variance).sqrt()

        element = weighted(pictures.foreground, controls.latent)
        colours, matte = element.split(3, dim=1)
        ground = (_PER_ROUGHNESS * pictures.roughness(empty)).clamp(_LEAST_DOUBT, _MOST_DOUBT)
        back, back_doubt = weighed(empty, ground)
        front, front_doubt = weighed(
            colours + (1 - matte) * empty, ground + matte * (_ELEMENT_DOUBT - ground)
        )
        _, doubt = weighed(empty, _MOST_DOUBT)  # The base takes one level for a whole picture.
        foreground = torch.cat([element, (front - back) * (1 + doubt**2).rsqrt()], 1)  # As `seen`.
        # At their own length, so many features would swamp the first layer within a few steps.
        features = weighted(normalize(pictures.elements, dim=-1), controls.features)
        cues = Cues(pictures.background, foreground, pictures.shares, features)

        def unet(seen: Grid, timestep: Tensor) -> Tensor:
            return self.branches(seen, timestep, cues, controls.strength)

        fused, *heads = self.base.denoised(unet, back, doubt)
        fused = back + back_doubt / doubt * (fused - back)
        if not heads:
            return fused[None]
        own = front + front_doubt / doubt * (heads[0] - back)
        share = weighted((matte / _SOLID).clamp(max=1), controls.strength)
        return torch.stack([fused + _LAST_GAIN * self.last_fusion * share * (own - fused), own])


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
