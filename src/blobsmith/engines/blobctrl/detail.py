"""The model draws only the detail that its square holds. The photo has what is finer."""

import cv2
import numpy as np

from blobsmith.arrays import Mask, Plane, Planes, averaged, resize_plane
from blobsmith.filling.grain import draw_with_grain
from blobsmith.filling.pyramid import finest_level
from blobsmith.geometry import shrunk_shape

_BAND, _WINDOW = 2, 3  # In the model's pixels: the blurs that part detail from light, and pool it.
_NOISE = 0.02  # Differences below this are the model's own grain.
_DARK, _MOST_GAIN = 0.05, 3


def with_fine_detail(
    painted: Planes, draft: Planes, wanted: Mask, zoom: float, seed: int
) -> Planes:
    """`painted` is the model's picture, enlarged from `zoom`, and `draft` the patch engine's.

    Where the two agree, the draft's detail is laid on, in the model's light. Where the model drew
    something else, each patch takes the detail of the likest real one.
    """
    size, small = painted.shape[1::-1], shrunk_shape(wanted.shape, zoom)[::-1]
    theirs, ours = averaged(painted, *small), averaged(draft, *small)
    gain = (_blurred(theirs, _WINDOW) + _DARK) / (_blurred(ours, _WINDOW) + _DARK)
    gain = gain.clip(1 / _MOST_GAIN, _MOST_GAIN)
    agreement = resize_plane(_agreement(theirs, ours, gain), *size)
    detail = draft - cv2.resize(ours, size, interpolation=cv2.INTER_LANCZOS4)
    sharp = painted + cv2.resize(gain, size) * detail
    other = wanted & (agreement < 1)
    if other.any() and not other.all():
        grainy = draft * ~other[..., None]
        level, rng = finest_level(grainy, other), np.random.default_rng(seed)
        draw_with_grain(grainy, other, level, theirs, rng)
        sharp[other] += (1 - agreement[other, None]) * (grainy[other] - sharp[other])
    return sharp.clip(0, 1)


def _agreement(theirs: Planes, ours: Planes, gain: Planes) -> Plane:
    """From 1 where they show the same edges, or none, to 0 where they show unrelated ones."""
    first, second = theirs - _blurred(theirs, _BAND), gain * (ours - _blurred(ours, _BAND))
    apart, both = (
        _blurred(one.mean(axis=2), _WINDOW) for one in ((first - second) ** 2, first**2 + second**2)
    )
    return np.interp(apart / (both + _NOISE**2), (0.25, 0.6), (1, 0)).astype(np.float32)


def _blurred(planes: Planes, sigma: float) -> Planes:
    return cv2.GaussianBlur(planes, (0, 0), sigma)
