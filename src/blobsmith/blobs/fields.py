"""Blobs on a grid: opacity, depth compositing and splatting. All are differentiable."""

import torch
from jaxtyping import Float
from torch import Tensor


def opacity(
    means: Float[Tensor, "*blobs 2"],
    covariances: Float[Tensor, "*blobs 2 2"],
    xs: Float[Tensor, "width"],
    ys: Float[Tensor, "height"],
) -> Float[Tensor, "*blobs height width"]:
    """O = 2·sigmoid(−d) at the grid's points, with d the squared Mahalanobis distance.

    The paper has no factor 2, but its released weights do: without it no blob could occlude.
    """
    grid = torch.stack(torch.meshgrid(xs, ys, indexing="xy"), dim=-1)
    offsets = grid - means[..., None, None, :]
    distance = torch.einsum("...hwi,...ij,...hwj->...hw", offsets, covariances.inverse(), offsets)
    return 2 * torch.sigmoid(-distance)


def composite(
    opacities: Float[Tensor, "*batch blobs height width"],
) -> Float[Tensor, "*batch 1+blobs height width"]:
    """How much of each blob shows, given back to front: Oᵢ·∏(1 − Oⱼ) over j > i.

    The background comes first in the result, as a blob of opacity 1, so the shares sum to 1.
    """
    *batch, _, height, width = opacities.shape
    one = opacities.new_ones(*batch, 1, height, width)
    in_front = torch.cat([1 - opacities, one], dim=-3)
    return torch.cat([one, opacities], dim=-3) * in_front.flip(-3).cumprod(-3).flip(-3)


def splat(
    shares: Float[Tensor, "*batch blobs height width"],
    features: Float[Tensor, "*batch blobs channels"],
) -> Float[Tensor, "*batch channels height width"]:
    """Spread each blob's feature vector over the grid: F = Σ Oᵢ·fᵢ."""
    return torch.einsum("...bhw,...bc->...chw", shares, features)
