"""Geometric augmentation that doesn't leak into samples (Karras et al. 2022, appendix F.2).

The network is told what was done to each image, and when sampling it is told that nothing was.
"""

import torch
from jaxtyping import Float
from torch import Tensor
from torch.nn import functional

LABELS = 9
_OCTAVES, _SHIFT = 0.2, 1 / 8  # Deviations of the scalings, and of the shift as a share of a side.


def draw_labels(count: int, probability: float, rng: torch.Generator) -> Float[Tensor, "count 9"]:
    """Half of the images are mirrored, and each other transform has the given probability.

    The labels are: mirror, flip, zoom, cos − 1 and sin of a turn, a stretch as a vector, a shift.
    """
    uniform = torch.rand(9, count, generator=rng, device=rng.device)
    zoom, stretch, right, down = torch.randn(4, count, generator=rng, device=rng.device)
    flips, zooms, turns, stretches, shifts = uniform[:5] < probability
    mirror, flip = uniform[5:7] < 0.5
    turn, axis = torch.pi * (2 * uniform[7:] - 1)
    turn, stretch = turn * turns, stretch * stretches
    labels = [mirror, flip * flips, zoom * zooms, turn.cos() - 1, turn.sin()]
    labels += [stretch * axis.cos(), stretch * axis.sin(), right * shifts, down * shifts]
    return torch.stack([label.float() for label in labels], dim=1)


def transform(
    images: Float[Tensor, "n channels height width"], labels: Float[Tensor, "n 9"]
) -> Float[Tensor, "n channels height width"]:
    """Do what the labels say, with bicubic sampling and reflected borders."""
    mirror, flip, zoom, cos_less_one, sin, along, across = labels[:, :7].T
    stretch, axis = torch.hypot(along, across), torch.atan2(across, along)
    onto_axis = _rotation(axis.cos(), axis.sin())
    half_sides = labels.new_tensor(images.shape[:1:-1]).diag() / 2

    # From an output pixel back to its source, so each factor is its transform's inverse.
    backward = (
        _scaling(1 - 2 * mirror, 1 - 2 * flip)
        @ _scaling(2 ** (-_OCTAVES * zoom), 2 ** (-_OCTAVES * zoom))
        @ _rotation(1 + cos_less_one, -sin)
        @ onto_axis
        @ _scaling(2 ** (-_OCTAVES * stretch), 2 ** (_OCTAVES * stretch))
        @ onto_axis.mT
    )
    linear = half_sides.inverse() @ backward @ half_sides  # The grid spans ±1 along both sides.
    affine = torch.cat([linear, linear @ (-2 * _SHIFT * labels[:, 7:, None])], dim=2)
    grid = functional.affine_grid(affine, [*images.shape], align_corners=False)
    return functional.grid_sample(images, grid, "bicubic", "reflection", False).clamp(0, 1)


def _rotation(cos: Tensor, sin: Tensor) -> Float[Tensor, "n 2 2"]:
    return torch.stack([cos, -sin, sin, cos], dim=1).view(-1, 2, 2)


def _scaling(across: Tensor, down: Tensor) -> Float[Tensor, "n 2 2"]:
    return torch.stack([across, down], dim=1).diag_embed()
