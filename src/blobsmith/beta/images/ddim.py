"""DDIM (Song et al. 2021), the usual way to sample a Gaussian model in few steps."""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from blobsmith.beta.images.model import ImageModel
from blobsmith.progress import Progress

_AT_ONCE = 64


@torch.no_grad()
def ddim(
    model: ImageModel, count: int, steps: int, rng: torch.Generator, progress: Progress
) -> Tensor:
    """Of a pretrained model, at the quadratic timesteps that DDIM's authors chose for CIFAR-10."""
    assert model.description.lender
    height, width, channels = model.description.shape
    known = model.description.lender.deviations
    times = np.linspace(np.sqrt(0.8 * len(known)), 0, steps) ** 2
    deviations = [*np.interp(times, np.arange(len(known)), known).tolist(), 0.0]
    noise, batches = torch.randn(count, channels, height, width, generator=rng), []
    for first in range(0, count, _AT_ONCE):
        progress("Sampling", first / count)
        noisy = noise[first : first + _AT_ONCE].to(model.device) * np.hypot(1, deviations[0])
        inner = model.inner(torch.zeros(len(noisy), dtype=torch.long))
        for deviation, less in pairwise(deviations):
            estimate = inner(noisy, noisy.new_tensor(deviation)).clamp(-1, 1)
            noisy = estimate.lerp(noisy, less / deviation)
        batches.append(noisy.cpu())
    return (torch.cat(batches) + 1) / 2
