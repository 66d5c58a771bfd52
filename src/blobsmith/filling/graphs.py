"""The layers of the fill's pretrained networks. Only an export needs this file."""

from pathlib import Path
from types import MappingProxyType

import torch
from torch import Tensor
from transformers import Dinov2Model, ViTMAEForPreTraining

from blobsmith.errors import BlobsmithError
from blobsmith.models.hub import load_pretrained
from blobsmith.models.layers import Layers


class Painter(Layers):
    """A masked autoencoder (He et al. 2022): it sees some squares, and paints them all."""

    varying = MappingProxyType({1: (0,)})

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.mae = load_pretrained(ViTMAEForPreTraining, folder)
        if self.mae.config.norm_pix_loss:
            raise BlobsmithError(f"the MAE in {folder} paints no true colours (norm_pix_loss)")
        # The library draws the squares to show from `noise`. Here that argument names them.
        self.mae.vit.embeddings.random_masking = lambda squares, shown: (squares[:, shown], 0, 0)

    def examples(self) -> tuple[Tensor, ...]:
        side, square = self.mae.config.image_size, self.mae.config.patch_size
        return torch.zeros(1, 3, side, side), torch.arange(3), torch.arange((side // square) ** 2)

    def forward(self, batch: Tensor, shown: Tensor, turns: Tensor) -> tuple[Tensor]:
        """`turns` has each square's place in a list that starts with those `shown`."""
        seen = self.mae.vit(batch, noise=shown).last_hidden_state
        return (self.mae.unpatchify(self.mae.decoder(seen, turns[None]).logits)[0],)


class PatchTokens(Layers):
    """DINOv2's, after its last norm, of a picture whose sides are multiples of 14 pixels."""

    varying, step = MappingProxyType({0: (2, 3)}), 14

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.dinov2 = load_pretrained(Dinov2Model, folder)

    def examples(self) -> tuple[Tensor, ...]:
        return (torch.zeros(1, 3, 126, 154),)

    def forward(self, batch: Tensor) -> tuple[Tensor]:
        return (self.dinov2(batch).last_hidden_state[0, 1:],)
