"""A masked autoencoder (He et al. 2022): it sees some squares of a picture, and paints the rest."""

from pathlib import Path
from threading import Lock

import torch
from jaxtyping import Bool, Float
from torch import Tensor
from transformers import ViTMAEForPreTraining

from blobsmith.errors import BlobsmithError
from blobsmith.models.devices import check_finite, is_quick_in_bfloat16
from blobsmith.models.hub import load_pretrained
from blobsmith.models.inputs import IMAGENET_MEAN, IMAGENET_STD


class Mae:
    def __init__(self, folder: Path, device: torch.device) -> None:
        self._model, self._lock = load_pretrained(ViTMAEForPreTraining, folder), Lock()
        if self._model.config.norm_pix_loss:
            raise BlobsmithError(f"the MAE in {folder} paints no true colours (norm_pix_loss)")
        self._model.to(device, torch.bfloat16 if is_quick_in_bfloat16(device) else torch.float32)
        self.side: int = self._model.config.image_size
        self.square: int = self._model.config.patch_size

    @torch.inference_mode()
    def paint(
        self, picture: Float[Tensor, "3 side side"], shown: Bool[Tensor, "rows columns"]
    ) -> Float[Tensor, "3 side side"]:
        """The picture, in [0, 1], with every square that isn't `shown` painted anew."""
        mean, std = (torch.tensor(one)[:, None, None] for one in (IMAGENET_MEAN, IMAGENET_STD))
        batch = ((picture - mean) / std)[None].to(self._model.device, self._model.dtype)
        order = (~shown).flatten()[None].float().to(batch.device)
        with self._lock:  # The model shows the squares that come first, as many as this leaves.
            self._model.config.mask_ratio = 1 - (int(shown.sum()) + 0.5) / shown.numel()
            squares = self._model(batch, noise=order).logits
        check_finite("the MAE", squares)
        painted = self._model.unpatchify(squares)[0].float().cpu() * std + mean
        is_shown = shown.repeat_interleave(self.square, 0).repeat_interleave(self.square, 1)
        return torch.where(is_shown, picture, painted.clamp(0, 1))
