"""The selection models' layers. Only an export needs this file."""

from pathlib import Path
from types import MappingProxyType
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import interpolate, max_pool2d, pad, scaled_dot_product_attention
from transformers import DetrForObjectDetection, OwlViTForObjectDetection, Sam2Model

from blobsmith.models.hub import load_pretrained
from blobsmith.models.layers import Layers
from blobsmith.selection.clip_tokens import LENGTH


class SamEncoder(Layers):
    """From a picture whose sides are multiples of 32 pixels, to the embedding's three levels."""

    varying, step = MappingProxyType({0: (2, 3)}), 32

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.sam = load_pretrained(Sam2Model, folder)

    def examples(self) -> tuple[Tensor, ...]:
        return (torch.zeros(1, 3, 480, 544),)  # Several windows each way, at every stage.

    def forward(self, batch: Tensor) -> tuple[Tensor, ...]:
        hiera, decoder = self.sam.vision_encoder.backbone, self.sam.mask_decoder
        cells, stages = hiera.patch_embed(batch), []
        cells = cells + _places(hiera, *cells.shape[1:3])
        for index, block in enumerate(hiera.blocks):
            cells = _hiera_block(block, cells)
            if index in hiera.stage_ends:
                stages.append(cells)
        *_, coarse, middle, fine = self.sam.vision_encoder.neck(stages)[0]
        no_memory = self.sam.no_memory_embedding.view(1, -1, 1, 1)
        return decoder.conv_s0(fine), decoder.conv_s1(middle), coarse + no_memory


def _hiera_block(block: Any, cells: Tensor) -> Tensor:
    """The library's block, whose own arithmetic on sizes takes the exporter many minutes."""
    normed, attention, side = block.layer_norm1(cells), block.attn, block.window_size
    if block.query_stride:
        cells = _pooled(block.proj(normed))
    if side:
        rows, columns = ((size + side - 1) // side for size in normed.shape[1:3])
        more = 0, 0, 0, columns * side - normed.shape[2], 0, rows * side - normed.shape[1]
        normed = pad(normed, more).view(rows, side, columns, side, block.dim).transpose(1, 2)
        normed = normed.reshape(rows * columns, side, side, block.dim)
    queries, keys, values = attention.qkv(normed).chunk(3, dim=-1)
    if block.query_stride:
        queries, side = _pooled(queries), side // 2
    seen = _attended(queries, keys, values, attention.num_attention_heads)
    if side:
        seen = seen.reshape(rows, columns, side, side, block.dim_out).transpose(1, 2)
        seen = seen.reshape(1, rows * side, columns * side, block.dim_out)
        seen = pad(seen, (0, 0, 0, cells.shape[2] - seen.shape[2], 0, cells.shape[1] - rows * side))
    cells = cells + attention.proj(seen.reshape(cells.shape))
    return cells + block.mlp(block.layer_norm2(cells))


def _places(hiera: Any, rows: int, columns: int) -> Tensor:
    """The library's position embedding. Its bicubic stretch is far quicker as two matrices."""
    coarse, window = hiera.pos_embed[0], hiera.pos_embed_window[0]
    down, across = (
        interpolate(torch.eye(few)[None, None], (many, few), mode="bicubic")[0, 0]
        for few, many in zip(coarse.shape[1:], (rows, columns), strict=True)
    )
    windows = window.tile(rows // window.shape[1], columns // window.shape[2])
    return (down @ coarse @ across.T + windows).permute(1, 2, 0)


def _attended(queries: Tensor, keys: Tensor, values: Tensor, heads: int) -> Tensor:
    """ONNX Runtime's own operator never holds all the scores, which would take half a gigabyte."""
    tokens = [one.flatten(1, 2) for one in (queries, keys, values)]
    if torch.onnx.is_in_onnx_export():
        return torch.onnx.ops.symbolic(
            "com.microsoft::MultiHeadAttention",
            tokens,
            {"num_heads": heads},
            dtype=queries.dtype,
            shape=tokens[0].shape,
            version=1,
        )
    split = (one.unflatten(2, (heads, -1)).transpose(1, 2) for one in tokens)
    return scaled_dot_product_attention(*split).transpose(1, 2)


def _pooled(cells: Tensor) -> Tensor:
    return max_pool2d(cells.permute(0, 3, 1, 2), 2).permute(0, 2, 3, 1)


class SamDecoder(Layers):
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


class Detr(Layers):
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


class OwlVit(Layers):
    """From a square picture and a phrase's tokens, to each square's logit and box."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.owl = load_pretrained(OwlViTForObjectDetection, folder)

    def examples(self) -> tuple[Tensor, ...]:
        side = self.owl.config.vision_config.image_size
        return torch.zeros(1, 3, side, side), torch.arange(1, LENGTH + 1)

    def forward(self, batch: Tensor, tokens: Tensor) -> tuple[Tensor, Tensor]:
        found = self.owl(input_ids=tokens[None], pixel_values=batch)
        return found.logits[0, :, 0], found.pred_boxes[0]
