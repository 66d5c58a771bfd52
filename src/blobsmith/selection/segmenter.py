"""SAM 2.1. Places are given as fractions of the photo's width and height."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from blobsmith.arrays import Srgb, digest
from blobsmith.geometry import Point
from blobsmith.models.devices import check_finite, pick_device
from blobsmith.models.hub import fingerprint, load_pretrained
from blobsmith.models.inputs import imagenet_batch
from blobsmith.progress import announce
from blobsmith.selection.cache import cached
from blobsmith.selection.proposal import Corners, Proposal


class Segmenter:
    def __init__(self, folder: Path, device: str | None) -> None:
        from transformers import Sam2Model

        self.folder, self.device = folder, pick_device(device)
        self.model = load_pretrained(Sam2Model, folder).to(self.device)
        self.side: int = self.model.config.prompt_encoder_config.image_size

    def embed(self, picture: Srgb) -> list[Tensor]:
        """The slow half of SAM, which doesn't depend on the prompt."""
        stored = cached(digest(picture, fingerprint(self.folder)), lambda: self._encode(picture))
        return [stored[name].to(self.device, self.model.dtype) for name in sorted(stored)]

    @torch.inference_mode()
    def propose(
        self,
        embedding: list[Tensor],
        *,
        at: Sequence[Point] = (),
        not_at: Sequence[Point] = (),
        box: Corners | None = None,
    ) -> list[Proposal]:
        """SAM's three readings of a prompt: roughly the whole, a part and a detail."""
        prompt = {}
        if at or not_at:
            prompt["input_points"] = self._in_pixels([[[*at, *not_at]]])
            labels = [1] * len(at) + [0] * len(not_at)
            prompt["input_labels"] = torch.tensor([[labels]], device=self.device)
        if box:
            prompt["input_boxes"] = self._in_pixels([[box]])
        output = self.model(image_embeddings=embedding, multimask_output=True, **prompt)
        masks, scores = output.pred_masks[0, 0].float().cpu(), output.iou_scores[0, 0]
        check_finite("the selector model", masks, scores)
        return [Proposal(*pair) for pair in zip(masks.numpy(), scores.tolist(), strict=True)]

    @torch.inference_mode()
    def _encode(self, picture: Srgb) -> dict[str, Tensor]:
        announce("Encoding the photo")
        batch = imagenet_batch(picture, self.side, self.side).to(self.device, self.model.dtype)
        # Rounded before first use, so that a cached embedding gives the very same mask.
        levels = [level.half() for level in self.model.get_image_embeddings(batch)]
        check_finite("the selector model", *levels)
        return {f"level{index}": level for index, level in enumerate(levels)}

    def _in_pixels(self, fractions: Any) -> Tensor:
        return torch.tensor(fractions, dtype=self.model.dtype, device=self.device) * self.side - 0.5
