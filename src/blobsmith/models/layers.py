"""A network as PyTorch has it. Only an export or a test needs this."""

from collections.abc import Mapping
from types import MappingProxyType

import numpy as np
import torch
from torch import Tensor, nn


class Layers(nn.Module):
    """They take tensors and give a tuple of them, and their steps depend on no value."""

    varying: Mapping[int, tuple[int, ...]] = MappingProxyType({})  # Each input's axes of any size.
    step = 1  # Their sizes are multiples of this.

    def examples(self) -> tuple[Tensor, ...]:
        """Inputs of the right shapes and types."""
        raise NotImplementedError

    def probes(self) -> list[np.ndarray]:
        """The examples with noise for their floats, since zeros would hide a wrong layer."""
        rng = np.random.default_rng(0)
        return [
            rng.random(one.shape, np.float32) if one.is_floating_point() else one.numpy()
            for one in self.examples()
        ]

    @torch.no_grad()
    def run(self, *inputs: np.ndarray) -> list[np.ndarray]:
        return [one.numpy() for one in self(*map(torch.tensor, inputs))]
