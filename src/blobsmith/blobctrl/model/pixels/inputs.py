"""What a network on pixels is told besides the noisy picture."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import torch
from jaxtyping import Bool, Float
from torch import Tensor

from blobsmith.blobctrl.model.conditioning import Conditioning, stacked_shares
from blobsmith.blobctrl.model.fusion import Weight
from blobsmith.blobctrl.model.pixels.foreground import laid_out
from blobsmith.blobctrl.model.unet import Grid


class Pictures(NamedTuple):
    """A batch of conditioning, with pixels in [−1, 1]."""

    background: Grid
    foreground: Grid
    elements: Float[Tensor, "batch elements ..."]  # Their pictures, or DINOv2's features of those.
    shares: Float[Tensor, "batch elements rows columns"]
    painted: Bool[Tensor, "batch 1 height width"]

    @classmethod
    def of(
        cls, batch: Sequence[Conditioning], device: torch.device, stacked: bool, cell: int
    ) -> Self:
        def signed(pictures: object) -> Tensor:
            return torch.from_numpy(np.array(pictures)).to(device).movedim(-1, -3) / 127.5 - 1

        shares = stacked_shares(batch, cell).to(device)
        return cls(
            signed([one.background for one in batch]),
            signed([laid_out(one) if stacked else one.foreground for one in batch]),
            signed([one.element_pictures(shares.shape[1]) for one in batch]),
            shares,
            torch.from_numpy(np.array([one.painted for one in batch]))[:, None].to(device),
        )


class Controls(NamedTuple):
    strength: Weight
    latent: Weight  # 1 to keep, 0 to drop.
    features: Weight
