"""Continuing a pattern that repeats almost exactly, as windows, tiles and printed screens do.

Such a picture matches itself at certain offsets (He and Sun 2012), and needs no guess.
"""

import math

import cv2
import numpy as np
from jaxtyping import Float, Int64

from blobsmith.arrays import Mask, Plane, Planes, distance_to
from blobsmith.filling.pieces.matching import Matcher
from blobsmith.filling.pyramid import COLOURS, Level
from blobsmith.geometry import Box, shrunk_shape

_AREA = 512 * 512  # Of the picture that is searched.
_RIM = 0.25  # Its width, as a share of the hole's side.
_FAINTEST = 0.015  # The standard deviation of a pattern.
_MISFIT, _LOCAL_MISFIT = 0.18, 0.6  # As shares of its variance: over all the rim, and anywhere.
_MOST_OFFSETS, _TRIES, _RIM_SAMPLES = 60, 4, 2000


def repeating(
    planes: Planes, finest: Level, rng: np.random.Generator
) -> Float[np.ndarray, "height width 2"] | None:
    """Where each pixel of the level's hole is repeated, if the hole lies in a pattern.

    The offsets are in the level's pixels, but exact to one of the `planes`'.
    """
    shape = shrunk_shape(finest.hole.shape, math.sqrt(_AREA / finest.hole.size))
    level = finest.resized(*shape[::-1])
    hole, side = level.missing > 0, math.sqrt(level.missing.sum())
    rim = ~hole & (distance_to(hole) <= max(_RIM * side, 6))
    if not (rim.any() and level.sources.any()):
        return None
    detail = _detail(level.features[..., :COLOURS].sum(axis=2) / planes.shape[2], hole, side)
    if (variance := np.square(detail[rim]).mean()) < _FAINTEST**2:
        return None

    box = Box.around(rim)
    matcher = Matcher(detail[..., None], level.sources, box.shape)
    misfits, shares = matcher.misfits(
        detail[box.slices][..., None], np.float32(1) * rim[box.slices]
    )
    dy, dx = matcher.offsets_from(box)
    # Next to itself, anything smooth matches.
    fits = (misfits < _MISFIT * variance) & (shares > 0.25) & (dy * dy + dx * dx > (side / 4) ** 2)
    costs = (misfits / variance + 0.01) / shares.clip(min=0.1)
    offsets = matcher.best(costs, fits, box, _MOST_OFFSETS)

    # The rim can't show what else lies in a source. But two sources would then disagree.
    wanted, window = hole | rim, (max(round(side / 5), 5),) * 2
    for _ in range(_TRIES if len(offsets) > 1 else 0):
        is_ours = rng.permuted(np.tile([True, False], (len(offsets), 1)), axis=1).ravel()
        teams = offsets[is_ours[: len(offsets)]], offsets[~is_ours[: len(offsets)]]
        ours, theirs = (_covering(wanted, level.sources, team) for team in teams)
        if ours is None or theirs is None:
            continue
        wrong = _copied(detail, ours) - np.where(hole, _copied(detail, theirs), detail)
        # Blurred, since an edge may be off by a pixel.
        squares = np.square(cv2.GaussianBlur(wrong, (0, 0), 1.2))
        if cv2.blur(squares, window).max() < _LOCAL_MISFIT * variance:
            return _sharpened(ours, planes, finest, rim)
    return None


def _copied(plane: Plane, field: np.ndarray) -> Plane:
    return plane[*np.indices(plane.shape) + field.transpose(2, 0, 1)]


def _detail(grey: Plane, hole: Mask, side: float) -> Plane:
    """Less the lighting."""
    known, size = (~hole).astype(np.float32), (max(round(side / 2), 9) | 1,) * 2
    return known * (grey - cv2.blur(grey * known, size) / (cv2.blur(known, size) + 1e-3))


def _covering(wanted: Mask, sources: Mask, offsets: Int64[np.ndarray, "n 2"]) -> np.ndarray | None:
    """Each wanted pixel takes the first offset that leads to a source, in one step or several."""
    field, is_done = np.zeros((*wanted.shape, 2), int), sources & ~wanted
    left = np.argwhere(wanted)
    for offset in [*offsets, *-offsets, *offsets]:
        landings = (left + offset).clip(0, np.subtract(wanted.shape, 1))
        is_direct = sources[*landings.T]
        can = is_direct | (is_done[*landings.T] & (landings == left + offset).all(axis=1))
        field[*left[can].T] = offset + field[*landings[can].T] * ~is_direct[can, None]
        is_done[*left[can].T], left = True, left[~can]
    return None if len(left) else field


def _sharpened(field: np.ndarray, planes: Planes, finest: Level, rim: Mask) -> np.ndarray:
    """At the finest level, with each offset moved to where it fits the rim best at full size."""
    shape, last = np.array(planes.shape[:2]), np.subtract(planes.shape[:2], 1)
    scale, samples = shape / rim.shape, np.argwhere(rim)
    samples = ((samples[:: len(samples) // _RIM_SAMPLES + 1] + 0.5) * scale).astype(int)
    reach = math.ceil(scale.max() - 1)
    nudges = np.array(
        sorted(np.argwhere(np.ones((2 * reach + 1,) * 2)) - reach, key=np.linalg.norm)
    )

    def misfit(offset: np.ndarray) -> float:
        landings = (samples + offset).clip(0, last)
        usable = finest.sources[*(landings * finest.hole.shape // shape).T]
        differences = planes[*landings[usable].T] - planes[*samples[usable].T]
        return float(differences.var(axis=0).sum()) if usable.any() else math.inf

    offsets, numbers = np.unique(field @ [1, 1j], return_inverse=True)
    rough = np.rint(np.column_stack([offsets.real, offsets.imag]) * scale).astype(int)
    exact = np.array([min(one + nudges, key=misfit) if one.any() else one for one in rough])
    small = (exact * finest.hole.shape / shape).astype(np.float32)[numbers.reshape(rim.shape)]
    return cv2.resize(small, finest.hole.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
