"""What a network on pixels is told besides the noisy picture."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import torch
from jaxtyping import Bool, Float
from torch import Tensor
from torch.nn.functional import adaptive_avg_pool2d, avg_pool2d, interpolate, pad

from blobsmith.blobctrl.model.conditioning import Conditioning, stacked_shares
from blobsmith.blobctrl.model.description import Description
from blobsmith.blobctrl.model.fusion import Weight
from blobsmith.blobctrl.model.pixels.foreground import cutouts_laid_out, laid_out
from blobsmith.blobctrl.model.unet import Grid

_RELAXATIONS = 8


class Pictures(NamedTuple):
    """A batch of conditioning, with pixels in [−1, 1]."""

    background: Grid
    foreground: Grid  # A photo model's is premultiplied by its matte, a fourth channel.
    elements: Float[Tensor, "batch elements ..."]  # Their pictures, or DINOv2's features of those.
    shares: Float[Tensor, "batch elements rows columns"]
    painted: Bool[Tensor, "batch 1 height width"]

    @classmethod
    def of(
        cls, batch: Sequence[Conditioning], device: torch.device, model: Description, cell: int
    ) -> Self:
        def signed(pictures: object) -> Tensor:
            return torch.from_numpy(np.array(pictures)).to(device).movedim(-1, -3) / 127.5 - 1

        if model.preset == "photo":
            foreground = (
                torch.from_numpy(np.array([*map(cutouts_laid_out, batch)]))
                .to(device)
                .movedim(-1, -3)
            )
            foreground[:, :3] = 2 * foreground[:, :3] - foreground[:, 3:]
        else:
            foreground = signed(
                [laid_out(one) if model.stacked else one.foreground for one in batch]
            )
        shares = stacked_shares(batch, cell).to(device)
        return cls(
            signed([one.background for one in batch]),
            foreground,
            signed([one.element_pictures(shares.shape[1]) for one in batch]),
            shares,
            torch.from_numpy(np.array([one.painted for one in batch]))[:, None].to(device),
        )

    def smoothed_over(self) -> Grid:
        """The background, with the colours around each blob spread across it."""
        return self._across_blobs(self.background)

    def roughness(self, smoothed: Grid) -> Float[Tensor, "batch 1 height width"]:
        """The deviation of the fine detail around each blob, likewise."""
        energy = (smoothed - _blurred(smoothed)).square().mean(dim=1, keepdim=True)
        return self._across_blobs(_blurred(_blurred(energy))).sqrt()

    def _across_blobs(self, values: Grid) -> Grid:
        known = ~self.painted
        return _membrane(torch.cat([values * known, known], dim=1))


class Controls(NamedTuple):
    strength: Weight
    latent: Weight  # 1 to keep, 0 to drop.
    features: Weight


def _membrane(sums: Grid) -> Grid:
    """From values that are weighted by a last channel, to those and smooth ones between them."""
    values, share = sums[:, :-1], sums[:, -1:]
    height, width = size = sums.shape[2:]
    if height == width == 1:
        return values / share.clamp_min(1e-6)
    coarse = _membrane(adaptive_avg_pool2d(sums, ((height + 1) // 2, (width + 1) // 2)))
    filled = values + (1 - share) * interpolate(coarse, size, mode="bilinear")
    for _ in range(_RELAXATIONS):  # Or there would be a step at the rim.
        filled = values + (1 - share) * _blurred(filled)
    return filled


def _blurred(values: Grid) -> Grid:
    return avg_pool2d(pad(values, (1, 1, 1, 1), "replicate"), 3, 1)
