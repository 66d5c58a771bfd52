"""What a network expects in a hole, and how patches are held to that."""

from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np

from blobsmith.arrays import Mask, Plane, Planes, resize, resize_plane
from blobsmith.filling.pyramid import COLOURS, Level

_BLUR = 1 / 90  # Of the crop's side. What is finer than this is left to the patches.
_TEXTURE_PULL = 0.45
_TEXTURE_GAIN = 1.32  # Matching settles for smoother patches than it is asked for.
_LAST_PULL = 0.6  # Of the firmness. No round of matching follows it to clear its haze.


@dataclass(frozen=True, eq=False)
class Guess:
    """The whole crop, at whatever size the network works."""

    colours: Planes
    error: Plane  # How far the colours are likely to be off.
    texture: Planes | None = None  # As in a level's features.
    firmness: float = 0.8  # The share of a small disagreement that each pull takes away.

    def loosened(self) -> Self:
        """This only keeps the patches from going far astray."""
        return replace(self, firmness=0.2, error=3 * self.error)

    def sketched(self, level: Level) -> Planes:
        """The level's features, with the guess in the hole."""
        features, size = level.smooth_guess(), level.hole.shape[::-1]
        features[level.hole, :3] = resize(self.colours, *size)[level.hole]
        if self.texture is not None:
            features[level.hole, COLOURS:] = _TEXTURE_GAIN * resize(self.texture, *size)[level.hole]
        return features

    def pull(self, level: Level) -> None:
        """Move the level's hole towards the guess, in place."""
        colours, texture = level.features[..., :3], level.features[..., COLOURS:]
        hole = level.hole[..., None]
        colours += hole * _enlarged(self._change(colours, level.hole, self.firmness)[0], level.hole)
        if self.texture is not None:
            wanted = _TEXTURE_GAIN * resize(self.texture, *level.hole.shape[::-1])
            texture += hole * _TEXTURE_PULL * (wanted - texture)

    def last_change(self, colours: Planes, hole: Mask) -> Planes:
        """What to add to a finished fill. It fades out towards the rim, which already fits."""
        change, depth = self._change(colours, hole, _LAST_PULL * self.firmness)
        return hole[..., None] * _enlarged(change * (2 * depth - 1).clip(0, 1), hole)

    def straying(self, colours: Planes, hole: Mask) -> float:
        """How far a fill lies from the guess, in units of the guess's error."""
        size = self.error.shape[::-1]
        apart = np.abs(_blurred(resize(colours, *size) - self.colours)).mean(axis=2) / self.error
        shares = resize_plane(hole, *size)
        return float(np.average(apart, weights=shares))

    def _change(self, colours: Planes, hole: Mask, firmness: float) -> tuple[Planes, Planes]:
        """A smooth change that leaves no more disagreement than about the guess's own error.

        Also how deep in the hole each place lies, from ½ at the rim to 1.
        """
        width, height = np.minimum(hole.shape, self.error.shape)[::-1].tolist()
        ours, theirs = (resize(one, width, height) for one in (colours, self.colours))
        share, error = (resize_plane(one, width, height)[..., None] for one in (hole, self.error))
        depth = _blurred(share)
        excess = _blurred((ours - theirs) * share) / (depth + 1e-3)
        left = (1 - firmness) * np.abs(excess).mean(axis=2, keepdims=True)
        kept = (1 - firmness) / np.sqrt(1 + np.square(left / error))
        return (kept - 1) * excess, depth


def _blurred(planes: Planes) -> Planes:
    height, width = planes.shape[:2]
    return np.atleast_3d(cv2.GaussianBlur(planes, (0, 0), _BLUR * width, sigmaY=_BLUR * height))


def _enlarged(change: Planes, hole: Mask) -> Planes:
    return cv2.resize(change, hole.shape[::-1], interpolation=cv2.INTER_LINEAR)
