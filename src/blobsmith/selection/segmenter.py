"""SAM 2.1. Places are given as fractions of the picture's width and height."""

from collections.abc import Sequence
from dataclasses import astuple
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from blobsmith.arrays import Srgb, digest
from blobsmith.geometry import Box, Point
from blobsmith.models.devices import check_finite, is_quick_in_bfloat16, pick_device
from blobsmith.models.hub import fingerprint, load_pretrained
from blobsmith.models.inputs import imagenet_batch
from blobsmith.progress import announce
from blobsmith.selection.cache import cached
from blobsmith.selection.proposal import Corners, Proposal

_OUTSIDE = -12.0  # A logit.


class Segmenter:
    def __init__(self, folder: Path, device: str | None) -> None:
        from transformers import Sam2Model

        self.folder, self.device = folder, pick_device(device)
        self.model = load_pretrained(Sam2Model, folder).to(self.device)
        if is_quick_in_bfloat16(self.device):
            self.model.vision_encoder.to(torch.bfloat16)
        self.side: int = self.model.config.prompt_encoder_config.image_size

    def embed(self, picture: Srgb) -> list[Tensor]:
        """The slow half of SAM, which doesn't depend on the prompt."""
        stored = cached(digest(picture, fingerprint(self.folder)), lambda: self._encode(picture))
        return [stored[name].to(self.device, torch.float32) for name in sorted(stored)]

    @torch.inference_mode()
    def glance(self, picture: Srgb, side: int) -> list[Tensor]:
        """An embedding at any multiple of 32 pixels. Its cost follows its area."""
        batch = imagenet_batch(picture, side, side).to(self.device, torch.float32)
        with torch.autocast("cpu", torch.bfloat16, enabled=is_quick_in_bfloat16(self.device)):
            *finer, coarse = self.model.get_image_features(batch).fpn_hidden_states
        levels = [
            level.to(batch.dtype).permute(1, 2, 0).unflatten(2, (side // stride, -1))
            for level, stride in zip(
                [*finer, coarse + self.model.no_memory_embedding], (4, 8, 16), strict=True
            )
        ]
        check_finite("the selector model", *levels)
        return levels

    def propose(
        self,
        embedding: list[Tensor],
        *,
        at: Sequence[Point] = (),
        not_at: Sequence[Point] = (),
        box: Corners | None = None,
    ) -> list[Proposal]:
        """SAM's three readings of an ambiguous prompt: roughly the whole, a part and a detail."""
        return self.read(embedding, at=at, not_at=not_at, box=box)[1:]

    @torch.inference_mode()
    def read(
        self,
        embedding: list[Tensor],
        *,
        at: Sequence[Point] = (),
        not_at: Sequence[Point] = (),
        box: Corners | None = None,
        within: Corners = (0, 0, 1, 1),
    ) -> list[Proposal]:
        """SAM's reading of a prompt that leaves no doubt, and then those that `propose` gives.

        The library's forward pass gives one kind or the other, and only at the full size.
        """
        decoder, cells = self.model.mask_decoder, embedding[-1].shape[-1]
        window = Box.holding([side * cells for side in within])
        places, fine, middle, coarse = (
            _part(level, window, cells) for level in (self._places(cells), *embedding)
        )
        clicks = self._in_pixels([[[*at, *not_at]]]) if at or not_at else None
        labels = torch.tensor([[[1] * len(at) + [0] * len(not_at)]], device=self.device)
        prompt, _ = self.model.prompt_encoder(
            clicks, labels, self._in_pixels([[box]]) if box else None, None
        )
        asked = [decoder.obj_score_token, decoder.iou_token, decoder.mask_tokens]
        queries = torch.cat([*(one.weight for one in asked), prompt[0, 0]])
        unmasked = self.model.prompt_encoder.no_mask_embed.weight[..., None, None]
        answers, seen = decoder.transformer(queries[None, None], coarse + unmasked, places, None)
        scores, tokens = decoder.iou_prediction_head(answers[0, 0, 1]), answers[0, 0, 2:6]

        pixels = decoder.upscale_conv1(seen[0].mT.reshape(coarse.shape)) + middle
        pixels = decoder.activation(decoder.upscale_layer_norm(pixels))
        pixels = decoder.activation(decoder.upscale_conv2(pixels) + fine)
        heads = zip(decoder.output_hypernetworks_mlps, tokens, strict=True)
        masks = torch.tensordot(torch.stack([head(token) for head, token in heads]), pixels[0], 1)
        check_finite("the selector model", masks, scores)
        logits = torch.full((len(masks), *embedding[0].shape[-2:]), _OUTSIDE)
        _part(logits, window, cells).copy_(masks)
        return list(map(Proposal, logits.numpy(), scores.tolist()))

    def _encode(self, picture: Srgb) -> dict[str, Tensor]:
        announce("Encoding the photo")
        # Rounded before first use, so that a cached embedding gives the very same mask.
        levels = [level.half() for level in self.glance(picture, self.side)]
        return {f"level{index}": level for index, level in enumerate(levels)}

    def _places(self, cells: int) -> Tensor:
        centres = (torch.arange(cells, device=self.device) + 0.5) / cells
        grid = torch.stack(torch.meshgrid(centres, centres, indexing="xy"), dim=-1)
        return self.model.shared_image_embedding(grid).permute(2, 0, 1)[None]

    def _in_pixels(self, fractions: Any) -> Tensor:
        return torch.tensor(fractions, dtype=torch.float32, device=self.device) * self.side - 0.5


def _part(level: Tensor, window: Box, cells: int) -> Tensor:
    """The `window` of a level whose side spans so many `cells`."""
    x0, y0, x1, y1 = (side * level.shape[-1] // cells for side in astuple(window))
    return level[..., y0:y1, x0:x1]
