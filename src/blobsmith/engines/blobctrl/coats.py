"""What each pass hid, for layered files. The model draws an element and its ground as one."""

from collections.abc import Callable, Sequence

import numpy as np

from blobsmith.arrays import Rgba, overlay
from blobsmith.engines.blobctrl.passes import Pass
from blobsmith.engines.contract import Coat, Drawing
from blobsmith.engines.resampling import footprint, resample
from blobsmith.geometry import Box, bounding, union


class Undercoat:
    """A plain fill stands in for the holes that passes close as they place something."""

    def __init__(self, passes: Sequence[Pass], fill: Callable[[Rgba, Pass], Drawing]) -> None:
        self._open = [hole for one in passes if one.placements for hole in one.vacancies]
        self._fill, self._filled = fill, list[Rgba]()

    def below(self, work: Pass, pixels: Rgba) -> Rgba:
        """The window just before a pass that places something."""
        below = pixels.copy()
        if self._open:
            self._filled = self._filled or [self._fill(pixels, Pass(tuple(self._open))).pixels]
            holes = union(hole.region for hole in self._open).over(Box.of(pixels))
            overlay(below, self._filled[0], holes)
            self._open = [hole for hole in self._open if hole not in work.vacancies]
        return below


def coats_of(work: Pass, below: Rgba, before: Rgba, after: Rgba) -> list[Coat]:
    """The hindmost element takes all that was drawn around them, such as shadows."""
    changed = Box.around((before != after).any(axis=2))
    box = bounding([*map(footprint, work.placements), *filter(None, [changed])]) & Box.of(below)
    coats, ground = list[Coat](), after[box.slices]
    for placement in reversed(work.placements if box else ()):
        matte = resample(placement, box)[1]
        is_bared = (matte > 0) | (placement is work.placements[0])
        ground = np.where(is_bared[..., None], below[box.slices], ground)
        coats.insert(0, Coat(placement.element, box, ground, matte))
    return coats
