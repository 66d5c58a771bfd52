"""The last step: copy real pixels at full size, and level the seams between the pieces."""

from functools import partial
from typing import Any

import numpy as np
from numba import njit
from numba.extending import register_jitable

from blobsmith.arrays import Mask, Planes
from blobsmith.filling import poisson
from blobsmith.filling.backdrop import evening_out
from blobsmith.filling.guess import Guess
from blobsmith.filling.jit import kernel
from blobsmith.filling.patchmatch import Offsets
from blobsmith.filling.pyramid import Level
from blobsmith.parallel import for_each, strips

_EDGE = 0.2  # A step between pieces above this height is taken for an object's outline.


def copy_through(
    planes: Planes, hole: Mask, level: Level, offsets: np.ndarray, guess: Guess | None = None
) -> None:
    """Copy into the hole, in place, through the finest level's per-pixel `offsets`."""
    copied, correction = levelled_copy(level, planes.shape[2], np.rint(offsets).astype(np.int32))
    if guess:
        correction[..., :3] += guess.last_pull((copied + correction)[..., :3], level.missing > 0)
    copy_pixels(planes, hole, offsets, correction, copied + correction)


def copy_pixels(
    planes: Planes, hole: Mask, offsets: np.ndarray, correction: Planes, fallback: Planes
) -> None:
    """The last three are of a level's size. The `fallback` stands where an offset leads nowhere."""
    full_offsets = np.rint(offsets * np.divide(hole.shape, offsets.shape[:2])).astype(np.int32)
    whole = np.ascontiguousarray(planes)  # Or the kernel would be compiled again.
    copy = partial(_copy_full_size, whole, hole, full_offsets, correction, fallback)
    for_each(lambda rows: copy(rows.start, rows.stop), strips(hole.shape))
    if whole is not planes:
        planes[:] = whole


def levelled_copy(level: Level, channels: int, offsets: Offsets) -> tuple[Planes, Planes]:
    """The pieces at the level's own size, and the correction to add to them.

    A smooth correction keeps each piece's own gradients and meets the true pixels at the rim
    (Pérez et al. 2003). It would smear an outline into a haze, so those are only softened.
    """
    picture, unknown = level.features[..., :channels].copy(), level.missing > 0
    # A source may run on into the hole, which then needs a colour.
    picture[level.hole] = picture[*(np.argwhere(level.hole) + offsets[level.hole]).T]
    copied, steps, low_steps = _copy_level(picture, offsets)
    rim = np.where(unknown[..., None], 0, picture - copied)
    low_rim = rim * _lowness(np.square(rim).mean(axis=2, keepdims=True)).astype(np.float32)
    correction = poisson.solve(low_rim, unknown, low_steps) + (rim - low_rim)
    poisson.relax(correction, unknown, steps, 2)
    return copied, correction + evening_out(copied + correction, unknown)


@register_jitable
def _lowness(squared_height: Any) -> Any:
    """Near 1 for a step below `_EDGE`, and near 0 above."""
    return 1 / (1 + (squared_height / _EDGE**2) ** 3)


@kernel
def _copy_level(picture: Planes, offsets: Offsets) -> tuple[Planes, Planes, Planes]:
    """The copy, and the divergence of the steps between its pieces: all, and the low ones."""
    height, width, channels = picture.shape
    copied, steps, low_steps = picture.copy(), np.zeros_like(picture), np.zeros_like(picture)
    for y in range(height):
        for x in range(width):
            dy, dx = offsets[y, x, 0], offsets[y, x, 1]
            for c in range(channels):
                copied[y, x, c] = picture[y + dy, x + dx, c]
            for ny, nx in ((y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)):
                if not (0 <= ny < height and 0 <= nx < width):
                    continue
                # The neighbour as it is copied, and as this pixel's own source continues.
                ay, ax = ny + offsets[ny, nx, 0], nx + offsets[ny, nx, 1]
                by, bx = min(max(ny + dy, 0), height - 1), min(max(nx + dx, 0), width - 1)
                if ay == by and ax == bx:
                    continue
                squared = 0.0
                for c in range(channels):
                    squared += (picture[ay, ax, c] - picture[by, bx, c]) ** 2
                lowness = _lowness(squared / channels)
                for c in range(channels):
                    # The other side adds its own.
                    half = (picture[ay, ax, c] - picture[by, bx, c]) / 2
                    steps[y, x, c] += half
                    steps[ny, nx, c] -= half
                    low_steps[y, x, c] += lowness * half
                    low_steps[ny, nx, c] -= lowness * half
    return copied, steps, low_steps


@kernel
def _copy_full_size(
    planes: Planes,
    hole: Mask,
    offsets: Offsets,
    correction: Planes,
    fallback: Planes,
    top: int,
    bottom: int,
) -> None:
    """Blend the copies through the four nearest offsets. Inside a piece those are all the same."""
    height, width, channels = planes.shape
    rows, columns = offsets.shape[:2]
    for y in range(top, bottom):
        down = min(max((y + 0.5) * rows / height - 0.5, 0), rows - 1)
        for x in range(width):
            if not hole[y, x]:
                continue
            across = min(max((x + 0.5) * columns / width - 0.5, 0), columns - 1)
            for c in range(channels):
                planes[y, x, c] = 0
            for row in range(int(down), min(int(down) + 2, rows)):
                for column in range(int(across), min(int(across) + 2, columns)):
                    weight = _ease(1 - abs(down - row)) * _ease(1 - abs(across - column))
                    sy, sx = y + offsets[row, column, 0], x + offsets[row, column, 1]
                    is_real = 0 <= sy < height and 0 <= sx < width and not hole[sy, sx]
                    for c in range(channels):
                        if is_real:
                            value = planes[sy, sx, c] + correction[row, column, c]
                        else:
                            value = fallback[row, column, c]
                        planes[y, x, c] += weight * min(max(value, 0), 1)


@njit(inline="always")
def _ease(share: float) -> float:
    """Narrows the blend, because averaging two sources weakens their grain."""
    return share * share * (3 - 2 * share)
