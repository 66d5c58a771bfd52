"""The shadow that a thing throws on level ground: sharp at its foot, and softer further out."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from blobsmith.arrays import Mask, Plane, Planes, distance_to
from blobsmith.geometry import Point, map_points, translation
from blobsmith.shadows.figure import Figure, Light
from blobsmith.shadows.shadow import Shadow
from blobsmith.shadows.stance import Stance

USUAL_DEPTH = np.array([0.66, 0.62, 0.55], np.float32)  # The sky leaves a shadow a little blue.

# Lengths are in cells.
_TALLEST = 240
_SHARPEST, _PENUMBRA = 0.7, 0.014  # The blur at the foot, and more for each cell from there.
_BLURS = 4
_FINEST = 0.55  # In pixels. A sharper edge would be jagged.


class Gnomon(NamedTuple):
    """An element's top. Its shadow lies at `base` + `height` × the light's fall, in pixels."""

    base: Point
    height: float


def cast_shadow(stance: Stance, light: Light, depth: Planes) -> Shadow:
    """`depth` is that of a full shadow, for red, green and blue."""
    mask, to_photo = stance.silhouette(_TALLEST)
    figure, sharpest = _figure(mask, stance), np.clip(_FINEST / to_photo[0, 0], _SHARPEST, 20)
    reach = figure.reach(light) | figure.reach(Light(0, 90))
    frame = reach.grown(math.ceil(3 * (sharpest + _PENUMBRA * math.hypot(*reach.shape))))
    from_foot = distance_to(figure.shadow(Light(0, 90), frame))
    cover = _softened(figure.shadow(light, frame), sharpest + _PENUMBRA * from_foot)
    total = np.maximum(cover[..., None] * depth - 0.004, 0)
    return Shadow(total, to_photo @ translation(frame.x0, frame.y0))


def gnomon_of(stance: Stance) -> Gnomon:
    mask, to_photo = stance.silhouette(_TALLEST)
    *base, height = _figure(mask, stance).top
    x, y = map_points(to_photo, np.array(base))
    return Gnomon((float(x), float(y)), float(height * to_photo[0, 0]))


def _figure(mask: Mask, stance: Stance) -> Figure:
    return Figure.lying(mask) if stance.lies else Figure.of(mask)


def _softened(mask: Mask, sigma: Plane) -> Plane:
    """A blur that varies from place to place, mixed from a few that don't."""
    sigmas = np.geomspace(sigma.min(), sigma[mask].max() + 0.1, _BLURS)
    level = np.interp(sigma, sigmas, range(_BLURS)).astype(np.float32)
    blurs = (cv2.GaussianBlur(mask.astype(np.float32), (0, 0), one) for one in sigmas)
    return np.sum([one * (1 - abs(level - n)).clip(0) for n, one in enumerate(blurs)], axis=0)
