"""A picture of a layout of blobs."""

import colorsys
from collections.abc import Sequence

import numpy as np
import torch
from jaxtyping import Float

from blobsmith.arrays import Srgb, from_unit, to_unit
from blobsmith.blobs.ellipse import Ellipse
from blobsmith.blobs.fields import composite, opacity, splat

_GOLDEN_TURN = 0.381966  # Successive hues stay far apart, however many there are.


def distinct_colours(count: int) -> Float[np.ndarray, "count 3"]:
    hues = [(0.08 + index * _GOLDEN_TURN) % 1 for index in range(count)]
    return np.reshape([colorsys.hsv_to_rgb(hue, 0.75, 1.0) for hue in hues], (-1, 3))


def draw_layout(blobs: Sequence[Ellipse], backdrop: Srgb) -> Srgb:
    """Splat one colour for each blob, back to front, over `backdrop`."""
    height, width = backdrop.shape[:2]
    means = torch.tensor([blob.centre for blob in blobs]).float().reshape(-1, 2)
    covariances = torch.tensor(np.array([blob.covariance for blob in blobs])).float()
    xs, ys = torch.arange(float(width)), torch.arange(float(height))
    shares = composite(opacity(means, covariances.reshape(-1, 2, 2), xs, ys))

    colours = torch.from_numpy(distinct_colours(len(blobs))).float()
    painted = splat(shares[1:], colours).permute(1, 2, 0).numpy()
    return from_unit(painted + shares[0, ..., None].numpy() * to_unit(backdrop), np.uint8)
