"""The paint that is drawn anew, from what lies around it."""

import math
from dataclasses import dataclass, field
from typing import ClassVar

import cv2
import numpy as np

from blobsmith.arrays import (
    Mask,
    Planes,
    Rgba,
    checksums,
    depth_of,
    overlay,
    premultiply,
    unpremultiply,
)
from blobsmith.errors import BlobsmithError
from blobsmith.filling import DEFAULT_FILL, PLAIN_FILL, Method, pipeline
from blobsmith.geometry import NOTHING, Box, Region, within
from blobsmith.memo import Memo
from blobsmith.retouching.retouch import Easel

_GUIDED = 48, 1 / 40  # A wider stroke is worth a guide: in pixels, and as a share of the photo.
_THIN = 12  # Pixels. A stroke up to this wide is best drawn from its two sides.
_STRETCH, _LEAST_STRETCH = 8, 128  # What is drawn at a time: in widths of the stroke, and pixels.
_REACH, _LEAST_REACH = 1.5, 24  # Where the sources lie, in the same two units.
_TWIN, _MOST_TWINS = 0.9, 3  # A correlation. With more places as alike, it is a pattern.
_LEAST_LEFT = 0.2  # Of the sources.
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))


@dataclass(eq=False)
class Healing:
    """A long stroke is drawn a stretch at a time, so that its cost follows its length."""

    seed: int | None
    fill: str | None = None
    fill_model: str | None = None
    barred: Region = NOTHING
    _drawn: Memo[Rgba] = field(default_factory=lambda: Memo(2), init=False)
    hides: ClassVar = True
    softness = 0.0

    def reach(self, region: Region) -> Box:
        return region.box.grown(_reach_of(_width_of(region)))

    def pixels(self, region: Region, easel: Easel) -> Rgba:
        frame = self.reach(region) & easel.picture.box
        barred = self.barred.over(frame) | easel.protected.over(frame)
        seed = easel.seed if self.seed is None else self.seed

        def draw() -> Rgba:
            canvas, unknown = premultiply(easel.picture.rgba(frame)), region.over(frame)
            if unknown.all():
                raise BlobsmithError("all of the picture is to be healed, so nothing can fill it")
            channels = 3 if canvas[..., 3].min() == 1 else 4
            for part in region.shifted(-frame.x0, -frame.y0).parts():
                method = self._method(width := _width_of(part), seed, easel)
                for tile in part.tiles(max(_STRETCH * width, _LEAST_STRETCH)):
                    near = tile.grown(_reach_of(width)) & Box.of(canvas)
                    own, hole = within(part, tile).over(near), unknown[near.slices]
                    planes = canvas[near.slices][..., :channels]
                    drawn = _filled(planes, own, hole, barred[near.slices], width, method, seed)
                    overlay(planes, drawn, own)
                    hole &= ~own
            return unpremultiply(canvas[region.box.within(frame).slices])

        beneath = checksums(easel.picture.pixels[frame.slices]), checksums(barred)
        return self._drawn.get((beneath, seed, easel.models), draw)

    def _method(self, width: int, seed: int, easel: Easel) -> Method:
        is_wide = width > max(_GUIDED[0], _GUIDED[1] * max(easel.picture.box.shape))
        name = self.fill or DEFAULT_FILL
        name = PLAIN_FILL if name == DEFAULT_FILL and not is_wide else name
        return Method(name, self.fill_model, easel.models, is_hasty=seed == 0 and not is_wide)


def _width_of(region: Region) -> int:
    return round(2 * depth_of(region.mask))


def _reach_of(width: int) -> int:
    return max(math.ceil(_REACH * width), _LEAST_REACH)


def _filled(
    planes: Planes, own: Mask, hole: Mask, barred: Mask, width: int, method: Method, seed: int
) -> Planes:
    """A thin stroke's two sides always give the same, so another try takes patches."""
    from blobsmith.filling.thin_marks import fill_thin  # Only a fill waits for Numba.

    drawn, hole, known = planes * ~hole[..., None], hole.copy(), ~hole & ~barred
    if not known.any():
        barred, known = np.zeros_like(hole), ~hole
    if width <= _THIN and seed == 0 and method.name == PLAIN_FILL:
        fill_thin(drawn, own, hole, known, width, seed)
        return drawn
    for more in _twins(planes, own), _one_side(own, seed):
        if (known & ~barred & ~more).sum() > _LEAST_LEFT * known.sum():
            barred = barred | more
    pipeline.fill_planes(drawn, hole, method, seed, barred, Box.around(own))
    return drawn


def _twins(planes: Planes, own: Mask) -> Mask:
    """Where a fill took these very pixels from. That fits their rim best, and mends nothing."""
    part, grey, twins = Region.of(own), planes.mean(axis=2), np.zeros_like(own)
    likeness = cv2.matchTemplate(
        grey, grey[part.box.slices], cv2.TM_CCOEFF_NORMED, mask=part.mask.view(np.uint8)
    )
    peaks = (
        [*Region.of(np.isfinite(likeness) & (likeness > _TWIN)).parts()]
        if grey[own].std() > 1e-3
        else []
    )
    for peak in peaks if len(peaks) <= _MOST_TWINS else ():
        x, y = peak.box.middle
        twins |= part.shifted(x - part.box.x0, y - part.box.y0).over(Box.of(own))
    return twins


def _one_side(own: Mask, seed: int) -> Mask:
    """Each further try does without another side of its surroundings, so that it differs."""
    (x, y), angle = Box.around(own).middle, seed * _GOLDEN_ANGLE
    rows, columns = np.ogrid[Box.of(own).slices]
    return ((columns - x) * math.cos(angle) + (rows - y) * math.sin(angle) > 0) & (seed > 0)
