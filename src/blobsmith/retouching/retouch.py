"""A retouch: some pixels, and the paint that is laid on them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Protocol

import numpy as np

from blobsmith.arrays import Plane, Rgba, distance_to, premultiply, unpremultiply
from blobsmith.geometry import Box, Region
from blobsmith.models.store import Models
from blobsmith.photo import Photo


@dataclass(frozen=True, eq=False)
class Easel:
    """What a retouch finds."""

    picture: Photo  # As all before it has left it.
    original: Photo
    seed: int
    models: Models
    candidate: Callable[[int, str | None], Photo]  # The layers, drawn with another seed.
    covered: Callable[[Box], Plane]  # The opacity of the elements that lie over it.


class Paint(Protocol):
    hides: ClassVar[bool]  # Whether what the picture showed there is gone afterwards.
    softness: float  # Its usual feather, as a share of the way from an edge to the middle.

    def pixels(self, region: Region, easel: Easel) -> Rgba:
        """For the region's box."""


@dataclass(frozen=True, eq=False)
class Retouch:
    region: Region
    opacity: Plane  # Over the region's box.
    paint: Paint

    def laid(self, easel: Easel) -> tuple[Rgba, Plane]:
        """The region's box afterwards, and how much of each pixel is paint."""
        box = self.region.box
        opacity = self.opacity * (1 - easel.covered(box))
        old, new = easel.picture.rgba(box), self.paint.pixels(self.region, easel)
        share = opacity[..., None]
        return unpremultiply(premultiply(old) * (1 - share) + premultiply(new) * share), opacity


def feathered(region: Region, feather: float | None, softness: float, photo: Box) -> Plane:
    """It fades in from its outline, though not from the photo's edge, and is whole somewhere."""
    frame = region.box.grown(1) & photo
    depth = distance_to(~region.over(frame))[region.box.within(frame).slices]
    deepest = min(float(depth.max()), max(region.box.shape))
    width = min(softness * deepest if feather is None else feather, deepest - 1)
    share = (depth / np.float32(width + 1)).clip(max=1)
    return share * share * (3 - 2 * share)
