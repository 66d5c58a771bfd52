"""Both branches as one network, and what it is told besides the noisy latent."""

from typing import NamedTuple, Self

import torch
from jaxtyping import Float
from torch import Tensor, nn

from blobsmith.blobctrl.model.branches import BackgroundBranch, ForegroundBranch, right_half
from blobsmith.blobctrl.model.conditioning import canvas
from blobsmith.blobctrl.model.unet import Grid, Text, repeat_to
from blobsmith.blobs.fields import splat

Weight = float | Float[Tensor, "batch"]


class Cues(NamedTuple):
    background: Grid
    foreground: Grid
    shares: Float[Tensor, "batch elements height width"]  # The opacities, composited by depth.
    features: Float[Tensor, "batch elements features"]
    text: Text | None = None

    def keeping(self, *, latent: Weight, features: Weight) -> Self:
        """The paper's two feature drops: each is multiplied by 0 or 1."""
        return self._replace(
            foreground=weighted(self.foreground, latent),
            features=weighted(self.features, features),
        )


class Branches(nn.Module):
    """The paper's see their references beside the noisy latent, and `stacked` ones under it."""

    def __init__(self, foreground: ForegroundBranch, background: BackgroundBranch) -> None:
        super().__init__()
        self.foreground, self.background, self.stacked = foreground, background, background.stacked

    def forward(
        self, noisy: Grid, timestep: Tensor, cues: Cues, strength: Weight
    ) -> Float[Tensor, "predictions batch channels height width"]:
        """The fused prediction; then the foreground's own, if that ran and has a head.

        The foreground runs once for all prompts, and not at all for a strength of plain 0.
        """
        dtype, opacity = self.foreground.conv_in.weight.dtype, cues.shares.sum(1, keepdim=True)
        residuals, own = [], []
        if isinstance(strength, Tensor) or strength:
            if cues.features.shape[:2] == (1, 1):
                extra, kernel = opacity, self.foreground.fold(cues.features[0, 0])
            else:
                extra, kernel = torch.cat([opacity, splat(cues.shares, cues.features)], 1), None
            front = self._joined(cues.foreground, noisy, extra).to(dtype)
            control = self.foreground(front, timestep, kernel)
            residuals = [weighted(residual, strength) for residual in control.residuals]
            own = [] if control.noise is None else [control.noise]
        back = self._joined(cues.background, noisy, 1 - opacity).to(dtype)
        text = None if cues.text is None else cues.text.to(dtype)
        fused = self.background(back, timestep, text, residuals)
        predictions = torch.stack([repeat_to(one, fused) for one in (fused, *own)])
        return predictions if self.stacked else right_half(predictions)

    def _joined(self, *parts: Grid) -> Grid:
        return torch.cat(parts, dim=1) if self.stacked else canvas(*parts)


def weighted(batch: Tensor, weight: Weight) -> Tensor:
    if isinstance(weight, Tensor):
        return batch * weight.to(batch).view(-1, *[1] * (batch.ndim - 1))
    return batch * weight
