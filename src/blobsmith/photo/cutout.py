"""A thing lifted out of its picture."""

from dataclasses import dataclass
from functools import cached_property

from blobsmith.arrays import Plane, Rgba, premultiply
from blobsmith.geometry import Region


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
