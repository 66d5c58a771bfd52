"""Fill what elements leave behind, then lay their own pixels where they go."""

from collections.abc import Sequence
from dataclasses import replace

from blobsmith.arrays import Mask, Rgba, overlay, premultiply, unpremultiply
from blobsmith.edits.engines import Patch
from blobsmith.engines.contract import Cover, Drawing, Vacancy, Window, Work
from blobsmith.engines.patch.compositor import context_of, place_all
from blobsmith.engines.patch.filler import NOTHING_LEFT, Filler, Ground, vacate
from blobsmith.engines.patch.holes import Hole, touching
from blobsmith.errors import BlobsmithError
from blobsmith.filling import DEFAULT_FILL
from blobsmith.filling.thin_marks import fill_thin
from blobsmith.geometry import Box, Region, union
from blobsmith.models.store import Models
from blobsmith.progress import Progress


class PatchEngine:
    takes_pieces = True

    def __init__(self, settings: Patch, *, models: Models, fill: str = DEFAULT_FILL) -> None:
        """`fill` is for the vacancies that choose none."""
        self._filler = Filler(models, fill)

    def contexts(self, work: Sequence[Work], photo: Box) -> list[Box]:
        return [(_context(item, photo) | item.extent) & photo for item in work]

    def render(self, window: Window, progress: Progress) -> Drawing:
        frame, is_opaque = Box.of(window.pixels), window.pixels[..., 3].min() == 1
        canvas = window.pixels if is_opaque and window.is_spare else premultiply(window.pixels)
        holes = _open_holes(window)
        unknown = union(one.region for one in holes).over(frame)
        if unknown.all():
            raise BlobsmithError(NOTHING_LEFT)

        ground = Ground(canvas, window.vacancies, holes, window.protected)
        groups, fills = touching([hole for hole in holes if not hole.vacancy.is_thin]), []
        for index, group in enumerate(groups):
            progress("Filling", index / (len(groups) + 1))
            fills.append(self._filler.fill(group, ground))

        drawn = unknown.copy()
        vacated = unknown.copy() if any(one.vacancy.covers for one in holes) else unknown
        vacate(canvas, drawn, window.vacancies)
        for region, filled in fills:
            overlay(canvas[region.box.slices], filled, region.mask)
            unknown[region.box.slices] &= ~region.mask
        for hole in (hole for hole in holes if hole.vacancy.is_thin):
            _fill_mark(hole, canvas, unknown, window.protected, is_opaque)

        for cover in (one for hole in holes for one in hole.vacancy.covers):
            _lay_back(cover, canvas, vacated)

        progress("Placing", len(groups) / (len(groups) + 1))
        coats = place_all(window.placements, canvas, drawn)
        return Drawing(canvas if is_opaque else unpremultiply(canvas), drawn, coats)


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
        raise BlobsmithError(NOTHING_LEFT)
    # If all the ground is protected, a blend of the mark's two sides is still no copy of it.
    if protected is not None and (free := known & ~protected[box.slices]).any():
        known = free
    planes = crop[..., :3] if is_opaque else crop
    fill_thin(planes, own, unknown[box.slices], known, mark.width, mark.seed)
    if is_opaque:
        crop[own, 3] = 1


def _context(work: Work, frame: Box) -> Box:
    return Hole.of(work, frame).context if isinstance(work, Vacancy) else context_of(work)
