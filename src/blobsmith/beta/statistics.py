"""What a model keeps about its training data, besides the network's weights."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import torch
from jaxtyping import Float
from torch import Tensor

from blobsmith.diffusion.normal import Normal


@dataclass
class Statistics:
    normal: Normal
    spread: Float[Tensor, "levels *shape"]  # No levels until the trained network is calibrated.

    @classmethod
    def of(cls, data: Float[Tensor, "examples *shape"]) -> Self:
        return cls(Normal.of(data), data[:0].clone())

    @classmethod
    def from_tensors(cls, named: Mapping[str, Tensor]) -> Self:
        bases = [named[f"basis{axis}"] for axis in range(named["mean"].ndim)]
        return cls(Normal(named["mean"], named["variance"], bases), named["spread"])

    def tensors(self) -> dict[str, Tensor]:
        named = {"mean": self.normal.mean, "variance": self.normal.variance, "spread": self.spread}
        return named | {f"basis{axis}": basis for axis, basis in enumerate(self.normal.bases)}

    def rough_examples(self, count: int, rng: torch.Generator) -> Float[Tensor, "count *shape"]:
        return self.normal.draw(count, rng).clamp(-1, 2)  # Keeps a beta process's x above 0.

    def move_to(self, device: torch.device) -> None:
        self.normal, self.spread = self.normal.to(device), self.spread.to(device)
