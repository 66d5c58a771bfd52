"""Roughly where a shadow lies, whether the finder says so or the user."""

from dataclasses import dataclass

import cv2
import numpy as np

from blobsmith.arrays import Plane, Planes, logarithm
from blobsmith.geometry import Affine, Box, Region, affine, shrunk_shape, translation
from blobsmith.photo import Photo

HALO_DEPTH = 0.05  # A halo is 1 − exp(−depth / this).


@dataclass(frozen=True, eq=False)
class Grid:
    """Cells that cover a box of the photo."""

    box: Box
    shape: tuple[int, int]

    @classmethod
    def over(cls, box: Box, most_cells: int) -> "Grid":
        """Square cells, no finer than the pixels."""
        return cls(box, shrunk_shape(box.shape, (most_cells / box.area) ** 0.5))

    @property
    def size(self) -> tuple[int, int]:
        return self.shape[::-1]

    @property
    def cell(self) -> float:
        """In pixels."""
        return max(self.box.width / self.shape[1], self.box.height / self.shape[0])

    @property
    def to_photo(self) -> Affine:
        stretch = np.diag([self.box.width / self.shape[1], self.box.height / self.shape[0]])
        return affine(stretch, (-0.5, -0.5), (self.box.x0 - 0.5, self.box.y0 - 0.5))

    def cell_at(self, x: float, y: float) -> tuple[int, int]:
        """Its row and column."""
        column, row, _ = np.rint(np.linalg.solve(self.to_photo, [x, y, 1])).astype(int)
        return np.clip(row, 0, self.shape[0] - 1), np.clip(column, 0, self.shape[1] - 1)

    def enlarged(self, cells: Planes, box: Box) -> Planes:
        """At each pixel of `box`."""
        transform = translation(-box.x0, -box.y0) @ self.to_photo
        return cv2.warpAffine(
            cells, transform[:2], box.shape[::-1], borderMode=cv2.BORDER_REPLICATE
        )

    def cover(self, region: Region) -> Plane:
        """How much of each cell the region takes."""
        return region.cover(self.box, self.shape)

    def logs(self, picture: Photo) -> Planes:
        """The logarithms of each cell's colours, which shade only shifts."""
        return logarithm(picture.shrunk(self.box, *self.size)[..., :3])

    def take(self, plane: Plane, source: "Grid") -> Plane:
        """A plane of another grid, on this one. It is 0 beyond that grid's box."""
        transform = (np.linalg.inv(self.to_photo) @ source.to_photo)[:2]
        inside = cv2.warpAffine(np.ones_like(plane), transform, self.size) > 0.25
        return cv2.warpAffine(plane, transform, self.size, borderMode=cv2.BORDER_REPLICATE) * inside


@dataclass(frozen=True, eq=False)
class Trace:
    """Probabilities, on a grid."""

    grid: Grid
    core: Plane  # Where the shadow is plain to see.
    halo: Plane  # Where it may still darken a little.
    things: Plane  # What stands on the ground, and so is neither shadow nor ground.
    shade: Plane  # All shadows, which are no sample of the lit ground.
    is_certain: bool = False  # The user drew it, so it goes even if it is no shadow.

    @classmethod
    def blank(cls, grid: Grid) -> "Trace":
        return cls(grid, *np.zeros((4, *grid.shape), np.float32))

    @property
    def tail(self) -> Plane:
        """The depth that the finder means by its halo. A mask tells none."""
        return -HALO_DEPTH * np.log1p(-self.halo.clip(max=0.9)) * (not self.is_certain)

    @property
    def box(self) -> Box:
        return Box.around(np.maximum(self.core, self.halo) > 0).mapped(self.grid.to_photo)

    def on(self, grid: Grid) -> "Trace":
        planes = self.core, self.halo, self.things, self.shade
        core, halo, things, shade = (grid.take(plane, self.grid) for plane in planes)
        return Trace(grid, core, halo, things, shade, self.is_certain)
