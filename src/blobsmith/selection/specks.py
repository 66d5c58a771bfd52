"""Things too small for SAM to see, found by how their colour stands out around a click."""

import math

import cv2
import numpy as np

from blobsmith.arrays import Plane, Planes, Srgb, distance_to, labels_of
from blobsmith.geometry import Box, Point, Region, filled, size_of
from blobsmith.photo import Photo
from blobsmith.selection.frames import crop

_FAINTEST, _ABOVE_GRAIN = 3.0, 5.0  # On a plain ground: in CIELAB units, and times its grain.
_OWN_COLOUR = 15.0  # How far a speck's colour must lie from a busy ground's, in CIELAB units.
_STEADY = 1.8  # How much it may grow when the threshold is eased.
_ALONE = 0.06  # The share of its surroundings that may look like it.
_FEWEST_PIXELS, _FEWEST_CLEAR = 5, 20
_CLEAR = 4.5  # How far it lies from nearly all of its ground, over how much it varies itself.


def find_speck(photo: Photo, click: Point, largest: int, slack: float) -> Region | None:
    """At most `largest` pixels across, and at most `slack` from the click.

    It must be alone. One pebble among many is hit by chance, and a lone speck only on purpose.
    """
    x, y = map(round, click)
    frame = Box(x, y, x + 1, y + 1).grown(3 * largest // 2) & photo.box
    picture, at = crop(photo, frame).srgb(), (y - frame.y0, x - frame.x0)
    lab = cv2.GaussianBlur(_lab(picture), (0, 0), 0.7)
    ground = _lab(cv2.medianBlur(picture, min(2 * largest + 1, 255)))
    speck = _on_plain_ground(np.linalg.norm(lab - ground, axis=2), at, largest, slack)
    if speck := speck or _of_one_colour(np.linalg.norm(lab - lab[at], axis=2), at, largest):
        return speck.shifted(frame.x0, frame.y0)
    return None


def is_unmistakable(photo: Photo, speck: Region) -> bool:
    """Unlike the glints and creases that every object has, which a click may hit by chance."""
    if speck.area < _FEWEST_CLEAR:
        return False
    width = max(round(size_of(speck) / 3), 2)
    frame = speck.box.grown(2 * width + 1) & photo.box
    mask, lab = speck.over(frame), _lab(crop(photo, frame).srgb())
    depth, distance = distance_to(~mask), distance_to(mask)
    core, ring = depth >= depth.max() / 2, (distance > 0.6 * width) & (distance <= 2 * width)
    departure = np.linalg.norm(lab - lab[core].mean(axis=0), axis=2)
    return bool(
        ring.any() and np.quantile(departure[ring], 0.1) > _CLEAR * (departure[core].mean() + 1)
    )


def _on_plain_ground(
    departure: Plane, at: tuple[int, int], largest: int, slack: float
) -> Region | None:
    """Whatever departs from the ground, so a bird may be both black and white."""
    near = Box(at[1], at[0], at[1] + 1, at[0] + 1).grown(math.ceil(slack)) & Box.of(departure)
    row, column = np.unravel_index(departure[near.slices].argmax(), near.shape)
    seed = near.y0 + int(row), near.x0 + int(column)
    if departure[seed] < max(_FAINTEST, _ABOVE_GRAIN * float(np.median(departure))):
        return None
    if departure[at] > departure[seed] / 2:
        seed = at
    # The click may lie on its faint rim, so the whole of it says how strong it is.
    rough = _piece(departure, seed, departure[seed] / 2)
    strength = np.quantile(departure[rough.box.slices][rough.mask], 0.75)
    return _lone(departure / min(strength, 2 * departure[seed]), seed, 0.4, largest)


def _of_one_colour(distance: Plane, at: tuple[int, int], largest: int) -> Region | None:
    """Whatever has the clicked colour, however busy the ground."""
    contrast = float(np.median(distance))
    for level in (0.5, 0.7, 0.85):
        if contrast > _OWN_COLOUR and (speck := _lone(1 - distance / contrast, at, level, largest)):
            return speck
    return None


def _lone(likeness: Plane, seed: tuple[int, int], level: float, largest: int) -> Region | None:
    """`likeness` is about 1 on the speck, and 0 on the ground."""
    speck = _piece(likeness, seed, level)
    if speck.area < _FEWEST_PIXELS or max(speck.box.shape) > largest:
        return None
    eased = _piece(likeness, seed, level - min(0.15, (1 - level) * 0.6))
    around = speck.box.grown(max(max(speck.box.shape), largest // 4)) & Box.of(likeness)
    alike = likeness[around.slices][~eased.over(around)] > level
    if eased.area > _STEADY * speck.area or not alike.size or alike.mean() > _ALONE:
        return None
    return filled(speck)


def _piece(values: Plane, seed: tuple[int, int], level: float) -> Region:
    labels = labels_of(values >= min(level, values[seed]))
    return Region.of(labels == labels[seed])


def _lab(picture: Srgb) -> Planes:
    return np.asarray(cv2.cvtColor(picture.astype(np.float32) / 255, cv2.COLOR_RGB2Lab))
