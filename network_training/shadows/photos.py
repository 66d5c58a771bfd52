"""Examples from real photos: SBU's, whose shadows are labelled, and COCO's, whose things are."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from blobsmith.arrays import Mask, distance_to
from blobsmith.blobctrl.data.sources.coco import CocoEntry
from blobsmith.geometry import Box
from blobsmith.selection.words import SURFACES
from network_training.shadows.examples import Example, Label
from network_training.shadows.outlines import read_labelled

_TOUCHING = 4  # Pixels. The labels stop a little short of a thing.
_UNSURE = 0.1  # The weight of "probably not".


def sbu_photo(image: Path, outlines: Path) -> tuple[Example, list[Mask]]:
    """The photo as a whole, and the things that `outlining` found in it."""
    picture, shadows = read_labelled(image)
    numbers = np.array(Image.open(outlines / f"{image.stem}.png"))
    things = [numbers == number for number in range(1, numbers.max() + 1)]
    labels = {
        "shadow": Label(shadows & (numbers == 0), np.ones(shadows.shape)),
        "thing": Label(numbers > 0, np.where(shadows | (numbers > 0), 1, 3 * _UNSURE)),
    }
    return Example(picture, labels=labels), things


def sbu_pairs(photo: Example, things: list[Mask]) -> Iterator[tuple[int, Example]]:
    """A shadow belongs to the thing that it touches. If it touches two, nothing is taught."""
    shadows = photo.labels["shadow"].target
    _, parts = cv2.connectedComponents((distance_to(shadows) <= 2).view(np.uint8))
    parts = parts * shadows
    distances = [distance_to(thing) for thing in things]
    touched = [set(np.unique(parts[away <= _TOUCHING])) - {0} for away in distances]
    for index, thing in enumerate(things):
        others = set().union(*touched[:index], *touched[index + 1 :])
        own, size = np.isin(parts, [*touched[index] - others]), np.sqrt(thing.sum())
        if size < 20 or not 0.03 < own.sum() / size**2 < 4:
            continue
        is_shared = np.isin(parts, [*touched[index] & others])
        may_be_detached = (
            shadows & ~own & ~np.isin(parts, [*others]) & (distances[index] < size / 2)
        )
        is_known = ~is_shared & ~may_be_detached
        may_be_faint = ~own & (np.minimum(distance_to(own), distances[index]) < size / 5)
        labels = {
            "own": Label(own, is_known),
            "halo": Label(own, is_known * np.where(may_be_faint, 3 * _UNSURE, 1)),
        }
        yield index, Example(photo.picture, thing, photo.labels | labels)


def coco_photo(entry: CocoEntry) -> tuple[Example, list[Mask]]:
    """Its shadows are unknown, but a thing is none. Shadows do fall on tables and beds."""
    picture, things, singles = entry.photo().srgb(), np.zeros(entry.size, bool), []
    for name, is_crowd, mask in entry.labels():
        if name not in SURFACES:
            things |= mask
            singles += [mask] if mask.mean() > 0.005 and not is_crowd else []
    labels = {
        "shadow": Label(np.zeros_like(things), np.where(things, 1, _UNSURE)),
        "thing": Label(things, np.where(things, 1, 3 * _UNSURE)),
    }
    return Example(picture, labels=labels), singles


def coco_pair(photo: Example, thing: Mask) -> Example:
    """Its shadow is not on its neighbours, and seldom high beside it or far from it."""
    box = Box.around(thing)
    is_low = np.arange(len(thing))[:, None] > box.y0 + box.height / 2
    is_likely = is_low & (distance_to(thing) < 0.6 * max(box.shape))
    weight = np.where(photo.labels["thing"].target, 1, 0.5 * ~is_likely)
    return Example(
        photo.picture, thing, photo.labels | dict.fromkeys(("own", "halo"), Label(0, weight))
    )


def cutouts_of(photo: Example, things: list[Mask]) -> Iterator[np.ndarray]:
    """RGBA, of the things that are whole."""
    for thing in things:
        box, frame = Box.around(thing), Box.of(thing)
        is_whole = box.grown(2) & frame == box.grown(2) and thing[box.slices].mean() > 0.25
        if is_whole and min(box.shape) > 20 and max(box.shape) > 60:
            yield np.dstack([photo.picture, thing * np.uint8(255)])[box.slices].copy()
