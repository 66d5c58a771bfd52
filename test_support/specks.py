"""Specks painted on a photo, each with its true mask."""

from collections.abc import Iterator

import cv2
import numpy as np

from blobsmith.arrays import Srgb
from blobsmith.geometry import Box, Region, rotation

_COLOURS = (25, 25, 25), (70, 55, 45), (235, 235, 230), (190, 50, 40), (120, 120, 125)
_VISIBLE = 45  # The least difference from the ground's median, in levels of some channel.
_APART = 200  # Pixels.


def paint_specks(pixels: Srgb, count: int, rng: np.random.Generator) -> Iterator[Region]:
    """In place and anywhere, on busy ground too. They are lumpy, soft and 10–40 pixels long."""
    places: list[np.ndarray] = []
    while len(places) < count:
        place = rng.integers(40, np.subtract(pixels.shape[1::-1], 40))
        colour, (x, y) = np.array(_COLOURS[rng.integers(len(_COLOURS))]), place.tolist()
        box = Box(x, y, x + 1, y + 1).grown(30)
        ground = pixels[box.slices]
        is_visible = np.abs(np.median(ground, axis=(0, 1)) - colour).max() > _VISIBLE
        if is_visible and all(np.abs(place - other).max() > _APART for other in places):
            cover = _cover(box, rng)[..., None]
            paint = colour + rng.normal(0, 4, (*box.shape, 1))
            ground[:] = (ground + cover * (paint - ground)).clip(0, 255)
            places.append(place)
            yield Region.of(cover[..., 0] > 0.5, box)


def _cover(box: Box, rng: np.random.Generator) -> np.ndarray:
    long = rng.uniform(5, 20)
    offsets = np.dstack(np.indices(box.shape)) - box.width // 2
    u, v = np.moveaxis(offsets @ rotation(rng.uniform(0, 180)), 2, 0)
    u, v = u / long, v / (long * rng.uniform(0.4, 1))
    lumps = 1 + 0.12 * np.sin(rng.integers(3, 6) * np.arctan2(v, u) + rng.uniform(0, 6))
    inside = (np.hypot(u, v) <= lumps).astype(np.float32)
    return cv2.GaussianBlur(inside, (0, 0), rng.uniform(0.5, 1.5))
