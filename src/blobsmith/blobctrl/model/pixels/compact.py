"""The compact model's layers: both branches, and an encoder in DINOv2's place."""

from jaxtyping import Float
from torch import Tensor, nn
from torch.nn.functional import pixel_shuffle, pixel_unshuffle

from blobsmith.blobctrl.model.branches import BackgroundBranch, ForegroundBranch, textless_unet
from blobsmith.blobctrl.model.fusion import Branches, Cues
from blobsmith.blobctrl.model.pixels.inputs import Controls, Pictures
from blobsmith.blobctrl.model.unet import Grid

CELL = 2  # Squares of pixels this wide are folded into channels, which loses nothing.
_FEATURES = 32
_LABEL_GAIN = 5  # Spreads the noise's log-variance over the time embedding's wavelengths.
_UNET = {
    "out_channels": 3 * CELL**2,
    "block_out_channels": (32, 48, 64),
    "down_block_types": ("DownBlock2D",) * 3,
    "up_block_types": ("UpBlock2D",) * 3,
    "layers_per_block": 1,
    "norm_num_groups": 8,
    "attention_head_dim": 2,
    "time_embedding_dim": 64,
}


class CompactNetwork(nn.Module):
    cell = CELL

    def __init__(self, stacked: bool = False) -> None:
        super().__init__()
        unet = _UNET | {"in_channels": (1 + stacked) * 3 * CELL**2}
        foreground = ForegroundBranch(unet | {"conditioning_channels": 1 + _FEATURES}, head=True)
        background = BackgroundBranch(textless_unet(unet), stacked)
        for head in (foreground.get_submodule("conv_out"), background.unet.conv_out):
            for parameter in head.parameters():
                nn.init.zeros_(parameter)
        self.branches = Branches(foreground, background)
        self.encoder = nn.Sequential(
            *_halving(3, 16),
            *_halving(16, 32),
            *_halving(32, 64),
            nn.AdaptiveAvgPool2d(4),
            nn.Flatten(),
            nn.Linear(64 * 4 * 4, _FEATURES),
            nn.LayerNorm(_FEATURES),
        )

    def forward(
        self, noisy: Grid, log_variance: Tensor, pictures: Pictures, controls: Controls
    ) -> Float[Tensor, "predictions batch 3 height width"]:
        features = self.encoder(pictures.elements.flatten(0, 1) - 1)  # White becomes 0.
        cues = Cues(
            pixel_unshuffle(pictures.background, CELL),
            pixel_unshuffle(pictures.foreground, CELL),
            pictures.shares,
            features.unflatten(0, pictures.elements.shape[:2]),
        ).keeping(latent=controls.latent, features=controls.features)
        label = _LABEL_GAIN * log_variance
        folded = self.branches(pixel_unshuffle(noisy, CELL), label, cues, controls.strength)
        return pixel_shuffle(folded, CELL)


def _halving(channels: int, width: int) -> list[nn.Module]:
    return [nn.Conv2d(channels, width, 4, stride=2, padding=1), nn.GroupNorm(4, width), nn.SiLU()]
