"""A shadow as a value, which can be taken off one ground and put on another."""

from dataclasses import dataclass, replace
from typing import Self

from blobsmith.arrays import Mask, Planes
from blobsmith.geometry import Affine, Box


@dataclass(frozen=True, eq=False)
class Shadow:
    """A darkening of whatever lies beneath, on a coarse grid of cells."""

    depth: Planes  # Red, green and blue are each multiplied by exp(−depth).
    transform: Affine  # From the cells.
    harsh: Mask | None = None  # Cells too dark or sharp-edged for dividing to restore the ground.

    @property
    def box(self) -> Box:
        return Box.of(self.depth).grown(1).mapped(self.transform)

    def mapped(self, transform: Affine) -> Self:
        return replace(self, transform=transform @ self.transform)
