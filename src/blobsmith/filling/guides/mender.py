"""The mender: a small network of ours that makes one guess of an MAE's painting and patch drafts.

The MAE knows what things look like, but it blurs, it never sees the true pixels in the squares
that touch the hole, and it paints a ghost where a shadow hints at a thing. Patches have none of
those faults, and know nothing. The mender weighs the two in each place, and adds how rough that
place is and how sure it is of it. `CARD.md` says how it was trained.
"""

from itertools import pairwise
from pathlib import Path
from typing import TypeAlias

import torch
from jaxtyping import Float
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, interpolate, pixel_shuffle, pixel_unshuffle

from blobsmith.filling.guides.mae import SIDE
from blobsmith.models.layers import Layers

Maps: TypeAlias = Float[Tensor, "batch channels side side"]

_WIDTHS = 24, 48, 96
_LEAST_CONTRAST = 0.02


class Mender(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        deepest = _WIDTHS[-1]
        self.enter = nn.Conv2d(4 * 15, _WIDTHS[0], 3, padding=1)
        self.before = nn.ModuleList(_Block(width) for width in _WIDTHS[:-1])
        self.downs = nn.ModuleList(nn.Conv2d(*pair, 2, stride=2) for pair in pairwise(_WIDTHS))
        self.middle = nn.Sequential(_Block(deepest), _Block(deepest, 2), _Block(deepest, 3))
        self.narrow = nn.ModuleList(nn.Conv2d(wide, less, 1) for less, wide in pairwise(_WIDTHS))
        self.after = nn.ModuleList(_Block(width) for width in _WIDTHS[:-1])
        self.leave = nn.Conv2d(_WIDTHS[0], 4 * 7, 3, padding=1)
        nn.init.zeros_(self.leave.weight)

    def forward(self, drafts: Maps, texture: Maps, missing: Maps, painting: Maps) -> Maps:
        """Gives three colours, two textures, and how far the colours are likely to be off.

        `drafts` are two fills' colours. `texture` counts only where it isn't `missing`.
        """
        known, (first, second) = (missing < 0.01).float(), drafts.chunk(2, dim=1)
        patched = (first + second) / 2
        mean, contrast = _mean(patched, known), contrast_of(patched, known)
        rests = _spread(torch.cat([patched - painting, texture], dim=1), known)
        joined, roughness = painting + rests[:, :3], (rests[:, 3:] / contrast + 0.1).log()
        shades = [patched - mean, joined - patched, first - second, 3 * _details(first)]
        seen = [(torch.cat(shades, dim=1) / contrast).asinh(), roughness, 1 - 2 * known]

        changes = pixel_shuffle(self._unet(pixel_unshuffle(torch.cat(seen, dim=1), 2)), 2).float()
        trust, shade, rougher, error = (changes / 4).split([1, 3, 2, 1], dim=1)
        colours = torch.lerp(patched, joined, (8 * trust).sigmoid()) + shade * contrast
        texture = ((roughness + 3 * rougher.tanh()).exp() - 0.1) * contrast
        return torch.cat([colours, texture, (4 * error.tanh() - 1).exp() * contrast], dim=1)

    def _unet(self, maps: Tensor) -> Tensor:
        maps, levels = self.enter(maps.contiguous(memory_format=torch.channels_last)), []
        for block, down in zip(self.before, self.downs, strict=True):
            levels.append(block(maps))
            maps = down(levels[-1])
        maps = self.middle(maps)
        for narrow, block in reversed(list(zip(self.narrow, self.after, strict=True))):
            maps = block(levels.pop() + interpolate(narrow(maps), scale_factor=2))
        return self.leave(maps)


class BothWays(Layers):
    """The mean of what the mender makes of a crop and of its mirror image. Channels come last."""

    def __init__(self, weights: Path) -> None:
        super().__init__()
        self.mender = Mender()
        self.mender.load_state_dict(load_file(weights))

    def examples(self) -> tuple[Tensor, ...]:
        return tuple(torch.zeros(SIDE, SIDE, channels) for channels in (6, 2, 1, 3))

    def forward(
        self, drafts: Tensor, texture: Tensor, missing: Tensor, painting: Tensor
    ) -> tuple[Tensor]:
        maps = [one.permute(2, 0, 1) for one in (drafts, texture, missing, painting)]
        upright, mirrored = self.mender(*(torch.stack([one, one.flip(2)]) for one in maps))
        return (((upright + mirrored.flip(2)) / 2).permute(1, 2, 0),)


class _Block(nn.Module):
    def __init__(self, width: int, dilation: int = 1) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.GroupNorm(1, width),
            nn.Conv2d(width, width, 3, padding=dilation, dilation=dilation),
            nn.ReLU(inplace=True),
            nn.Conv2d(width, width, 3, padding=1),
        )

    def forward(self, maps: Tensor) -> Tensor:
        return maps + self.layers(maps)


def contrast_of(colours: Maps, known: Maps) -> Tensor:
    return _mean((colours - _mean(colours, known)).abs().mean(1, True), known) + _LEAST_CONTRAST


def _mean(maps: Maps, known: Maps) -> Tensor:
    return (maps * known).sum((2, 3), True) / (known.sum((2, 3), True) + 1e-6)


def _spread(maps: Tensor, known: Tensor) -> Tensor:
    """The maps where they are known, and ever wider means of them elsewhere."""
    if known.shape[-1] % 2:
        return known * maps + (1 - known) * _mean(maps, known)
    share = avg_pool2d(known, 2)
    coarse = _spread(avg_pool2d(maps * known, 2) / (share + 1e-6), (2 * share).clamp(max=1))
    return torch.lerp(interpolate(coarse, scale_factor=2, mode="bilinear"), maps, known)


def _details(maps: Maps) -> Maps:
    return maps - interpolate(avg_pool2d(maps, 4), scale_factor=4, mode="bilinear")
