"""A normal distribution fitted to data: all that a linear denoiser can know of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import torch
from jaxtyping import Float
from torch import Tensor

_LEAST_VARIANCE = 1e-5  # A direction in which nothing varies would otherwise divide by zero.


@dataclass(frozen=True)
class Normal:
    """Its principal directions are products of one direction along each axis of an example.

    For a row of a table that is any covariance. For an image it comes close to a cosine
    transform of opponent colours, and takes little more room than the image.
    """

    mean: Float[Tensor, "*shape"]
    variance: Float[Tensor, "*shape"]  # Along each principal direction.
    bases: Sequence[Tensor]  # For each axis, with the directions as columns.

    @classmethod
    def of(cls, data: Float[Tensor, "examples *shape"]) -> Self:
        mean = data.mean(dim=0)
        centred = data - mean
        lines = (centred.movedim(axis, -1).flatten(0, -2) for axis in range(1, data.ndim))
        bases = [torch.linalg.eigh((along.T @ along).double())[1].to(data) for along in lines]
        bases = [basis.contiguous() for basis in bases]  # As stored, so that rounding is the same.
        variance = _along_axes(centred, bases).square().mean(dim=0)
        return cls(mean, variance.clamp_min(_LEAST_VARIANCE), bases)

    def to(self, device: torch.device) -> Self:
        bases = [basis.to(device) for basis in self.bases]
        return type(self)(self.mean.to(device), self.variance.to(device), bases)

    def components(self, centred: Float[Tensor, "n *shape"]) -> Float[Tensor, "n *shape"]:
        return _along_axes(centred, self.bases)

    def centred(self, components: Float[Tensor, "n *shape"]) -> Float[Tensor, "n *shape"]:
        return _along_axes(components, [basis.T for basis in self.bases])

    def draw(self, count: int, rng: torch.Generator) -> Float[Tensor, "count *shape"]:
        noise = self.mean.new_empty(count, *self.mean.shape).normal_(generator=rng)
        return self.mean + self.centred(noise * self.variance.sqrt())


def _along_axes(batch: Tensor, matrices: Sequence[Tensor]) -> Tensor:
    for matrix in matrices:  # Each product moves its axis to the end, so they come round again.
        batch = torch.tensordot(batch, matrix, dims=([1], [0]))
    return batch
