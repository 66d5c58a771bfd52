"""A shadow as a value, which can be taken off one ground and put on another."""

from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np

from blobsmith.arrays import Mask, Planes
from blobsmith.geometry import Affine, Box, translation

_BLUEST = 0.35  # Of its depth: how much less blue than red a shadow takes, under a clear sky.


@dataclass(frozen=True, eq=False)
class Shadow:
    """A darkening of whatever lies beneath, on a grid of cells that may be coarser than pixels."""

    depth: Planes  # Red, green and blue are each multiplied by exp(−depth).
    transform: Affine  # From the cells.
    harsh: Mask | None = None  # Cells too dark or sharp-edged for dividing to restore the ground.

    @classmethod
    def faded(cls, depth: Planes, harsh: Mask, transform: Affine, cells: int) -> Self | None:
        """Cropped to where it is. Where its grid cut it off, it fades out over more `cells`."""
        depth = np.pad(depth, ((cells, cells), (cells, cells), (0, 0)), "linear_ramp")
        harsh = np.pad(harsh, cells)
        if not (box := Box.around(depth.any(axis=2) | harsh)):
            return None
        corner = translation(box.x0 - cells, box.y0 - cells)
        return cls(depth[box.slices], transform @ corner, harsh[box.slices])

    @property
    def box(self) -> Box:
        return Box.of(self.depth).grown(1).mapped(self.transform)

    def mapped(self, transform: Affine) -> Self:
        return replace(self, transform=transform @ self.transform)

    def in_plain_light(self) -> Self:
        """For other ground. A channel that its own lacks, as grass does blue, tells little."""
        tone = self.depth.mean(axis=2, keepdims=True)
        blueness = (self.depth[..., :1] - self.depth[..., 2:]).clip(-0.1 * tone, _BLUEST * tone)
        return replace(self, depth=tone + blueness * np.array([0.5, 0, -0.5], np.float32))

    def over(self, box: Box, cells: np.ndarray | None = None) -> Planes:
        """Its depth, or other values on its cells, at each pixel of `box`."""
        transform = translation(-box.x0, -box.y0) @ self.transform
        values = self.depth if cells is None else cells
        return np.asarray(cv2.warpAffine(values, transform[:2], box.shape[::-1]))
