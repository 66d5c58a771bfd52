"""Fill what elements leave behind, then lay their own pixels where they go."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from blobsmith.arrays import Mask, Planes, Rgba, digest, premultiply, unpremultiply
from blobsmith.engines.memo import Memo
from blobsmith.engines.patch.fill import context_of, fill_planes
from blobsmith.engines.resampling import footprint, resample
from blobsmith.errors import BlobsmithError
from blobsmith.geometry import Box, Region, bounding, cluster
from blobsmith.plan import Drawing, Progress, Vacancy, Window, Work


class PatchEngine:
    def __init__(self) -> None:
        self._fills = Memo[Planes]()

    def contexts(self, work: Sequence[Work], photo: Box) -> list[Box]:
        return [
            (context_of(item.box) if isinstance(item, Vacancy) else footprint(item)) & photo
            for item in work
        ]

    def render(self, window: Window, progress: Progress) -> Drawing:
        frame = Box.of(window.pixels)
        canvas, vacated = premultiply(window.pixels), np.zeros(frame.shape, bool)
        for vacancy in window.vacancies:
            vacated[vacancy.box.slices] |= vacancy.region.mask

        holes = cluster(window.vacancies, _touch)
        for index, hole in enumerate(holes):
            progress("Filling", index / (len(holes) + 1))
            self._fill(canvas, vacated, hole)

        progress("Placing", len(holes) / (len(holes) + 1))
        drawn = vacated
        for placement in window.placements:
            if box := footprint(placement) & frame:
                colours, matte = resample(placement, box)
                cover = matte[..., None]
                canvas[box.slices] = canvas[box.slices] * (1 - cover) + colours * cover
                drawn[box.slices] |= matte > 0
        return Drawing(unpremultiply(canvas), drawn)

    def _fill(self, canvas: Rgba, vacated: Mask, hole: list[Vacancy]) -> None:
        """Every vacancy nearby counts as unknown, so no fill copies an element that has left."""
        box = bounding(context_of(vacancy.box) for vacancy in hole) & Box.of(canvas)
        own = reduce(Region.__or__, (vacancy.region for vacancy in hole)).over(box)
        unknown, crop = vacated[box.slices], canvas[box.slices]
        known = crop[~unknown]
        if not len(known):
            raise BlobsmithError("the selection covers the whole photo, so nothing can fill it")
        seeds = sorted({vacancy.seed for vacancy in hole})

        def compute() -> Planes:
            filled = np.ones((np.count_nonzero(own), 4), np.float32)
            channels = 3 if known[:, 3].min() == 1 else 4
            rng = np.random.default_rng(seeds)
            filled[:, :channels] = fill_planes(crop[..., :channels], unknown, rng)[own]
            return filled

        crop[own] = self._fills.get(digest(known, unknown, own, seeds), compute)


def _touch(first: list[Vacancy], second: list[Vacancy]) -> bool:
    return any(one.region.meets(other.region) for one in first for other in second)
