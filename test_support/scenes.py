"""Procedural scenes whose every edit has a known right answer: marked shapes on stripes."""

import argparse
import colorsys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import cv2
import numpy as np
from PIL import Image

SIDE = 32
RADII = (5, 8)  # Of the circle through a shape's farthest corners.
_FINE = 4  # Subpixels along a pixel's side.
_CELLS = 4  # Of the marks, along a side.
_OUTLINES = {
    "triangle": [(0, -10), (9, 5), (-9, 5)],
    "cross": [
        *[(-3, -9), (3, -9), (3, -3), (9, -3), (9, 3), (3, 3)],
        *[(3, 9), (-3, 9), (-3, 3), (-9, 3), (-9, -3), (-3, -3)],
    ],
    "tee": [(-8, -6), (8, -6), (8, 0), (3, 0), (3, 9), (-3, 9), (-3, 0), (-8, 0)],
    "cup": [(-7, -7), (-2, -7), (-2, 2), (2, 2), (2, -7), (7, -7), (7, 7), (-7, 7)],
    "hourglass": [(-7, -7), (7, -7), (2, 0), (7, 7), (-7, 7), (-2, 0)],
    "corner": [(-7, -7), (0, -7), (0, 0), (7, 0), (7, 7), (-7, 7)],
}


@dataclass(frozen=True)
class Thing:
    shape: str
    quarter_turns: int
    tones: tuple[tuple[float, ...], ...]  # Left, then right.
    x: float
    y: float
    radius: float
    marks: int = 0  # A bit for each cell of a grid over the shape, in which the tones swap.

    @classmethod
    def random(cls, rng: np.random.Generator, marked: bool = False) -> Self:
        hues = rng.random() + np.array([0, rng.uniform(0.2, 0.8)])
        tones = tuple(colorsys.hsv_to_rgb(hue % 1, *rng.uniform(0.8, 1, 2)) for hue in hues)
        shape, radius = str(rng.choice([*_OUTLINES])), rng.uniform(*RADII)
        thing = cls(shape, int(rng.integers(4)), tones, 0, 0, radius).somewhere(rng)
        return replace(thing, marks=int(rng.integers(2 ** (_CELLS**2)))) if marked else thing

    def somewhere(self, rng: np.random.Generator) -> Self:
        x, y = rng.integers(np.ceil(self.radius) + 1, SIDE - np.ceil(self.radius) - 1, 2).tolist()
        return replace(self, x=x, y=y)

    def is_clear_of(self, other: "Thing") -> bool:
        return np.hypot(self.x - other.x, self.y - other.y) > self.radius + other.radius + 1

    @property
    def mask(self) -> np.ndarray:
        corners = (np.array(_OUTLINES[self.shape]) @ [1, 1j]) * 1j**self.quarter_turns
        corners = corners * self.radius / 10 + complex(self.x, self.y)
        points = (np.column_stack([corners.real, corners.imag]) + 0.5) * _FINE - 0.5
        fine = cv2.fillPoly(
            np.zeros((SIDE * _FINE,) * 2, np.uint8), [points.round().astype(int)], 1
        )
        return fine.reshape(SIDE, _FINE, SIDE, _FINE).mean(axis=(1, 3)) > 0.5

    @property
    def colours(self) -> np.ndarray:
        offsets = (np.arange(SIDE) - np.array([[self.x], [self.y]])) / (2 * self.radius)
        columns, rows = np.floor((offsets + 0.5) * _CELLS).clip(0, _CELLS - 1).astype(int)
        swapped = self.marks >> (rows[:, None] * _CELLS + columns) & 1
        return np.rint(255 * np.array(self.tones)[swapped ^ (offsets[0] >= 0)]).astype(np.uint8)

    @property
    def sticker(self) -> np.ndarray:
        return np.dstack([self.colours, self.mask * np.uint8(255)])


def random_plate(rng: np.random.Generator) -> np.ndarray:
    """A muted colour, with a slope and stripes."""
    colour = np.array(colorsys.hsv_to_rgb(rng.random(), rng.uniform(0, 0.3), rng.uniform(0.3, 0.7)))
    grid = np.dstack(np.indices((SIDE, SIDE))) - SIDE / 2
    angle, period = rng.uniform(0, np.pi), rng.uniform(6, 14)
    phase = grid @ [np.cos(angle), np.sin(angle)] / period + rng.random()
    shade = grid @ rng.uniform(-0.003, 0.003, 2) + 0.07 * np.sin(2 * np.pi * phase)
    return np.rint(255 * (colour + shade[..., None]).clip(0, 1)).astype(np.uint8)


def random_things(count: int, rng: np.random.Generator, marked: bool = False) -> list[Thing]:
    while True:
        things = [Thing.random(rng, marked) for _ in range(count)]
        if all(one.is_clear_of(other) for n, one in enumerate(things) for other in things[:n]):
            return things


def drawn(plate: np.ndarray, things: list[Thing]) -> np.ndarray:
    for thing in things:
        plate = np.where(thing.mask[..., None], thing.colours, plate)
    return plate


def write_scenes(folder: Path, count: int, seed: int = 0, marked: bool = False) -> None:
    """A folder of photos with masks, as `blobsmith curate` takes it."""
    rng = np.random.default_rng(seed)
    for name in ("images", "masks"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    for number in range(count):
        things = random_things(1 + number % 2, rng, marked)
        labels = sum(thing.mask * np.uint8(label) for label, thing in enumerate(things, 1))
        Image.fromarray(drawn(random_plate(rng), things)).save(folder / f"images/{number:06}.png")
        Image.fromarray(labels).save(folder / f"masks/{number:06}.png")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--count", type=int, default=20_000)
    write_scenes(**vars(parser.parse_args()), marked=True)
