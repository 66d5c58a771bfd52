"""The PyTorch half of a `Network`: running its layers on a device, or converting them to ONNX."""

from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType

import numpy as np
import torch
from torch import Tensor, nn


class Graph(nn.Module):
    """Layers that take tensors and give a tuple of them, and whose steps depend on no value."""

    varying: Mapping[int, tuple[int, ...]] = MappingProxyType({})  # Each input's axes of any size.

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

    @torch.inference_mode()
    def run(self, device: torch.device | str, *inputs: np.ndarray) -> list[np.ndarray]:
        outputs = self(*(torch.tensor(one, device=device) for one in inputs))
        return [one.cpu().numpy() for one in outputs]

    def export(self, file: Path) -> None:
        examples = self.examples()
        shapes = [
            dict.fromkeys(self.varying.get(index, ()), torch.export.Dim.DYNAMIC)
            for index in range(len(examples))
        ]
        torch.onnx.export(self.eval(), examples, file, dynamic_shapes=shapes, verbose=False)
