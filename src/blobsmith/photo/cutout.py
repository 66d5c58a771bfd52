"""A thing lifted out of its picture."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from jaxtyping import UInt8

from blobsmith.arrays import Plane, Planes, Rgba, premultiply
from blobsmith.geometry import Box, Region


@dataclass(frozen=True, eq=False)
class Matte:
    """How much a thing covers each pixel of `box`, from 0 to 255, as its user's soft mask says."""

    box: Box
    opacity: UInt8[np.ndarray, "height width"]

    @property
    def extent(self) -> Region:
        return Region(self.box, self.opacity > 0)

    def over(self, frame: Box) -> Plane:
        """`frame` must hold it."""
        plane = np.zeros(frame.shape, np.float32)
        plane[self.box.within(frame).slices] = self.opacity / np.float32(255)
        return plane


@dataclass(frozen=True, eq=False)
class Cutout:
    """An element's own pixels, free of their old background, and how much of each it covers."""

    pixels: Rgba
    matte: Plane
    as_selected: "Cutout | None" = None  # From the photo: with a hard mask and untouched pixels.

    @cached_property
    def weighted(self) -> Rgba:
        """Premultiplied, and by the matte too: that keeps what lies around it out of its edge."""
        return premultiply(self.pixels) * self.matte[..., None]

    @cached_property
    def region(self) -> Region:
        return Region.of(self.matte >= self.matte.max() / 2)

    def flipped(self, axis: int) -> "Cutout":
        return Cutout(np.flip(self.pixels, axis).copy(), np.flip(self.matte, axis).copy())

    def recoloured(self, change: Callable[[Planes], Planes]) -> "Cutout":
        """`change` is for red, green and blue."""
        pixels = np.dstack([change(self.pixels[..., :3]), self.pixels[..., 3]])
        as_selected = self.as_selected and self.as_selected.recoloured(change)
        return replace(self, pixels=pixels, as_selected=as_selected)
