"""What a guide expects in a hole."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from blobsmith.arrays import Mask, Plane, Planes, resize
from blobsmith.filling.pyramid import COLOURS, Level
from blobsmith.geometry import Box

_BLUR = 1 / 90  # Of the view's side. What is finer than this is left to the patches.
_FIRMNESS, _LAST_FIRMNESS = 0.8, 0.5  # The share of a small disagreement that a pull takes away.
_TEXTURE_PULL = 0.45
_TEXTURE_GAIN = 1.25  # Matching settles for smoother sources than it is asked for.


@dataclass(frozen=True, eq=False)
class Guess:
    """All that the guide saw, at whatever size it works."""

    colours: Planes
    error: Plane  # How far the colours are likely to be off.
    texture: Planes | None = None  # As in a level's features.

    @classmethod
    def of_draft(cls, draft: Planes) -> Self:
        """Its broad layout, which is trusted less where the picture around is busy."""
        colours, side = np.pad(draft, [(0, 0), (0, 0), (0, 2)])[..., :3], draft[..., 0].size ** 0.5
        layout, broad = (cv2.GaussianBlur(colours, (0, 0), side / share) for share in (100, 20))
        unrest = cv2.GaussianBlur(np.abs(colours - broad).mean(axis=2), (0, 0), side / 8)
        return cls(layout, 0.02 + 1.6 * unrest)

    def laid_on(self, frame: Box, view: Box, shape: tuple[int, ...]) -> Self:
        """As arrays of `shape` that hold `frame`, of which the guide saw the part `view`."""
        scale = np.divide(shape[::-1], frame.shape[::-1])
        size = np.ceil(scale * view.shape[::-1]).astype(int)
        stretch = scale * view.shape[::-1] / size
        shift = scale * (view.x0 - frame.x0, view.y0 - frame.y0) + (stretch - 1) / 2
        placing = np.column_stack([np.diag(stretch), shift])

        def laid(planes: Planes) -> Planes:
            small = resize(np.atleast_3d(planes), *size.tolist())
            return cv2.warpAffine(small, placing, shape[::-1], borderMode=cv2.BORDER_REPLICATE)

        texture = None if self.texture is None else laid(self.texture)
        return type(self)(laid(self.colours), laid(self.error), texture)

    def features_for(self, level: Level) -> Planes:
        """The level's own, with the guess in the hole."""
        features, size = level.smooth_guess(), level.hole.shape[::-1]
        features[level.hole, :3] = resize(self.colours, *size)[level.hole]
        if self.texture is not None:
            features[level.hole, COLOURS:] = _TEXTURE_GAIN * resize(self.texture, *size)[level.hole]
        return features

    def pull(self, level: Level) -> None:
        """Move what is drawn in the level's hole towards the guess, in place."""
        colours, texture = level.features[..., :3], level.features[..., COLOURS:]
        hole, size = level.hole[..., None], level.hole.shape[::-1]
        colours += hole * cv2.resize(self._change(colours, level.hole, _FIRMNESS)[0], size)
        if self.texture is not None:
            texture += (
                hole * _TEXTURE_PULL * (_TEXTURE_GAIN * resize(self.texture, *size) - texture)
            )

    def last_pull(self, colours: Planes, hole: Mask) -> Planes:
        """What to add to a finished fill. It fades out towards the rim, which already fits."""
        change, depth = self._change(colours, hole, _LAST_FIRMNESS)
        return hole[..., None] * cv2.resize(change * (2 * depth - 1).clip(0, 1), hole.shape[::-1])

    def _change(self, colours: Planes, hole: Mask, firmness: float) -> tuple[Planes, Planes]:
        """A smooth one that leaves no more disagreement than about the guess's own error.

        Also how deep in the hole each place lies, from ½ at the rim to 1.
        """
        size = np.minimum(hole.shape, self.error.shape)[::-1].tolist()
        planes = colours, self.colours, hole[..., None].astype(np.float32), self.error[..., None]
        ours, theirs, share, error = (resize(one, *size) for one in planes)
        depth = _blurred(share)
        excess = _blurred((ours - theirs) * share) / (depth + 1e-3)
        left = (1 - firmness) * np.abs(excess).mean(axis=2, keepdims=True)
        return ((1 - firmness) / np.hypot(1, left / error) - 1) * excess, depth


def _blurred(planes: Planes) -> Planes:
    height, width = planes.shape[:2]
    return np.atleast_3d(cv2.GaussianBlur(planes, (0, 0), _BLUR * width, sigmaY=_BLUR * height))
