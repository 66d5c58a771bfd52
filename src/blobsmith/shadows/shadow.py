"""A shadow as a value, which can be taken off one ground and put on another."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np

from blobsmith.arrays import Mask, Planes, Rgba, resize
from blobsmith.geometry import Affine, Box, Region, scaling, shrunk_shape, translation
from blobsmith.parallel import for_each, strips

_BLUEST = 0.35  # Of its depth: how much less blue than red a shadow takes, under a clear sky.
_FINEST_BLUR = 4  # In cells. A wider blur is drawn on coarser ones.


@dataclass(frozen=True, eq=False)
class Shadow:
    """A darkening of whatever lies beneath, on a grid of cells that may be coarser than pixels."""

    depth: Planes  # Red, green and blue are each multiplied by exp(−depth).
    transform: Affine  # From the cells.
    harsh: Mask | None = None  # Cells too dark or sharp-edged for dividing to restore the ground.
    relief: float = 0  # How many pixels rough ground shifts its edge. A real one is ragged already.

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

    @property
    def cell(self) -> float:
        """In pixels."""
        return math.sqrt(abs(np.linalg.det(self.transform)))

    def covering(self, box: Box) -> Self:
        """With as many more cells as it takes to reach all of `box`."""
        own = Box.of(self.depth)
        cells = own | box.mapped(np.linalg.inv(self.transform))
        margins = (-cells.y0, cells.y1 - own.y1), (-cells.x0, cells.x1 - own.x1)
        return replace(
            self,
            depth=np.pad(self.depth, (*margins, (0, 0))),
            transform=self.transform @ translation(cells.x0, cells.y0),
            harsh=None if self.harsh is None else np.pad(self.harsh, margins),
        )

    def joined(self, other: "Shadow") -> Self:
        """Where they overlap it is a little darker than the deeper, for each hides other light."""
        wide = self.covering(other.box)
        return replace(wide, depth=np.hypot(wide.depth, other.on_cells_of(wide)))

    def mapped(self, transform: Affine) -> Self:
        return replace(self, transform=transform @ self.transform)

    def in_plain_light(self) -> Self:
        """For other ground. A channel that its own lacks, as grass does blue, tells little."""
        tone = self.depth.mean(axis=2, keepdims=True)
        blueness = (self.depth[..., :1] - self.depth[..., 2:]).clip(-0.1 * tone, _BLUEST * tone)
        return replace(self, depth=tone + blueness * np.array([0.5, 0, -0.5], np.float32))

    def lightened(self, opacity: float) -> Self:
        """As a layer of that opacity would be."""
        if opacity == 1:
            return self
        return replace(self, depth=-np.log1p(opacity * np.expm1(-self.depth)))

    def sparing(self, region: Region) -> Self:
        """Nothing of it lies there."""
        to_cells = np.linalg.inv(self.transform) @ translation(region.box.x0, region.box.y0)
        size = self.depth.shape[1::-1]
        is_free = cv2.warpAffine(region.mask * np.uint8(255), to_cells[:2], size) == 0
        harsh = None if self.harsh is None else self.harsh & is_free
        return replace(self, depth=self.depth * is_free[..., None], harsh=harsh)

    def blurred(self, sigma: float) -> Self:
        """By that many pixels. It takes as much light as before, from more ground."""
        if not sigma:
            return self
        shape = self.depth.shape[:2]
        cell = np.linalg.norm(self.transform[:2, :2], axis=0)
        coarse = shrunk_shape(shape, _FINEST_BLUR * cell.min() / sigma)
        transform = self.transform @ scaling(coarse, shape)
        across, down = sigma / np.linalg.norm(transform[:2, :2], axis=0)
        margin = math.ceil(3 * max(across, down))
        taken = resize(np.expm1(-self.depth), *coarse[::-1])
        taken = np.pad(taken, ((margin, margin), (margin, margin), (0, 0)))
        depth = -np.log1p(cv2.GaussianBlur(taken, (0, 0), across, None, down))
        return type(self)(depth, transform @ translation(-margin, -margin))

    def over(self, box: Box, cells: np.ndarray | None = None) -> Planes:
        """Its depth, or other values on its cells, at each pixel of `box`."""
        transform = translation(-box.x0, -box.y0) @ self.transform
        values = self.depth if cells is None else cells
        return np.asarray(cv2.warpAffine(values, transform[:2], box.shape[::-1]))

    def on_cells_of(self, other: "Shadow") -> Planes:
        return self.mapped(np.linalg.inv(other.transform)).over(Box.of(other.depth))

    def harsh_part(self, frame: Box) -> Region | None:
        """What clearing it would leave traces of."""
        if self.harsh is None or not (box := self.box & frame):
            return None
        mask = self.over(box, self.harsh * np.uint8(255)) > 127
        return Region.of(mask, box) if mask.any() else None

    def cast(self, pixels: Rgba, drawn: Mask) -> None:
        """Darken `pixels` in place, and note where in `drawn`. A negative depth lightens them."""
        box = self.box & Box.of(pixels)

        def multiply(rows: slice) -> None:
            strip = Box(box.x0, box.y0 + rows.start, box.x1, box.y0 + rows.stop)
            # As the excess over 1, so that beyond the shadow the gain is exactly 1.
            area, gain = pixels[strip.slices], np.expm1(-self.over(strip), dtype=np.float32)
            if area.shape[2] == 4:
                gain = np.asarray(cv2.cvtColor(gain, cv2.COLOR_RGB2RGBA))
                gain[..., 3] = 0
            drawn[strip.slices] |= (gain[..., 0] != 0) | (gain[..., 1] != 0) | (gain[..., 2] != 0)
            np.minimum(area + area * gain, 1, out=area)

        for_each(multiply, strips(box.shape) if box else ())


def clear_shadows(shadows: Sequence[Shadow], pixels: Rgba, drawn: Mask) -> None:
    """The inverse of `cast`. The ground keeps its own texture.

    Two elements may each have found the same shadow, so where they overlap the deeper one counts.
    """
    for index, shadow in enumerate(shadows):
        depth = shadow.depth
        for earlier in shadows[:index]:
            depth = np.minimum(depth, shadow.depth - earlier.on_cells_of(shadow)).clip(0)
        replace(shadow, depth=-depth).cast(pixels, drawn)
