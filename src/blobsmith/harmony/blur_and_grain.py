"""Giving a new element the sharpness and grain of what lies around it."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from blobsmith.arrays import Mask, Plane, Rgba, dilated, resize
from blobsmith.geometry import Box

_PROBE, _LEAST_EDGE = 1.5, 0.015  # A further blur, and a gradient for each pixel.
_MOST_BLUR, _MOST_GRAIN = 0.012, 0.015  # Of the element's size, and of the range of values.
_UNSEEN_BLUR = 0.8  # A σ in pixels, by which edges in the same focus may differ.
_MOST_SHARPENING = 0.7
_LEVEL = 0.3  # Of its height, above and below its foot.
_TILE = 12
_CURVATURE = np.array([1, -2, 1], np.float32) / math.sqrt(6)


class Surroundings(NamedTuple):
    pixels: Rgba
    is_photo: Mask


def harmonized(
    colours: Rgba, matte: Plane, ground: Surroundings, strength: float, rng: np.random.Generator
) -> tuple[Rgba, Plane]:
    """An opaque element as it is about to be laid on the `ground`."""
    own, visible = matte > 0.9 * matte.max(), ground.is_photo & (ground.pixels[..., 3] == 1)
    around = visible & (matte == 0)
    if min(own.sum(), around.sum()) < _TILE**2:
        return colours, matte
    colours, scene = colours.copy(), _grey(ground.pixels)
    laid = scene + matte * (_grey(colours) - scene)
    if (blur := edge_blur(laid, matte > 0)) is not None:
        # Only what is level with its foot is as far away as it is, and so in the same focus.
        box = Box.around(own)
        is_level = np.abs(np.arange(len(own)) - box.y1)[:, None] < max(_LEVEL * box.height, _TILE)
        at_foot = edge_blur(scene, visible & is_level)
        lacking = _difference(at_foot or 0, math.hypot(blur, _UNSEEN_BLUR))
        sigma = strength * min(lacking, _MOST_BLUR * math.sqrt(own.sum()))
        wanted = at_foot or edge_blur(scene, visible) or blur
        if sigma > 0.3:
            colours, matte = _softened(colours, matte, sigma)
        elif excess := _difference(edge_blur(laid, ~dilated(~own, 9)) or 0, wanted):
            # An unsharp mask of σ 1 takes about its amount from the square of a blur.
            colours, matte = sharpened(
                colours, matte, strength * min(excess**2, _MOST_SHARPENING), 1
            )

    if lacking := _difference(grain(scene, around), grain(_grey(colours), own)):
        noise = cv2.GaussianBlur(rng.standard_normal(matte.shape, np.float32), (0, 0), 0.45)
        amount = strength * min(lacking, _MOST_GRAIN) / grain(noise, np.ones_like(own))
        colours[..., :3] += amount * noise[..., None]
    return colours.clip(0, 1), matte


def edge_blur(grey: Plane, where: Mask) -> float | None:
    """σ of the sharper among the strongest edges, from how much a further blur weakens them."""
    slope, weakened = _slope(grey, 1), _slope(grey, math.hypot(1, _PROBE))
    is_ridge = where & (weakened > _LEAST_EDGE) & (weakened > 0.98 * dilated(weakened))
    if is_ridge.sum() < 20:
        return None
    slope, weakened = slope[is_ridge], weakened[is_ridge]
    ratio = np.percentile((slope / weakened)[weakened >= np.median(weakened)], 75)
    return _difference(_PROBE / math.sqrt(max(ratio**2 - 1, 0.01)), 1)


def grain(grey: Plane, where: Mask) -> float:
    """The fine detail of the flattest tiles, which have no texture to add to it."""
    rows, columns = (side // _TILE for side in grey.shape)
    if not rows * columns:
        return 0

    def by_tile(plane: Plane) -> Plane:
        return resize(plane[: rows * _TILE, : columns * _TILE, None], columns, rows)

    detail = np.abs(cv2.sepFilter2D(grey, -1, _CURVATURE, _CURVATURE))  # Blind to streaks.
    means = by_tile(detail)[by_tile((~where).astype(np.float32)) == 0]
    return float(np.percentile(means, 15)) if means.size else 0


def sharpened(colours: Rgba, matte: Plane, amount: float, zoom: float) -> tuple[Rgba, Plane]:
    """An unsharp mask on its tones, as wide as its pixels now are. Below 0, a blur."""
    if amount < 0:
        return _softened(colours, matte, -amount)
    detail = _grey(colours) - _grey(_softened(colours, matte, max(zoom, 1))[0])
    sharp = colours.copy()
    sharp[..., :3] = (colours[..., :3] + amount * detail[..., None]).clip(0, colours[..., 3:])
    return sharp, matte


def _softened(colours: Rgba, matte: Plane, sigma: float) -> tuple[Rgba, Plane]:
    weighted = cv2.GaussianBlur(colours * matte[..., None], (0, 0), sigma)
    matte = cv2.GaussianBlur(matte, (0, 0), sigma)
    return weighted / np.maximum(matte, 1e-6)[..., None], np.where(matte < 1 / 255, 0, matte)


def _grey(pixels: Rgba) -> Plane:
    return cv2.cvtColor(pixels, cv2.COLOR_RGBA2GRAY)


def _slope(grey: Plane, sigma: float) -> Plane:
    blurred = cv2.GaussianBlur(grey, (0, 0), sigma)
    return cv2.magnitude(cv2.Sobel(blurred, -1, 1, 0), cv2.Sobel(blurred, -1, 0, 1)) / 8


def _difference(wanted: float, present: float) -> float:
    """Of two standard deviations, whose squares add."""
    return math.sqrt(max(wanted**2 - present**2, 0))
