"""Filling a wire, a letter or a speck, whose two sides are close enough to say what lies between.

Each pixel is interpolated along every line through it, and the lines whose two ends look alike
count most, so that edges carry on. The ground's grain is then laid over that.
"""

import math

import cv2
import numpy as np
from jaxtyping import Int64

from blobsmith.arrays import Mask, Planes, distance_to, nearest_values
from blobsmith.filling.jit import kernel
from blobsmith.geometry import Box, Region

_TILE, _MARGIN = 128, 16  # Pixels. Only the tiles that hold some of the hole cost anything.
_LINES = 16
_ALIKE = 0.08  # Ends that differ by this share of the ground's brightness are as good as equal.
_LIKENESS_POWER, _LENGTH_POWER = 1.25, 2.0
_GRAIN_SIGMA, _GRAIN_LIMIT, _GRAIN_TRIES = 1.2, 2.0, 24


def reach_of(width: int) -> int:
    """How far around a mark of that width the fill looks."""
    return _MARGIN + width


def fill_thin(planes: Planes, own: Mask, hole: Mask, known: Mask, width: int, seed: int) -> None:
    """Fill the `own` part of a `hole` in place, from `known` pixels, of which there must be some.

    `planes` are up to four channels in [0, 1].
    """
    rng, frame = np.random.default_rng(seed), Box.of(hole)
    for tile in Region(frame, own).tiles(_TILE):
        margin = reach_of(width)
        while margin < max(frame.shape) and not known[(tile.grown(margin) & frame).slices].any():
            margin *= 2
        box = tile.grown(margin) & frame
        near, part = box.slices, Region(tile, own[tile.slices]).over(box)
        planes[near][part] = _filled(planes[near], part, hole[near], known[near], rng)


def _filled(planes: Planes, own: Mask, hole: Mask, known: Mask, rng: np.random.Generator) -> Planes:
    """The values of the `own` pixels, which are some of the hole's."""
    ground, places = nearest_values(planes, known), np.argwhere(own)
    alike = _ALIKE * float(ground[own].mean()) + 1e-4
    smooth = _along_lines(ground, np.ascontiguousarray(hole), known.copy(), places, alike)
    ground[own] = smooth
    depth = distance_to(~hole)[own]
    # Beside the rim, interpolation carries the neighbours' own grain.
    share = ((depth - 0.75) / 1.25).clip(0, 1)[:, None]
    return (smooth + share * _grain(ground, known, places, depth, rng)).clip(0, 1)


def _grain(
    ground: Planes,
    known: Mask,
    places: Int64[np.ndarray, "n 2"],
    depth: np.ndarray,
    rng: np.random.Generator,
) -> Planes:
    """The fine detail of like ground nearby, less any edges. Whole runs move together."""

    def blurred(planes: Planes, sigma: float) -> Planes:
        return cv2.GaussianBlur(planes, (0, 0), sigma).reshape(planes.shape)

    tone = blurred(ground, _GRAIN_SIGMA)
    detail, weight = ground - tone, known[..., None].astype(np.float32)
    size = np.abs(detail).mean(axis=2, keepdims=True) + 1e-4
    # A geometric mean, which the few large values along an edge hardly raise.
    usual = np.exp(blurred(np.log(size) * weight, 4) / (blurred(weight, 4) + 1e-12))
    detail *= np.minimum(_GRAIN_LIMIT * usual / size, 1)

    wanted = tone[tuple(places.T)]
    grain, least = np.zeros_like(wanted), np.full(len(places), np.inf, np.float32)
    for distance in np.linspace(2, 4, _GRAIN_TRIES) * (depth.max() + 1):
        angle = rng.uniform(0, 2 * math.pi)
        step = np.rint([distance * math.sin(angle), distance * math.cos(angle)]).astype(int)
        sources = tuple((places + step).clip(0, np.subtract(known.shape, 1)).T)
        unlike = np.abs(tone[sources] - wanted).mean(axis=1)
        # A later source must be clearly better, or the grain would be shuffled into noise.
        is_better = known[sources] & (unlike < least - 2 * usual[sources][:, 0])
        grain[is_better], least[is_better] = detail[sources][is_better], unlike[is_better]
    return grain


@kernel
def _steps_out(hole: Mask, known: Mask, y: int, x: int, dy: float, dx: float) -> int:
    """How far a ray runs before it meets a known pixel, or 0 if it meets none."""
    steps = 1
    while True:
        ny, nx = round(y + steps * dy), round(x + steps * dx)
        if not (0 <= ny < hole.shape[0] and 0 <= nx < hole.shape[1]):
            return 0
        if not hole[ny, nx]:
            return steps if known[ny, nx] else 0
        steps += 1


@kernel
def _unlikeness(ground: Planes, ay: int, ax: int, by: int, bx: int) -> float:
    """The mean squared difference between the 3 × 3 pixels around two places."""
    height, width, channels = ground.shape
    total = 0.0
    for down in range(-1, 2):
        first, second = min(max(ay + down, 0), height - 1), min(max(by + down, 0), height - 1)
        for across in range(-1, 2):
            one, other = min(max(ax + across, 0), width - 1), min(max(bx + across, 0), width - 1)
            for c in range(channels):
                total += (ground[first, one, c] - ground[second, other, c]) ** 2
    return total / (9 * channels)


@kernel
def _along_lines(
    ground: Planes, hole: Mask, known: Mask, places: Int64[np.ndarray, "n 2"], alike: float
) -> Planes:
    """`ground` holds the nearest known value wherever it isn't known itself."""
    values = np.zeros((len(places), ground.shape[2]), np.float32)
    for index, (y, x) in enumerate(places):
        total = 1e-9  # For the nearest value, which stands if no line has two ends.
        values[index] = total * ground[y, x]
        for line in range(_LINES):
            dy, dx = math.sin(math.pi * line / _LINES), math.cos(math.pi * line / _LINES)
            on = _steps_out(hole, known, y, x, dy, dx)
            back = _steps_out(hole, known, y, x, -dy, -dx)
            if not (on and back):
                continue
            ay, ax = round(y + on * dy), round(x + on * dx)
            by, bx = round(y - back * dy), round(x - back * dx)
            # An edge that the line follows goes on beyond both of its ends.
            far_y, far_x = round(3 * dy), round(3 * dx)
            unlike = _unlikeness(ground, ay, ax, by, bx)
            unlike += _unlikeness(ground, ay, ax, ay + far_y, ax + far_x) / 2
            unlike += _unlikeness(ground, by, bx, by - far_y, bx - far_x) / 2
            # Plain ground agrees with itself along any line, so it must not outvote an edge.
            side_y, side_x = round(2 * dx), round(-2 * dy)
            edge = min(
                _unlikeness(ground, ay - side_y, ax - side_x, ay + side_y, ax + side_x),
                _unlikeness(ground, by - side_y, bx - side_x, by + side_y, bx + side_x),
            )
            weight = ((alike**2 + edge) / (alike**2 + unlike)) ** _LIKENESS_POWER
            weight *= (1 / on + 1 / back) ** _LENGTH_POWER
            total += weight
            for c in range(ground.shape[2]):
                mixed = (back * ground[ay, ax, c] + on * ground[by, bx, c]) / (on + back)
                values[index, c] += weight * mixed
        values[index] /= total
    return values
