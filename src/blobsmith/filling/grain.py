"""Enlarging a sharp guess. Its own pixels stay, and the photo adds what is finer than they are."""

from dataclasses import replace

import cv2
import numpy as np

from blobsmith.arrays import Mask, Planes, overlay, resize
from blobsmith.filling.patch_copy import copy_pixels
from blobsmith.filling.patchmatch import elect, search
from blobsmith.filling.pyramid import COLOURS, Level
from blobsmith.filling.synthesis import inherited

_ROUNDS = 4
_TONE = 0.25  # How much a patch's colour counts, beside its shape.


def draw_with_grain(
    planes: Planes, hole: Mask, finest: Level, guess: Planes, rng: np.random.Generator
) -> None:
    """In place. Each patch of the guess takes the fine detail of the likest real one."""
    height, width = np.minimum(hole.shape, guess.shape[:2]).tolist()
    level = finest.resized(width, height)
    small = level.smooth_guess()[..., :COLOURS].copy()
    overlay(small[..., :3], resize(guess, width, height), level.missing > 0)
    layout = _enlarged(small[..., : planes.shape[2]], hole.shape)
    if small.shape[:2] != hole.shape and level.sources.any():
        shapes = small - (1 - _TONE) * cv2.GaussianBlur(small, (0, 0), 1.5)
        grey = small[..., :3].mean(axis=2)
        steps = np.dstack([np.abs(one) for one in np.gradient(grey)])
        level = replace(level, features=np.dstack([shapes, cv2.blur(steps, (5, 5))]))
        offsets = inherited(np.zeros((1, 1, 2), np.int32), level)
        for index in range(_ROUNDS):
            costs = search(level, offsets, (-1) ** index, np.inf, rng)
        detail, nothing = planes - layout + 0.5, np.zeros((height, width, planes.shape[2]), "f")
        copy_pixels(detail, hole, elect(level.targets, offsets, costs), nothing, nothing + 0.5)
        layout += detail - 0.5
    overlay(planes, layout.clip(0, 1), hole)


def _enlarged(small: Planes, shape: tuple[int, ...]) -> Planes:
    return cv2.resize(small, shape[::-1], interpolation=cv2.INTER_CUBIC)
