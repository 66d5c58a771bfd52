"""Redrawing an HDR gain map where the picture changed, without a trace of what it showed."""

import cv2
import numpy as np

from blobsmith.arrays import Mask, Pixels, Plane, Planes, distance_to, from_unit, resize, to_unit
from blobsmith.geometry import Box

_BLUR = 3  # In the map's pixels: how far a thing's gain spreads beyond it.
_CONTEXT = 32
_LEVELS = np.linspace(0, 1, 9)
_LIKENESS = 0.1  # Brightnesses this close have about the same gain.
_UNLIKE = 1e-4  # The weight of any other, which counts where none is like.
_ENOUGH = 0.25  # The share of a cell that must be known for it to need no wider view.


def redraw_gains(gains: Pixels, picture: Pixels, changed: Mask) -> tuple[Pixels, Mask]:
    """The map for the edited `picture`, and where it is new.

    Each place takes the gain of the nearest untouched places that are about as bright, as in a
    bilateral grid (Chen, Paris and Durand, 2007).
    """
    size = Box.of(gains).shape[::-1]
    touched = cv2.resize(changed.view(np.uint8) * np.uint8(255), size, interpolation=cv2.INTER_AREA)
    hole = distance_to(touched > 0) <= _BLUR
    if not (box := Box.around(hole)):
        return gains, hole
    area = (box.grown(max(_CONTEXT, max(box.shape) // 2)) & Box.of(gains)).slices
    brightness = to_unit(cv2.resize(picture, size, interpolation=cv2.INTER_AREA)[area]).mean(axis=2)
    old, known = to_unit(gains[area]), ~hole[area]
    new = np.zeros_like(old)
    for level in _LEVELS:
        likeness = np.exp(-0.5 * ((brightness - level) / _LIKENESS) ** 2) + _UNLIKE
        share = (1 - np.abs(brightness - level) / _LEVELS[1]).clip(0)
        new += share[..., None] * _spread(old, (known * likeness).astype(np.float32))
    redrawn = gains.copy()
    np.atleast_3d(redrawn)[area][~known] = from_unit(new, np.uint8)[~known]
    return redrawn, hole


def _spread(values: Planes, weights: Plane) -> Planes:
    """Weighted averages, over as wide an area as each place needs. If none is known, the mean."""

    def filled(weighted: Planes) -> Planes:
        (height, width), weight = weighted.shape[:2], weighted[..., -1:]
        average = weighted[..., :-1] / np.maximum(weight, 1e-12)
        if max(height, width) == 1:
            return average if weight.any() else values.mean(axis=(0, 1), keepdims=True)
        wider = resize(filled(resize(weighted, (width + 1) // 2, (height + 1) // 2)), width, height)
        return wider + (average - wider) * np.minimum(weight / _ENOUGH, 1)

    return filled(np.dstack([values * weights[..., None], weights]))
