"""Fill what elements leave behind, then lay their own pixels where they go."""

import math
import zlib
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import cv2
import numpy as np

from blobsmith.arrays import Mask, Rgba, digest, overlay, premultiply, unpremultiply
from blobsmith.engines.contract import Drawing, Placement, Vacancy, Window, Work
from blobsmith.engines.patch.settings import Patch
from blobsmith.engines.resampling import footprint, resample
from blobsmith.errors import BlobsmithError
from blobsmith.filling import DEFAULT_FILL, Method, pipeline
from blobsmith.geometry import Box, Region, bounding, cluster
from blobsmith.harmony.matching import harmonized
from blobsmith.memo import Memo
from blobsmith.parallel import for_each, strips
from blobsmith.progress import Progress
from blobsmith.shadows import shading

_SMALL_HOLE = 300  # Pixels to a side.


class _Hole(NamedTuple):
    region: Region
    context: Box
    seed: int
    method: Method


class PatchEngine:
    def __init__(self, settings: Patch | None = None, fill: str = DEFAULT_FILL) -> None:
        """`fill` is for the vacancies that choose none."""
        self._device, self._default_fill = (settings or Patch()).device, fill
        self._fills = Memo[Rgba]()

    def contexts(self, work: Sequence[Work], photo: Box) -> list[Box]:
        def needed(item: Work) -> Box:
            return (
                self._hole(item, photo).context
                if isinstance(item, Vacancy)
                else _surroundings(item)
            )

        return [(needed(item) | item.extent) & photo for item in work]

    def render(self, window: Window, progress: Progress) -> Drawing:
        frame, is_opaque = Box.of(window.pixels), window.pixels[..., 3].min() == 1
        canvas = premultiply(window.pixels)
        drawn, unknown = np.zeros(frame.shape, bool), np.zeros(frame.shape, bool)
        holes = [self._hole(vacancy, frame) for vacancy in window.vacancies]
        shading.clear([one.shadow for one in window.vacancies if one.shadow], canvas, drawn)
        for region, *_ in holes:
            unknown[region.box.slices] |= region.mask
            overlay(canvas[region.box.slices], 0, region.mask)
        drawn |= unknown

        groups, fills = cluster(holes, _touch), []
        for index, group in enumerate(groups):
            progress("Filling", index / (len(groups) + 1))
            fills.append(self._fill(canvas, unknown, group, is_opaque))
        for region, filled in fills:
            overlay(canvas[region.box.slices], filled, region.mask)

        progress("Placing", len(groups) / (len(groups) + 1))
        # An element is adapted to the photo, whatever else has been laid on that.
        ground = canvas.copy() if any(one.harmony for one in window.placements[1:]) else canvas
        for placement in window.placements:
            _place(placement, ground, canvas, drawn)
        return Drawing(canvas if is_opaque else unpremultiply(canvas), drawn)

    def _fill(
        self, canvas: Rgba, vacated: Mask, holes: list[_Hole], is_opaque: bool
    ) -> tuple[Region, Rgba]:
        """Every vacancy nearby counts as unknown, so no fill copies an element that has left."""
        box = bounding(hole.context for hole in holes) & Box.of(canvas)
        own = reduce(Region.__or__, (hole.region for hole in holes))
        unknown, seeds = vacated[box.slices], sorted({hole.seed for hole in holes})
        if unknown.all():
            raise BlobsmithError("the selection covers the whole photo, so nothing can fill it")
        crop = canvas[box.slices]

        def compute() -> Rgba:
            planes = cv2.cvtColor(crop, cv2.COLOR_RGBA2RGB) if is_opaque else crop.copy()
            pipeline.fill_planes(planes, unknown, holes[0].method, sum(seeds))
            filled = planes[own.box.within(box).slices]
            return (
                np.asarray(cv2.cvtColor(filled, cv2.COLOR_RGB2RGBA)) if is_opaque else filled.copy()
            )

        checksums = [zlib.crc32(row) for row in crop]  # A true hash would outlast a redraw.
        key = digest(checksums, unknown, own.box.within(box), seeds, holes[0].method)
        return own, self._fills.get(key, compute)

    def _hole(self, vacancy: Vacancy, frame: Box) -> _Hole:
        context, retouch = pipeline.context_of(vacancy.box), vacancy.retouch
        method = Method(retouch.fill or self._default_fill, retouch.fill_model, self._device)
        if not (harsh := vacancy.shadow and shading.harsh_part(vacancy.shadow, frame)):
            return _Hole(vacancy.region, context, vacancy.seed, method)
        # A long, thin rim needs only as much ground as a hole of its area, which saves a large
        # photo time. A small one keeps all of its context, or the fill would run short of sources.
        region, side = vacancy.region | harsh, max(math.isqrt(harsh.area), _SMALL_HOLE)
        margin = -pipeline.context_of(Box(0, 0, side, side)).x0
        context = (context | harsh.box.grown(margin)) & pipeline.context_of(region.box)
        return _Hole(region, context, vacancy.seed, method)


def _touch(first: list[_Hole], second: list[_Hole]) -> bool:
    return any(one.region.meets(other.region) for one in first for other in second)


def _surroundings(placement: Placement) -> Box:
    box = footprint(placement)
    return box.grown(max(*box.shape, 48) // 2) if placement.harmony else box


def _place(placement: Placement, ground: Rgba, canvas: Rgba, drawn: Mask) -> None:
    shadow, box = placement.shadow, _surroundings(placement) & Box.of(canvas)
    if not box:
        return
    colours, matte = resample(placement, box)
    if placement.harmony:
        rng = np.random.default_rng(placement.seed)
        colours, matte = harmonized(colours, matte, ground[box.slices], placement.harmony, rng)
    if placement.stays:  # Elsewhere the photo already shows it, edge and all.
        matte = matte * drawn[box.slices]
    if shadow:
        shading.cast(shadow, canvas, drawn)
    area = canvas[box.slices]

    def lay(rows: slice) -> None:
        cover = cv2.merge([matte[rows]] * 4)
        area[rows] = area[rows] * (1 - cover) + colours[rows] * cover

    for_each(lay, strips(box.shape))
    drawn[box.slices] |= matte > 0
