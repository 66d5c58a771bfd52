"""The selection models' layers. Only a conversion, or a GPU, needs this file."""

from pathlib import Path
from types import MappingProxyType

import torch
from torch import Tensor
from transformers import DetrForObjectDetection, Sam2Model

from blobsmith.models.graph import Graph
from blobsmith.models.hub import load_pretrained

_STRIDES = 4, 8, 16  # Of SAM's three levels, in pixels.


class SamEncoder(Graph):
    """From a picture whose side is any multiple of 32 pixels, to the embedding's three levels."""

    def __init__(self, folder: Path, side: int) -> None:
        super().__init__()
        self.sam, self.side = load_pretrained(Sam2Model, folder), side

    def examples(self) -> tuple[Tensor, ...]:
        return (torch.zeros(1, 3, self.side, self.side),)

    def forward(self, batch: Tensor) -> tuple[Tensor, ...]:
        *finer, coarse = self.sam.get_image_features(batch).fpn_hidden_states
        levels = [*finer, coarse + self.sam.no_memory_embedding]
        return tuple(
            level.permute(1, 2, 0).unflatten(2, (self.side // stride, -1))
            for level, stride in zip(levels, _STRIDES, strict=True)
        )


class SamDecoder(Graph):
    """From any window of an embedding and a prompt, to all four masks and their scores.

    The library's forward pass gives one mask or the other three, and only at the full size.
    """

    varying = MappingProxyType({0: (2, 3), 1: (2, 3), 2: (2, 3), 3: (0, 1), 4: (0,), 5: (0,)})

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.sam = load_pretrained(Sam2Model, folder)
        del self.sam.vision_encoder

    def examples(self) -> tuple[Tensor, ...]:
        width = self.sam.config.mask_decoder_config.hidden_size
        levels = (
            torch.zeros(1, width // less, 5 * more, 7 * more)
            for less, more in ((8, 4), (4, 2), (1, 1))
        )
        return *levels, torch.zeros(5, 7, 2), torch.zeros(3, 2), torch.arange(3)

    def forward(
        self,
        fine: Tensor,
        middle: Tensor,
        coarse: Tensor,
        centres: Tensor,
        points: Tensor,
        labels: Tensor,
    ) -> tuple[Tensor, Tensor]:
        """The cells' `centres` are fractions of the picture, and the `points` are in its pixels."""
        decoder, prompter = self.sam.mask_decoder, self.sam.prompt_encoder
        prompt, _ = prompter(points[None, None], labels[None, None], None, None)
        asked = [decoder.obj_score_token, decoder.iou_token, decoder.mask_tokens]
        queries = torch.cat([*(one.weight for one in asked), prompt[0, 0]])
        unmasked = coarse + prompter.no_mask_embed.weight[..., None, None]
        places = self.sam.shared_image_embedding(centres).permute(2, 0, 1)[None]
        answers, seen = decoder.transformer(queries[None, None], unmasked, places, None)
        scores, tokens = decoder.iou_prediction_head(answers[0, 0, 1]), answers[0, 0, 2:6]

        pixels = decoder.upscale_conv1(seen[0].transpose(1, 2).reshape(coarse.shape)) + middle
        pixels = decoder.activation(decoder.upscale_layer_norm(pixels))
        pixels = decoder.activation(decoder.upscale_conv2(pixels) + fine)
        heads = zip(decoder.output_hypernetworks_mlps, tokens, strict=True)
        weights = torch.stack([head(token) for head, token in heads])
        return (weights @ pixels[0].flatten(1)).reshape(-1, *fine.shape[2:]), scores


class Detr(Graph):
    """From a picture of any size, to each query's logits and its box's centre and size."""

    varying = MappingProxyType({0: (2, 3)})

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.detr = load_pretrained(DetrForObjectDetection, folder)

    def examples(self) -> tuple[Tensor, ...]:
        return (torch.zeros(1, 3, 200, 300),)

    def forward(self, batch: Tensor) -> tuple[Tensor, Tensor]:
        found = self.detr(batch)
        return found.logits[0], found.pred_boxes[0]
