"""A residual perceptron for rows of a table."""

import torch
from jaxtyping import Float
from pydantic import Field
from torch import Tensor, nn
from torch.nn.functional import silu

from blobsmith.validation import Request

_LEVEL_WAVES, _LEVEL_WIDTH = 8, 32
_SLOWEST_LEVEL_WAVE = 1 / 6  # Less than half a turn over all the log-variances.


class Architecture(Request):
    width: int = 256
    blocks: int = Field(default=3, le=100)
    waves: int = Field(default=4, le=100)  # For each coordinate.


class TableNetwork(nn.Module):
    def __init__(self, shape: Architecture, coordinates: int) -> None:
        super().__init__()
        self.shape = shape
        self.embed_row = nn.Linear(coordinates * (2 + 2 * shape.waves), shape.width)
        self.embed_level = nn.Sequential(nn.Linear(2 * _LEVEL_WAVES, _LEVEL_WIDTH), nn.SiLU())
        self.blocks = nn.ModuleList(_Block(shape.width) for _ in range(shape.blocks))
        self.head = nn.Linear(shape.width, coordinates)
        for parameter in self.head.parameters():
            nn.init.zeros_(parameter)

    def forward(
        self, views: Float[Tensor, "n 2*coordinates"], log_variance: Tensor
    ) -> Float[Tensor, "n coordinates"]:
        log_variance = log_variance.reshape(-1, 1)
        harmonics = torch.arange(1, _LEVEL_WAVES + 1, device=views.device)
        angles = _SLOWEST_LEVEL_WAVE * harmonics * log_variance
        level = self.embed_level(torch.cat([angles.sin(), angles.cos()], dim=1))
        waves = self._waves(views.chunk(2, dim=1)[1], log_variance.exp())
        hidden = self.embed_row(torch.cat([views, waves], dim=1))
        for block in self.blocks:
            hidden = block(hidden, level)
        return self.head(hidden)

    def _waves(self, values: Tensor, variance: Tensor) -> Tensor:
        """They let the network resolve point masses. One finer than the noise fades out."""
        frequencies = torch.pi * 2.0 ** torch.arange(self.shape.waves, device=values.device)
        angles = values[:, :, None] * frequencies
        fade = (-0.5 * variance * frequencies.square()).exp()[:, None]
        return torch.cat([angles.sin() * fade, angles.cos() * fade], dim=1).flatten(1)


class _Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width, elementwise_affine=False)
        self.modulation = nn.Linear(_LEVEL_WIDTH, 2 * width)
        self.first = nn.Linear(width, width)
        self.second = nn.Linear(width, width)

    def forward(self, hidden: Tensor, level: Tensor) -> Tensor:
        gain, bias = self.modulation(level).chunk(2, dim=1)
        inner = silu(self.first(torch.addcmul(bias, self.norm(hidden), 1 + gain)))
        return hidden + self.second(inner)
