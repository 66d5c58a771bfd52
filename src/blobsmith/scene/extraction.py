"""Reading an element off its picture: a soft matte, and colours free of the old background."""

import math

import cv2
import numpy as np

from blobsmith.arrays import (
    Mask,
    Plane,
    Planes,
    distance_to,
    premultiply,
    resize,
    unpremultiply,
)
from blobsmith.geometry import Box, Region
from blobsmith.photo import Photo
from blobsmith.plan import Cutout

_NOISE = 0.02  # Of pixel values, where the picture shows none of its own.
_MASK_ERROR = 0.6  # How far the mask's coverage may be off at its outline: a standard deviation.
_SNAP = 0.08  # Coverage this close to 0 or 1 is taken for noise.


def vacated(picture: Photo, region: Region) -> Region:
    """The region, and as much around it as the element's fringe may stain."""
    return region.grown(2 * _edge_width(picture, region), picture.box)


def cutout_box(picture: Photo, region: Region) -> Box:
    """The part of the picture that `extract`'s cutout holds."""
    return region.box.grown(3 * _edge_width(picture, region)) & picture.box


def extract(picture: Photo, region: Region) -> Cutout:
    """Near the outline a pixel is a mix, I = αF + (1 − α)B, of the colours nearby on each side.

    Where F and B differ clearly, the pixel's colour gives α. Where they don't, the mask does.
    Pixels further inside keep their exact values.
    """
    box, width = cutout_box(picture, region), _edge_width(picture, region)
    rgba, mask = picture.rgba(box), region.over(box)
    as_selected = Cutout(rgba.copy(), mask.astype(np.float32))
    if mask.all():
        return Cutout(rgba, as_selected.matte, as_selected)

    depth = np.where(mask, distance_to(~mask) - 0.5, 0.5 - distance_to(mask))
    # A part thinner than the edge has no sure inside but its own spine.
    spine = mask & (depth >= cv2.dilate(depth, np.ones((3, 3), np.uint8)))
    inside, outside = (depth > width) | spine, depth < -width
    edge = ~inside & ~outside

    mixed = premultiply(rgba)
    front, front_variance = _nearby(mixed, inside, edge, width)
    back, back_variance = _nearby(mixed, outside if outside.any() else ~mask, edge, width)
    seen, contrast = mixed[edge], front - back

    by_mask = (0.5 + depth[edge] / max(1.5, width / 2)).clip(0, 1)
    mask_variance = (_MASK_ERROR * (1 - (depth[edge] / (width + 1)) ** 2)) ** 2
    colour_variance = _NOISE**2 + front_variance + back_variance
    alpha = (((seen - back) * contrast).sum(axis=1) / colour_variance + by_mask / mask_variance) / (
        np.square(contrast).sum(axis=1) / colour_variance + 1 / mask_variance
    )
    # On a plain background, an outermost pixel that is paler than its neighbour is partly
    # background, even where a dark outline's blend with it looks like the inside.
    apart = np.zeros(box.shape, np.float32)
    apart[edge] = np.linalg.norm(seen - back, axis=1)
    share = apart[edge] / (cv2.dilate(apart, np.ones((3, 3), np.uint8))[edge] + 1e-6)
    alpha = np.where((depth[edge] < 1) & (back_variance < _NOISE**2), alpha.clip(max=share), alpha)
    alpha = ((alpha - _SNAP) / (1 - 2 * _SNAP)).clip(0, 1)[:, None]

    # What the mix leaves unexplained belongs to the element as far as it covers (Forte 2021).
    clean = front + alpha * (seen - back - alpha * contrast)
    rgba[edge] = np.where(alpha == 1, rgba[edge], unpremultiply(clean).clip(0, 1))
    matte = inside.astype(np.float32)
    matte[edge] = alpha[:, 0]
    if np.median(back[:, 3]) < _SNAP:
        # On an empty canvas, alpha is an outline. It must not punch holes where the element lands.
        matte *= np.where(mixed[..., 3] > 0, rgba[..., 3], 0)
        rgba[..., 3] = 1
    return Cutout(rgba, matte, as_selected)


def _edge_width(picture: Photo, region: Region) -> int:
    """How far a mask may lie from the true outline. Masks are made at a fraction of full size."""
    return max(2, round(min(max(picture.box.shape) / 400, math.sqrt(region.area) / 30)))


def _nearby(planes: Planes, sure: Mask, at: Mask, width: int) -> tuple[Planes, Plane]:
    """The mean and the variance of the `sure` pixels near each pixel `at`."""
    step = max(width // 2, 1)
    rows, columns = sure.shape
    small = math.ceil(columns / step), math.ceil(rows / step)
    weight = sure[..., None].astype(np.float32)
    energy = np.square(planes).sum(axis=2, keepdims=True)
    sums = np.dstack([resize(part * weight, *small) for part in (planes, energy, 1)])

    # Each wider average only counts where the narrower ones found nothing.
    spread = 0.75 * width / step
    sums = (
        cv2.GaussianBlur(sums, (0, 0), spread)
        + 1e-4 * cv2.GaussianBlur(sums, (0, 0), 4 * spread)
        + 1e-8 * sums.mean(axis=(0, 1))
    )
    means = resize(sums[..., :-1] / sums[..., -1:], columns, rows)[at]
    return means[:, :-1], (means[:, -1] - np.square(means[:, :-1]).sum(axis=1)).clip(0)
