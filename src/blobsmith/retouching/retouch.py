"""A retouch: some pixels, and the paint that is laid on them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Protocol

import numpy as np

from blobsmith.arrays import Plane, Rgba, distance_to, premultiply
from blobsmith.geometry import Box, Region
from blobsmith.models.store import Models
from blobsmith.photo import Photo


@dataclass(frozen=True, eq=False)
class Easel:
    """What a retouch finds."""

    picture: Photo  # As all before it has left it, without what came to lie over it.
    original: Photo
    seed: int
    models: Models
    protected: Region
    later_holes: Region  # Of the elements that left their places after it.
    # The layers as drawn with a seed, and the holes of the element that took it.
    candidate: Callable[[int, str | None], tuple[Photo, Region]]


class Paint(Protocol):
    hides: ClassVar[bool]  # Whether what the picture showed there is gone afterwards.
    softness: float  # Its usual feather, as a share of the way from an edge to the middle.

    def reach(self, region: Region) -> Box:
        """All that it looks at."""

    def pixels(self, region: Region, easel: Easel) -> Rgba:
        """For the region's box."""


@dataclass(frozen=True, eq=False)
class Retouch:
    region: Region
    opacity: Plane  # Over the region's box.
    paint: Paint

    def change(self, easel: Easel) -> Rgba:
        """What it adds to the region's box, premultiplied."""
        box = self.region.box
        old, new = easel.picture.rgba(box), self.paint.pixels(self.region, easel)
        return (premultiply(new) - premultiply(old)) * self.opacity[..., None]


def feathered(region: Region, feather: float | None, softness: float, photo: Box) -> Plane:
    """Each part fades in from its outline, though not from the photo's edge, until it is whole."""
    opacity = np.zeros(region.box.shape, np.float32)
    for part in region.parts():
        frame = part.box.grown(1) & photo
        depth = distance_to(~part.over(frame))[part.box.within(frame).slices]
        deepest = min(float(depth.max()), max(part.box.shape))
        width = min(softness * deepest if feather is None else feather, deepest - 1)
        share = (depth / np.float32(width + 1)).clip(max=1)
        opacity[part.box.within(region.box).slices] += share * share * (3 - 2 * share)
    return opacity
