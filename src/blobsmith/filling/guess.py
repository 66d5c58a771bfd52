"""What a guide expects in a hole."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from blobsmith.arrays import Plane, Planes, resize
from blobsmith.geometry import Box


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
