"""An element that contains another, which has been moved or removed, must not bring it back."""

import numpy as np

from blobsmith.arrays import distance_to
from blobsmith.geometry import Box, Region
from blobsmith.plan import Cutout

_INSIDE, _SURROUNDED = 0.5, 0.9


def is_part_of(part: Region, whole: Region) -> bool:
    return part.area < whole.area and whole.over(part.box)[part.mask].mean() > _INSIDE


def without(cutout: Cutout, box: Box, gone: Region, seed: int) -> Cutout:
    """A label on a box is filled over. A hat on a head is cut off."""
    from blobsmith.engines.patch.fill import fill

    hole = gone.over(box)
    rim = cutout.matte[~hole & (distance_to(hole) <= 2)]
    if rim.size and rim.mean() > _SURROUNDED:
        pixels, matte = fill(cutout.pixels, hole, seed=seed), cutout.matte
    else:
        pixels, matte = cutout.pixels, cutout.matte * (distance_to(hole) / 2).clip(max=1)
    return Cutout(pixels, matte, Cutout(pixels, (matte >= 0.5).astype(np.float32)))
