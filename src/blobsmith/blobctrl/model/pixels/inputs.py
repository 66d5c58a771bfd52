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
        known = ~self.painted
        sums = torch.cat([self.background * known, known], dim=1)

        def spread(sums: Grid) -> Grid:
            colours, share = sums.split(3, dim=1)
            height, width = size = sums.shape[2:]
            if height == width == 1:
                return colours / share.clamp_min(1e-6)
            coarse = spread(adaptive_avg_pool2d(sums, ((height + 1) // 2, (width + 1) // 2)))
            filled = colours + (1 - share) * interpolate(coarse, size, mode="bilinear")
            for _ in range(_RELAXATIONS):  # Or there would be a step at the rim.
                around = avg_pool2d(pad(filled, (1, 1, 1, 1), "replicate"), 3, 1)
                filled = colours + (1 - share) * around
            return filled

        return spread(sums)


class Controls(NamedTuple):
    strength: Weight
    latent: Weight  # 1 to keep, 0 to drop.
    features: Weight
