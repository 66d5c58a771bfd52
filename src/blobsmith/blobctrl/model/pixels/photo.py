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

_DOUBT = 0.1  # Under noise of more than this deviation, a draft counts for more than the state.
_LEFT_OPEN = 0.4  # The deviation about a draft, as a share of a whole picture's.
_LAST_GAIN = 100  # AdamW moves a weight by about its rate a step, and this one has far to go.
_BLOCKS = {"DownBlock2D", "AttnDownBlock2D", "UpBlock2D", "AttnUpBlock2D"}


class PhotoNetwork(nn.Module):
    """Each branch denoises what a rough draft leaves to be explained.

    The background's draft is smoothed over, and the foreground's has the element on top. So the
    foreground draws the element from the first step, and only the fusions have to be learnt.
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
        """Other inputs than the noisy picture less its draft count for zero, as the fusions do."""
        kernel = weights["conv_in.weight"]
        for branch, before, known in [
            (self.branches.foreground, 4, torch.cat([-kernel, kernel], dim=1)),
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
        trust, (colours, matte) = variance / (_DOUBT**2 + variance), pictures.foreground.split(3, 1)
        spread = 1 - trust * (1 - _LEFT_OPEN)
        element = trust * (colours - matte * empty) * (spread**2 + variance).rsqrt()  # As `seen`.
        # At their own length, so many features would swamp the first layer within a few steps.
        features = normalize(pictures.elements, dim=-1)
        foreground = torch.cat([pictures.foreground, element], dim=1)
        cues = Cues(pictures.background, foreground, pictures.shares, features)
        cues = cues.keeping(latent=controls.latent, features=controls.features)

        def unet(seen: Grid, timestep: Tensor) -> Tensor:
            return self.branches(seen, timestep, cues, controls.strength)

        draft = trust * empty
        rest = self.base.denoised(unet, (noisy - draft) / spread, variance.sqrt() / spread)
        fused, *own = draft + spread * rest
        if own:
            share = weighted(cues.foreground[:, 3:4], controls.strength)
            fused = fused + _LAST_GAIN * self.last_fusion * share * (own[0] - fused)
        return torch.stack([fused, *own])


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
