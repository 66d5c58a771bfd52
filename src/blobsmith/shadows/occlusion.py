"""The contact shadow: the sky that an element hides from the ground, whatever the light."""

import math

import cv2
import numpy as np

from blobsmith.arrays import Mask, Plane, distance_to, logarithm
from blobsmith.geometry import Box, Region, size_of, translation
from blobsmith.photo import Photo
from blobsmith.shadows.figure import base_line
from blobsmith.shadows.shadow import Shadow
from blobsmith.shadows.stance import Stance, solidity
from blobsmith.shadows.surfaces import ramp

# Lengths are in cells.
_SIZE, _LONGEST = 96, 768  # Of a square with the element's area, and of its box.
_MARGIN = 40
_RADII = 2, 5, 11, 22, 36  # Of the balls that a standing thing is taken to be made of.
_OVERHANG = 0.17  # Of its radius: how far the shadow of a boxy thing shows in front of it.
_DARKEST = 0.82, 0.94  # The most of its light that the ground loses: under a ball, and a box.
_POOL, _ANKLE, _WANING = 0.7, 22, 90  # A depth, and the heights over which feet and body shade.
_RIMS = (0.7, 0.2, 0.25), (0.5, 0.7, 0.8)  # Around a flat thing: the share lost, drop and blur.
_FINEST = 0.6  # In pixels. A thinner line would fall between them.
_FAINTEST, _NOTICEABLE = 0.004, 0.08  # Depths.


def contact_shadow(stance: Stance) -> Shadow:
    cells = min(math.ceil(_SIZE * max(stance.box.shape) / stance.size), _LONGEST)
    mask, to_photo = stance.silhouette(cells)
    mask, finest = np.pad(mask, _MARGIN), min(_FINEST / float(to_photo[0, 0]), _MARGIN / 8)
    lost = _around(mask, finest) if stance.lies else _beneath(mask, finest)
    depth = np.maximum(-np.log1p(-lost) - _FAINTEST, 0)
    return Shadow(np.dstack([depth] * 3), to_photo @ translation(-_MARGIN, -_MARGIN))


def shade_below(photo: Photo, thing: Region) -> float:
    """How much darker the photo is just below a thing's base than a little further down."""
    step = _step(size_of(thing))
    lowest = thing.box.y1 - 1 - thing.mask[::-1].argmax(axis=0)
    is_base = thing.mask.any(axis=0) & (base_line(thing.mask) + thing.box.y0 - lowest < 2 * step)
    columns, rows = np.flatnonzero(is_base), lowest[is_base]
    strip = Box(thing.box.x0, int(rows.min()), thing.box.x1, int(rows.max()) + 8 * step)
    if strip.y1 > photo.box.y1:
        return 0
    tones = logarithm(photo.rgba(strip)[..., :3].mean(axis=2))
    near, far = (tones[rows - strip.y0 + steps * step, columns] for steps in (2, 7))
    depth = float(np.median(far - near))
    return depth if depth > _NOTICEABLE else 0


def no_deeper_than(depth: float, contact: Shadow, stance: Stance) -> Shadow:
    """Where `shade_below` would read it."""
    box, row = stance.box, stance.box.y1 - 1 + 2 * _step(stance.size)
    drawn = max(float(contact.over(Box(box.x0, row, box.x1, row + 1)).max()), depth)
    return contact.lightened(math.expm1(-depth) / math.expm1(-drawn))


def _step(size: float) -> int:
    return max(round(size / 40), 1)


def _around(mask: Mask, finest: float) -> Plane:
    """The drops and blurs follow its thickness, which is guessed from its breadth."""
    kept, thickness = np.ones(mask.shape, np.float32), 3.5 + distance_to(~mask).max() / 9
    for share, drop, blur in _RIMS:
        lowered = cv2.warpAffine(
            mask.astype(np.float32), translation(0, drop * thickness)[:2], mask.shape[::-1]
        )
        kept *= 1 - share * cv2.GaussianBlur(lowered, (0, 0), math.hypot(blur * thickness, finest))
    return 1 - kept


def _beneath(mask: Mask, finest: float) -> Plane:
    """A ball of radius r, at a height h, hides about r² / (r² + h²) of the sky from its footprint.

    So a foot gets a tight line, a belly a faint pool, and the underside of a car is nearly black.
    """
    height = (base_line(mask) - np.arange(len(mask))[:, None]).astype(np.float32)
    inside, boxiness = distance_to(~mask), _boxiness(mask)
    hidden = np.zeros(mask.shape, np.float32)
    for radius in (one for one in _RADII if one == _RADII[0] or one < inside.max()):
        balls = mask & (distance_to(inside >= min(radius, inside.max())) <= 1.3 * radius)
        clearance = np.where(balls, height.clip(0), np.inf).min(axis=0)
        front, back = -2 - radius * (0.02 + _OVERHANG * boxiness), 0.4 * radius * boxiness
        span = radius * (1 + 2 * boxiness)
        footprint = ramp(height, front - 1, front) * ramp(height, 0.4 * radius + 4 + back, back)
        share = footprint * span**2 / (span**2 + clearance**2)
        across, down = (math.hypot(one * radius + 0.5, finest) for one in (0.2, 0.07))
        hidden = np.maximum(hidden, cv2.GaussianBlur(share, (0, 0), across, None, down))
    return 1 - (1 - float(np.interp(boxiness, (0, 1), _DARKEST)) * hidden) * np.exp(
        -_pool(mask, height)
    )


def _pool(mask: Mask, height: Plane) -> Plane:
    """The depth of the soft shade around its feet, and of that from all its body."""
    feet = np.roll(mask * ramp(height, _ANKLE, 0), 3, axis=0)
    waning = max(_WANING, 0.7 * (len(mask) - 2 * _MARGIN))
    above = (mask * np.exp(-height.clip(0) / waning)).sum(axis=0) / waning
    body = cv2.GaussianBlur(above * np.exp(-np.square(height / 8) / 2), (0, 0), 11, None, 1)
    return _POOL * (body + cv2.GaussianBlur(feet, (0, 0), 7, None, 3))


def _boxiness(mask: Mask) -> float:
    """1 for a wide, solid body like a car's, which roofs over more ground than any ball."""
    height, width = np.subtract(mask.shape, 2 * _MARGIN)
    is_wide = np.interp(width / height, (1.1, 1.3), (0, 1))
    return float(is_wide * np.interp(solidity(mask), (0.76, 0.84), (0, 1)))
