"""The shadow that a thing throws on level ground: sharp at its foot, and softer further out."""

import math

import cv2
import numpy as np

from blobsmith.arrays import Mask, Plane, Planes, distance_to, resize_plane
from blobsmith.geometry import Affine, affine, translation
from blobsmith.photo.cutout import Cutout
from blobsmith.shadows.contact import contact_shadow
from blobsmith.shadows.figure import Figure, Light
from blobsmith.shadows.shadow import Shadow

USUAL_DEPTH = np.array([0.66, 0.62, 0.55], np.float32)  # The sky leaves a shadow a little blue.

# Lengths are in cells.
_TALLEST = 240
_SHARPEST, _PENUMBRA = 0.7, 0.014  # The blur at the foot, and more for each cell from there.
_BLURS = 4
_CONTACT = 0.45  # How much of a contact shadow adds to it. The thing hides the sky there too.


def cast_shadow(cutout: Cutout, transform: Affine, light: Light, depth: Planes) -> Shadow:
    """`depth` is that of a full shadow, for red, green and blue."""
    mask, to_photo = silhouette(cutout, transform, _TALLEST)
    figure = Figure.of(mask)
    reach = figure.reach(light)
    margin = math.ceil(3 * (_SHARPEST + _PENUMBRA * math.hypot(*reach.shape)))
    contact = contact_shadow(cutout, transform).mapped(np.linalg.inv(to_photo))
    frame = reach.grown(margin) | contact.box
    foot = figure.shadow(Light(0, 90), frame)
    cover = _softened(figure.shadow(light, frame), _SHARPEST + _PENUMBRA * distance_to(foot))
    total = cover[..., None] * depth + _CONTACT * contact.over(frame)
    return Shadow(np.maximum(total - 0.004, 0), to_photo @ translation(frame.x0, frame.y0))


def silhouette(cutout: Cutout, transform: Affine, most_cells: int) -> tuple[Mask, Affine]:
    """The placed element on square cells, and the way from those to the photo."""
    placed = cutout.region.box.mapped(transform)
    cell = max(placed.shape) / most_cells
    to_photo = affine(cell * np.eye(2), (-0.5, -0.5), (placed.x0 - 0.5, placed.y0 - 0.5))
    fine = np.linalg.inv(to_photo @ affine(np.eye(2) / 3, (1, 1), (0, 0))) @ transform
    width, height = (math.ceil(side / cell) for side in placed.shape[::-1])
    cover = cv2.warpAffine(cutout.matte, fine[:2], (3 * width, 3 * height))
    cover = resize_plane(cover, width, height)
    return cover >= cover.max() / 2, to_photo


def _softened(mask: Mask, sigma: Plane) -> Plane:
    """A blur that varies from place to place, mixed from a few that don't."""
    sigmas = np.geomspace(_SHARPEST, sigma[mask].max() + 0.1, _BLURS)
    level = np.interp(sigma, sigmas, range(_BLURS)).astype(np.float32)
    blurs = (cv2.GaussianBlur(mask.astype(np.float32), (0, 0), one) for one in sigmas)
    return np.sum([one * (1 - abs(level - n)).clip(0) for n, one in enumerate(blurs)], axis=0)
