"""Drawing the fill of one group of holes, so that other edits leave it alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from blobsmith.arrays import Mask, Planes, Rgba, checksums, digest, dilated, overlay
from blobsmith.engines.contract import Vacancy
from blobsmith.engines.patch.holes import Hole, joint_seed
from blobsmith.errors import BlobsmithError
from blobsmith.filling import DEFAULT_FILL, PLAIN_FILL, Method, pipeline
from blobsmith.filling.sample_area import Crop
from blobsmith.geometry import NOTHING, Box, Region, bounding, shared, union
from blobsmith.memo import Memo
from blobsmith.models.store import Models
from blobsmith.shadows.shadow import clear_shadows

NOTHING_LEFT = "the selection covers the whole photo, so nothing can fill it"
_CROWDED = 0.85  # Of a crop. With more than this ruled out, a fill would run short of sources.
_RIM = 7  # The side of a square. A fill is matched to the pixels that near to it.
_FRINGE = 5  # The same for the plain ground that a hole takes along.
_FAINTEST = 0.05  # The depth of a shadow that shows in a copy.


@dataclass(frozen=True, eq=False)
class Ground:
    """A window before anything has left it."""

    pixels: Rgba  # Premultiplied.
    vacancies: tuple[Vacancy, ...]
    holes: list[Hole]
    protected: Mask | None

    def of_elements(self, elements: set[int], *, protects: bool) -> "Ground":
        return replace(
            self,
            vacancies=tuple(one for one in self.vacancies if one.element in elements),
            holes=[one for one in self.holes if one.vacancy.element in elements],
            protected=self.protected if protects else None,
        )

    def takes_from(self, used: Region) -> bool:
        """Whether its holes or their shadows hold any of those pixels."""
        for hole in (one for one in self.holes if one.region.box & used.box):
            mask = hole.region.mask
            core = ~dilated(~np.pad(mask, 1), _FRINGE)[1:-1, 1:-1]
            is_whole = hole.vacancy.is_thin or not core.any()
            if shared(Region(hole.region.box, mask if is_whole else core), used):
                return True
        shadows = (one.shadow for one in self.vacancies if one.shadow)
        return any(
            (shadow.over(box).max(axis=2) > _FAINTEST)[used.over(box)].any()
            for shadow in shadows
            if (box := shadow.box & used.box)
        )


@dataclass(frozen=True, eq=False)
class Fill:
    pixels: Rgba  # Over the box of its holes.
    used: Region  # What it copied, and its rim. Both are in its crop's coordinates.


class Filler:
    """It remembers its last fills."""

    def __init__(self, models: Models, default_fill: str) -> None:
        self._models, self._default_fill, self._fills = models, default_fill, Memo[Fill]()

    def fill(self, holes: list[Hole], ground: Ground) -> tuple[Region, Rgba]:
        """It is drawn as if no other element had left, and again only if it used one that has."""
        box = bounding(hole.context for hole in holes) & Box.of(ground.pixels)
        own, gone = union(one.region for one in holes), {one.vacancy.element for one in holes}
        protects = any(one.vacancy.steering.protected for one in holes)
        while True:
            fill = self._drawn(holes, own, box, ground.of_elements(gone, protects=protects))
            used = fill.used.shifted(box.x0, box.y0)
            others = sorted({one.element for one in ground.vacancies} - gone)
            # One at a time, or a later edit could change the way to a fill that was accepted.
            taker = (
                one for one in others if ground.of_elements({one}, protects=False).takes_from(used)
            )
            if (element := next(taker, None)) is not None:
                gone.add(element)
            elif not protects and _holds_any(ground.protected, used):
                protects = True
            else:
                return own, fill.pixels

    def _drawn(self, holes: list[Hole], own: Region, box: Box, ground: Ground) -> Fill:
        # Where holes that touch disagree, the largest one that has a say decides.
        steerings = [hole.vacancy.steering for hole in holes]
        sample = next((one.sample for one in steerings if one.sample), None)
        chosen = next((one for one in steerings if one.fill), steerings[0])
        # A guide would draw what the surroundings suggest, which is what a sample overrules.
        # Nor is one worth its time on each of many spots.
        is_plain = sample or all(hole.vacancy.kind != "body" for hole in holes)
        name = chosen.fill or self._default_fill
        name = PLAIN_FILL if is_plain and name == DEFAULT_FILL else name
        method, seed = Method(name, chosen.fill_model, self._models), joint_seed(holes)
        crop = _crop_for(holes, ground, box, own.box)
        crop = sample.offered_to(crop, box) if sample else crop

        def draw() -> Fill:
            planes = crop.pixels
            copied = pipeline.fill_planes(planes, crop.hole, method, seed, crop.barred, crop.wanted)
            filled = planes[crop.wanted.slices]
            filled = (
                cv2.cvtColor(filled, cv2.COLOR_RGB2RGBA) if planes.shape[2] == 3 else filled.copy()
            )
            rim = Region.of(dilated(own.over(box), _RIM))
            # A sample holds nothing that has left.
            return Fill(filled, union([rim, NOTHING if sample else Region.of(copied)]))

        key = digest(checksums(crop.pixels), crop.hole, crop.barred, crop.wanted, seed, method)
        return self._fills.get(key, draw)


def vacate(pixels: Planes, drawn: Mask, vacancies: Sequence[Vacancy]) -> None:
    """Clear their shadows and lay down what their plates show, and note where in `drawn`."""
    clear_shadows([one.shadow for one in vacancies if one.shadow], pixels, drawn)
    for backing in (one.backing for one in vacancies if one.backing):
        if box := backing.box & Box.of(pixels):
            own, area = box.within(backing.box).slices, pixels[box.slices]
            area += backing.weight[own][..., None] * (
                backing.pixels[own][..., : area.shape[2]] - area
            )
            drawn[box.slices] |= backing.weight[own] > 0


def _crop_for(holes: list[Hole], ground: Ground, box: Box, own: Box) -> Crop:
    """Without the neighbours, and with the other things barred, as far as ground is left."""
    pixels, hole = ground.pixels[box.slices], union(one.region for one in ground.holes).over(box)
    pixels = (
        np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB))
        if pixels[..., 3].min() == 1
        else pixels.copy()
    )
    if hole.all():
        raise BlobsmithError(NOTHING_LEFT)
    vacate(pixels, np.zeros_like(hole), [one.within(box) for one in ground.vacancies])
    barred = None if ground.protected is None else ground.protected[box.slices]
    lifted = union(cover.lifted for one in holes for cover in one.vacancy.covers)
    if lifted.box and (wider := hole | lifted.over(box)).mean() < _CROWDED:
        hole = wider
    if (things := union(thing for one in holes for thing in one.vacancy.barred)).box:
        wider = things.over(box) | (False if barred is None else barred)
        barred = wider if (wider | hole).mean() < _CROWDED else barred
    overlay(pixels, 0, hole)
    return Crop(pixels, hole, barred, own.within(box))


def _holds_any(mask: Mask | None, region: Region) -> bool:
    return mask is not None and bool(mask[region.box.slices][region.mask].any())
