"""The shadow finder's layers. `CARD.md` says how they were trained.

The reader marks every shadow and every thing in a picture. The matcher is shown only those marks,
the brightness and the element's mask, and says which shadow is the element's. Since it never sees
what things look like, what it learns from made-up scenes holds for real ones.
"""

from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import torch
from jaxtyping import Float
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn.functional import (
    avg_pool2d,
    interpolate,
    layer_norm,
    max_pool2d,
    pixel_shuffle,
    pixel_unshuffle,
)
from transformers import Dinov2Model

from blobsmith.arrays import BLACK_OFFSET
from blobsmith.models.hub import load_pretrained
from blobsmith.models.layers import Layers
from blobsmith.shadows.finder import CELLS, SIDE, TOKENS

DINO_LAYERS, DINO_WIDTH = (4, 8, 12), 384

Cells: TypeAlias = Float[Tensor, "batch channels cells cells"]
Tokens: TypeAlias = Float[Tensor, "batch features tokens tokens"]


class Logits(NamedTuple):
    shadow: Cells  # Anything's.
    thing: Cells
    own: Cells  # The element's shadow, where it is plain to see.
    halo: Cells  # The same, out to its faintest tail.


class Marker(Layers):
    """All that `Finder` runs: DINOv2, and then our network."""

    def __init__(self, dinov2: Path, weights: Path) -> None:
        super().__init__()
        self.dinov2, self.network = load_pretrained(Dinov2Model, dinov2), ShadowNetwork()
        self.network.load_state_dict(load_file(weights))

    def examples(self) -> tuple[Tensor, ...]:
        return torch.zeros(1, 3, SIDE, SIDE), torch.zeros(CELLS, CELLS, 3), torch.ones(CELLS, CELLS)

    def forward(self, batch: Tensor, colours: Tensor, element: Tensor) -> tuple[Tensor, ...]:
        tokens = tokens_of(self.dinov2, batch)
        logits = self.network(colours.permute(2, 0, 1)[None], tokens, element[None, None])
        return tuple(one[0, 0].sigmoid() for one in logits)


def tokens_of(dinov2: Any, batch: Tensor) -> Tokens:
    """Early layers know texture, and late ones what things are."""
    layers = dinov2(batch, output_hidden_states=True).hidden_states
    tokens = [layer_norm(layers[index][:, 1:], [DINO_WIDTH]) for index in DINO_LAYERS]
    return torch.cat(tokens, dim=-1).unflatten(1, (TOKENS, TOKENS)).permute(0, 3, 1, 2)


class ShadowNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.reader, self.matcher = Reader(), Matcher()

    def forward(self, colours: Cells, tokens: Tokens, element: Cells) -> Logits:
        """`colours` are sRGB in [0, 1], and `element` is how much of each cell it covers."""
        shadow, thing = self.reader(colours, tokens).split(1, dim=1)
        hints = hints_of(torch.cat([shadow, thing], dim=1).sigmoid(), colours, element)
        offset, trust, halo = _doubled(self.matcher(hints)).split(1, dim=1)
        return Logits(shadow, thing, own_shadow(offset, trust, shadow), halo)


class Reader(nn.Module):
    """Gives the logits `shadow` and `thing`."""

    def __init__(self) -> None:
        super().__init__()
        self.project = nn.Sequential(nn.Dropout2d(0.15), nn.Conv2d(3 * DINO_WIDTH, 64, 1))
        self.unet = _UNet(4 * 9, (32, 48, 64), 4 * 2)

    def forward(self, colours: Cells, tokens: Tokens) -> Cells:
        logs = (colours + BLACK_OFFSET).log()
        seen = torch.cat([logs + 1, 2 * (logs - _blurred(logs, 16)), _contrasts(colours)], dim=1)
        return pixel_shuffle(self.unet(pixel_unshuffle(seen, 2), self.project(tokens)), 2)


class Matcher(nn.Module):
    """From `hints_of`, gives the offset and the trust for `own_shadow`, and the logit `halo`."""

    def __init__(self) -> None:
        super().__init__()
        self.unet = _UNet(9, (16, 32, 56, 80), 3)

    def forward(self, hints: Cells) -> Cells:
        return self.unet(torch.cat([hints, _bearings(hints[:, -1:])], dim=1))


def hints_of(marks: Cells, colours: Cells, element: Cells) -> Cells:
    """All that the matcher is shown, at half size. `marks` are the reader's probabilities."""
    around = torch.cat([marks, _contrasts(colours)], dim=1) * (1 - element)
    return avg_pool2d(torch.cat([around, element], dim=1), 2)


def own_shadow(offset: Cells, trust: Cells, shadow: Cells) -> Cells:
    """The matcher only shifts the reader's logits, whose edges are the finer."""
    return offset + trust.sigmoid() * shadow


class _UNet(nn.Module):
    def __init__(self, inputs: int, widths: tuple[int, ...], outputs: int) -> None:
        super().__init__()
        self.enter, deepest = _block(inputs, widths[0]), widths[-1]
        self.downs = nn.ModuleList(_block(*pair, stride=2) for pair in pairwise(widths))
        self.middle = nn.ModuleList(_block(deepest, deepest, dilation=step) for step in (1, 2, 4))
        self.narrow = nn.ModuleList(nn.Conv2d(wide, less, 1) for less, wide in pairwise(widths))
        self.ups = nn.ModuleList(_block(width, width) for width in widths[:-1])
        self.leave = nn.Conv2d(widths[0], outputs, 1)

    def forward(self, cells: Cells, at_the_bottom: Tensor | float = 0) -> Cells:
        levels = [self.enter(cells.contiguous(memory_format=torch.channels_last))]
        for down in self.downs:
            levels.append(down(levels[-1]))
        cells = levels.pop() + at_the_bottom
        for block in self.middle:
            cells = cells + block(cells)
        for narrow, up in reversed(list(zip(self.narrow, self.ups, strict=True))):
            cells = up(levels.pop() + _doubled(narrow(cells)))
        return self.leave(cells)


def _block(inputs: int, outputs: int, stride: int = 1, dilation: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, 3, stride, dilation, dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def _contrasts(colours: Cells) -> Cells:
    """How much darker each cell is than its near and far surroundings, and than their brightest."""
    brightness = (colours + BLACK_OFFSET).log().mean(dim=1, keepdim=True)
    brightest = _blurred(max_pool2d(avg_pool2d(brightness, 8), 5, 1, 2), 1)
    references = _blurred(brightness, 4), _blurred(brightness, 16), brightest
    return (3 * (brightness - torch.cat(references, dim=1))).asinh()


def _blurred(cells: Cells, step: int) -> Cells:
    coarse = avg_pool2d(avg_pool2d(cells, step), 3, 1, 1, count_include_pad=False)
    return interpolate(coarse, CELLS, mode="bilinear")


def _bearings(element: Cells) -> Cells:
    """Where each cell lies from the element's middle and from its foot, in its own sizes."""
    places = torch.arange(element.shape[-1], device=element.device)
    xs, ys, area = places.view(1, 1, 1, -1), places.view(1, 1, -1, 1), element.sum((2, 3), True)

    def mean(values: Tensor) -> Tensor:
        return (element * values).sum((2, 3), True) / (area + 1e-6)

    across, down = xs - mean(xs), ys - mean(ys)
    width, height = (2 * mean(offsets**2).sqrt() + 1 for offsets in (across, down))
    below = ys - (ys * (element > 0.2)).amax((2, 3), True)
    bearings = across / (width + height), down / (width + height), below / height
    return torch.cat([one.expand_as(element) for one in bearings], dim=1).asinh()


def _doubled(cells: Cells) -> Cells:
    return interpolate(cells, scale_factor=2, mode="bilinear")
