"""What the differences between a photo and its aligned plate say, around one thing.

Masks are opened, since a slight misalignment leaves slivers along edges.
"""

import cv2
import numpy as np

from blobsmith.arrays import Mask, Planes, distance_to, labels_of, logarithm, opened

_LEAST_DIFFERENCE = 0.025  # Of log values. Grain and misalignment raise it.
_DEEPEST_SHADOW, _MOST_TINT = 2.2, 0.45  # In log values, and as a share of the depth.
_SHADES = 8  # For each channel of a histogram.


class Comparison:
    """Of two small pictures. The plate shows something only where it is `covered`."""

    def __init__(self, ours: Planes, theirs: Planes, covered: Mask, hole: Mask) -> None:
        self.ours, self.theirs, self.covered, self.hole = ours, theirs, covered, hole
        self._ground = covered & ~hole
        gain = cv2.GaussianBlur(logarithm(ours) - logarithm(theirs), (0, 0), 1.2)
        self._gain = gain - np.median(gain[self._ground], axis=0)
        self._unlike = np.abs(self._gain).mean(axis=2)
        self._limit = _LEAST_DIFFERENCE + 2 * np.median(self._unlike[self._ground])

    @property
    def agreed(self) -> Mask:
        """The ground that both shots show alike."""
        return self._ground & (self._unlike < 2 * self._limit)

    def shadow(self) -> Mask:
        """Ground that is darker in the photo, and hangs on the thing, with its faint edge."""
        depth = -self._gain.mean(axis=2)
        tint = np.abs(self._gain + depth[..., None]).max(axis=2)
        is_shade = self._ground & (depth < _DEEPEST_SHADOW) & (tint < _MOST_TINT * depth + 0.03)
        core = _hanging_on(opened(is_shade & (depth > self._limit)), _grown(self.hole, 3))
        faint = cv2.GaussianBlur(depth * is_shade, (0, 0), 2) > self._limit / 3
        edge = faint & (distance_to(core) < 12)
        return _grown(_hanging_on(core | edge, core), 3)

    def leftovers(self) -> Mask:
        """Parts of the thing that its mask missed."""
        differs = opened(self._ground & (self._unlike > 3 * self._limit))
        return _grown(_hanging_on(differs & (distance_to(self.hole) < 6), _grown(self.hole, 1)), 2)

    def ghost(self, thing: Mask) -> Mask:
        """Where the plate shows the thing too, whether it has stayed put or moved a little."""
        core = thing & (distance_to(~thing) > 1)
        if not (core & self.covered).any():
            return np.zeros_like(thing)
        has_stayed = opened(core & self.covered & (self._unlike < self._limit))
        if has_stayed.sum() > 0.6 * core.sum():
            return _grown(self.hole, 1)

        # Colours that the thing has, and that the ground around it lacks.
        own, usual = (_histogram(self.ours[where]) for where in (core, ~_grown(self.hole, 2)))
        is_its_colour = (own > 12 * usual + 0.002)[_bins(self.theirs)] & self.covered
        ghost = _hanging_on(opened(is_its_colour), self.hole)
        if (ghost & self.hole).sum() < 0.04 * core.sum() or ghost.sum() < 0.15 * core.sum():
            return np.zeros_like(thing)
        # Its other colours lie between those parts.
        hull = cv2.convexHull(cv2.findNonZero(ghost.view(np.uint8)))
        return _grown(cv2.fillPoly(np.zeros(ghost.shape, np.uint8), [hull], 1).view(bool), 4)


def _bins(colours: Planes) -> tuple[np.ndarray, ...]:
    return tuple(np.moveaxis((np.sqrt(colours) * _SHADES).astype(int).clip(max=_SHADES - 1), -1, 0))


def _histogram(colours: Planes) -> np.ndarray:
    counts = np.zeros((_SHADES,) * 3)
    np.add.at(counts, _bins(colours), 1 / max(len(colours), 1))
    return counts


def _hanging_on(mask: Mask, anchor: Mask) -> Mask:
    labels = labels_of(mask)
    return mask & np.isin(labels, np.unique(labels[anchor]))


def _grown(mask: Mask, radius: float) -> Mask:
    return distance_to(mask) <= radius
