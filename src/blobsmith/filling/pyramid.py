"""The picture around a hole at several sizes, described for matching."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
from jaxtyping import Int64

from blobsmith.arrays import Mask, Plane, Planes, dilated, distance_to, opened, resize, resize_plane
from blobsmith.filling import poisson

RADIUS = 2  # Of a patch.
SIDE = 2 * RADIUS + 1
COLOURS = 4  # Fewer are padded with zeros, so that the kernels compile once.
FEATURES = COLOURS + 2  # Then the local mean |gradient| across and down.

_FINEST_HOLE = 150_000  # Pixels. A larger hole is matched at this size and copied at its own.
_FEWEST_SOURCES = 100
_TEXTURE_WEIGHT, _TEXTURE_WINDOW = 5.0, (7, 7)
_UNLIKE = 0.15  # A distance between colours.
_RIM_SAMPLES, _WITNESSES = 128, 3


@dataclass(frozen=True, eq=False)
class Level:
    """`features` start out as the mean of each pixel's known part; the fill writes the rest."""

    features: Planes
    missing: Plane  # The share of each pixel that lies in the hole.
    foreign: Mask | None = None  # What belongs to other objects, and must not be copied.
    barred: Mask | None = None  # What the user has ruled out. Unlike `foreign`, it always holds.

    @cached_property
    def hole(self) -> Mask:
        return self.missing > 0.5

    @cached_property
    def inside(self) -> Mask:
        """The centres of the patches that lie wholly within the picture."""
        inside = np.zeros(self.missing.shape, bool)
        inside[RADIUS:-RADIUS, RADIUS:-RADIUS] = True
        return inside

    @cached_property
    def targets(self) -> Mask:
        """The centres of the patches that touch the hole."""
        return dilated(self.missing > 0, SIDE) & self.inside

    @cached_property
    def places(self) -> Int64[np.ndarray, "n 2"]:
        """Each target's (y, x), in raster order."""
        return np.argwhere(self.targets)

    @cached_property
    def allowed(self) -> Mask:
        """The centres of the patches that hold nothing foreign, unless that leaves too few."""
        offered = self.inside if self.barred is None else self.inside & ~dilated(self.barred, SIDE)
        if self.foreign is None:
            return offered
        allowed = offered & ~dilated(self.foreign, SIDE)
        return allowed if np.count_nonzero(allowed & ~self.targets) > _FEWEST_SOURCES else offered

    @cached_property
    def sources(self) -> Mask:
        """The centres of the patches that may be copied."""
        return self.allowed & ~self.targets

    def resized(self, width: int, height: int) -> "Level":
        """Sums over known pixels are what is resampled, so that the hole can't leak."""
        if (height, width) == self.hole.shape:
            return self
        missing = self.missing[..., None]
        sums = resize(self.features * (1 - missing), width, height)
        return _level(sums, resize(missing, width, height), self.barred)

    def pyramid(self, scale: float) -> list["Level"]:
        """From about that share of its size up to itself."""
        height, width = self.hole.shape
        scale = min(max(scale, 2 * SIDE / min(height, width)), 1)
        levels = [self]
        for share in np.geomspace(1, scale, math.ceil(-math.log2(scale)) + 1)[1:]:
            levels.append(levels[-1].resized(round(width * share), round(height * share)))
        return levels[::-1]

    def smooth_guess(self) -> Planes:
        """The features, with the hole interpolated from its rim."""
        known = (1 - self.missing)[..., None]
        mean = (self.features * known).sum(axis=(0, 1)) / max(known.sum(), 1e-6)
        return poisson.solve(np.where(self.hole[..., None], mean, self.features), self.hole)


def finest_level(planes: Planes, hole: Mask, barred: Mask | None = None) -> Level:
    """The hole must hold zeros."""
    scale = max(math.sqrt(_FINEST_HOLE / (np.count_nonzero(hole) or 1)), 2 * SIDE / min(hole.shape))
    size = [round(side * min(scale, 1)) for side in hole.shape[::-1]]
    # Sums over known pixels, and the share that is missing: shrinking these can't leak the hole.
    missing = resize_plane(hole, *size)[..., None]
    sums = np.zeros((*missing.shape[:2], FEATURES), np.float32)
    sums[..., : planes.shape[2]] = resize(planes, *size)
    level = _level(sums, missing, barred)
    level.features[..., COLOURS:] = _texture(level, planes.shape[2]) * (missing < 1)
    return level


def sparing_other_objects(levels: list[Level]) -> list[Level]:
    """A pyramid's levels, which now know what is `foreign`."""
    judged = levels[min(1, len(levels) - 1)]
    foreign = foreign_parts(judged.features[..., :COLOURS], judged.missing)
    return [
        replace(level, foreign=resize_plane(foreign, *level.hole.shape[::-1]) > 0.25)
        for level in levels
    ]


def _level(sums: Planes, missing: Planes, barred: Mask | None) -> Level:
    barred = None if barred is None else resize_plane(barred, *missing.shape[1::-1]) > 0
    return Level(sums / np.maximum(1 - missing, 1e-6), missing[..., 0].copy(), barred=barred)


def _texture(level: Level, channels: int) -> Planes:
    """Mean |gradient| nearby. Without it, flat patches would win over textured ones."""
    grey = level.features[..., :channels].mean(axis=2)
    known = (~dilated(level.hole)).astype(np.float32)
    across = np.abs(np.diff(grey, axis=1, append=grey[:, -1:]))
    down = np.abs(np.diff(grey, axis=0, append=grey[-1:]))
    sums = cv2.blur(np.dstack([across * known, down * known]), _TEXTURE_WINDOW)
    return _TEXTURE_WEIGHT * sums / np.maximum(cv2.blur(known, _TEXTURE_WINDOW), 1e-3)[..., None]


def foreign_parts(colours: Planes, missing: Plane) -> Mask:
    """Other objects near a hole: patches of colour that hardly any pixel of the rim is close to."""
    is_known = missing < 0.5
    rim = colours[is_known & (distance_to(missing > 0) <= 1)]
    if len(rim) <= _WITNESSES:
        return np.zeros(missing.shape, bool)
    rim = rim[:: len(rim) // _RIM_SAMPLES + 1]
    squares = (
        np.square(colours).sum(axis=2)[..., None] - 2 * colours @ rim.T + np.square(rim).sum(axis=1)
    )
    is_unlike = is_known & (np.count_nonzero(squares < _UNLIKE**2, axis=2) < _WITNESSES)
    # Specks are the texture's own highlights.
    return opened(is_unlike)
