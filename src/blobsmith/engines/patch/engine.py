"""Fill what elements leave behind, then lay their own pixels where they go."""

import zlib
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from blobsmith.arrays import Mask, Rgba, digest, overlay, premultiply, unpremultiply
from blobsmith.edits.engines import Patch
from blobsmith.engines.contract import Cover, Drawing, Vacancy, Window, Work
from blobsmith.engines.patch.compositor import context_of, place_all
from blobsmith.engines.patch.holes import Hole, joint_seed, touching
from blobsmith.errors import BlobsmithError
from blobsmith.filling import DEFAULT_FILL, PLAIN_FILL, Method, pipeline
from blobsmith.filling.plates.backing import Backing
from blobsmith.filling.sample_area import Crop
from blobsmith.filling.thin_marks import fill_thin
from blobsmith.geometry import Box, Region, bounding, union
from blobsmith.memo import Memo
from blobsmith.models.store import Models
from blobsmith.progress import Progress
from blobsmith.shadows.shadow import clear_shadows

_NOTHING_LEFT = "the selection covers the whole photo, so nothing can fill it"
_CROWDED = 0.85  # Of a crop. With more than this ruled out, a fill would run short of sources.


class PatchEngine:
    takes_pieces = True

    def __init__(self, settings: Patch, *, models: Models, fill: str = DEFAULT_FILL) -> None:
        """`fill` is for the vacancies that choose none."""
        self._models, self._default_fill = models, fill
        self._fills = Memo[Rgba]()

    def contexts(self, work: Sequence[Work], photo: Box) -> list[Box]:
        return [(_context(item, photo) | item.extent) & photo for item in work]

    def render(self, window: Window, progress: Progress) -> Drawing:
        frame, is_opaque = Box.of(window.pixels), window.pixels[..., 3].min() == 1
        canvas = window.pixels if is_opaque and window.is_spare else premultiply(window.pixels)
        drawn = np.zeros(frame.shape, bool)
        clear_shadows([one.shadow for one in window.vacancies if one.shadow], canvas, drawn)
        for backing in (one.backing for one in window.vacancies if one.backing):
            _lay_backing(backing, canvas, drawn)
        holes = _open_holes(window)
        unknown = union(one.region for one in holes).over(frame)
        if unknown.all():
            raise BlobsmithError(_NOTHING_LEFT)
        for hole in holes:
            overlay(canvas[hole.region.box.slices], 0, hole.region.mask)
        drawn |= unknown
        vacated = unknown.copy() if any(one.vacancy.covers for one in holes) else unknown

        groups, fills = touching([hole for hole in holes if not hole.vacancy.is_thin]), []
        for index, group in enumerate(groups):
            progress("Filling", index / (len(groups) + 1))
            fills.append(self._fill(canvas, unknown, window.protected, group, is_opaque))
        for region, filled in fills:
            overlay(canvas[region.box.slices], filled, region.mask)
            unknown[region.box.slices] &= ~region.mask
        for hole in (hole for hole in holes if hole.vacancy.is_thin):
            _fill_mark(hole, canvas, unknown, window.protected, is_opaque)

        for cover in (one for hole in holes for one in hole.vacancy.covers):
            _lay_back(cover, canvas, vacated)

        progress("Placing", len(groups) / (len(groups) + 1))
        place_all(window.placements, canvas, drawn)
        return Drawing(canvas if is_opaque else unpremultiply(canvas), drawn)

    def _fill(
        self,
        canvas: Rgba,
        vacated: Mask,
        protected: Mask | None,
        holes: list[Hole],
        is_opaque: bool,
    ) -> tuple[Region, Rgba]:
        """Every vacancy nearby counts as unknown, so no fill copies an element that has left."""
        box = bounding(hole.context for hole in holes) & Box.of(canvas)
        own, seed = union(hole.region for hole in holes), joint_seed(holes)
        crop = _crop_for(holes, canvas, vacated, protected, box, own.box)
        if crop.hole.all():
            raise BlobsmithError(_NOTHING_LEFT)
        # Where holes that touch disagree, the largest one that has a say decides.
        retouches = [hole.vacancy.retouch for hole in holes]
        if sample := next((one.sample for one in retouches if one.sample), None):
            crop = sample.offered_to(crop, box)
        chosen = next((one for one in retouches if one.fill), retouches[0])
        # A guide would draw what the surroundings suggest, which is what a sample overrules.
        # Nor is one worth its time on each of many spots.
        is_plain = sample or all(hole.vacancy.kind != "body" for hole in holes)
        name = chosen.fill or self._default_fill
        name = PLAIN_FILL if is_plain and name == DEFAULT_FILL else name
        method = Method(name, chosen.fill_model, self._models)

        def compute() -> Rgba:
            pixels = crop.pixels
            planes = cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB) if is_opaque else pixels.copy()
            pipeline.fill_planes(planes, crop.hole, method, seed, crop.barred, crop.wanted)
            filled = planes[crop.wanted.slices]
            return (
                np.asarray(cv2.cvtColor(filled, cv2.COLOR_RGB2RGBA)) if is_opaque else filled.copy()
            )

        checksums = [zlib.crc32(row) for row in crop.pixels]  # A true hash would outlast a redraw.
        key = digest(checksums, crop.hole, crop.barred, crop.wanted, seed, method)
        return own, self._fills.get(key, compute)


def _crop_for(
    holes: list[Hole], canvas: Rgba, vacated: Mask, protected: Mask | None, box: Box, own: Box
) -> Crop:
    """Without the neighbours, and with the other things barred, as far as ground is left."""
    pixels, hole = canvas[box.slices], vacated[box.slices]
    barred = None if protected is None else protected[box.slices]
    lifted = union(cover.lifted for one in holes for cover in one.vacancy.covers)
    if lifted.box and (wider := hole | lifted.over(box)).mean() < _CROWDED:
        pixels, hole = pixels * ~wider[..., None], wider
    if (things := union(thing for one in holes for thing in one.vacancy.barred)).box:
        wider = things.over(box) | (False if barred is None else barred)
        barred = wider if (wider | hole).mean() < _CROWDED else barred
    return Crop(pixels, hole, barred, own.within(box))


def _lay_back(cover: Cover, canvas: Rgba, vacated: Mask) -> None:
    """Elsewhere the photo still shows it."""
    box = cover.box & Box.of(canvas)
    own, area = box.within(cover.box).slices, canvas[box.slices]
    matte = (cover.cutout.matte[own] * vacated[box.slices])[..., None]
    area[:] = area * (1 - matte) + premultiply(cover.cutout.pixels[own]) * matte


def _open_holes(window: Window) -> list[Hole]:
    """Those that something is left of, beside plates and what is protected."""
    frame, holes = Box.of(window.pixels), []
    for hole in (Hole.of(vacancy, frame) for vacancy in window.vacancies):
        mask = hole.region.over(box := hole.region.box & frame)
        if window.protected is not None:
            mask &= ~window.protected[box.slices]
        if mask.any():
            holes.append(replace(hole, region=Region.of(mask, box)))
    return holes


def _fill_mark(
    hole: Hole, canvas: Rgba, unknown: Mask, protected: Mask | None, is_opaque: bool
) -> None:
    box, mark = hole.context & Box.of(canvas), hole.vacancy
    own, crop, known = hole.region.over(box), canvas[box.slices], ~unknown[box.slices]
    if not known.any():
        raise BlobsmithError(_NOTHING_LEFT)
    # If all the ground is protected, a blend of the mark's two sides is still no copy of it.
    if protected is not None and (free := known & ~protected[box.slices]).any():
        known = free
    planes = crop[..., :3] if is_opaque else crop
    fill_thin(planes, own, unknown[box.slices], known, mark.width, mark.seed)
    if is_opaque:
        crop[own, 3] = 1


def _lay_backing(backing: Backing, canvas: Rgba, drawn: Mask) -> None:
    area = canvas[backing.box.slices]
    area += backing.weight[..., None] * (backing.pixels - area)
    drawn[backing.box.slices] |= backing.weight > 0


def _context(work: Work, frame: Box) -> Box:
    return Hole.of(work, frame).context if isinstance(work, Vacancy) else context_of(work)
