"""From clicks, a box, a word and corrections to a mask file."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import astuple
from itertools import islice
from typing import TypeAlias

import cv2
import numpy as np

from blobsmith.arrays import Mask
from blobsmith.blobs.fit import fit_blob
from blobsmith.edits.selection import Selection
from blobsmith.errors import BlobsmithError
from blobsmith.geometry import NOTHING, Point, Region, heart_of, union
from blobsmith.photo import Photo
from blobsmith.selection.selector import Selector
from blobsmith.studio.messages import Area, Click, Correction, Match, Pick, Picked, Stroke
from blobsmith.studio.projects import Project
from blobsmith.studio.screen import outline

Clicker: TypeAlias = Callable[[Region, Click], Region]

_MORE_THAN_ALL = 8  # Alternatives.


def pick(request: Pick, photo: Photo, selector: Selector, project: Project) -> Picked:
    selection, region, name, index = request.select, NOTHING, None, 0
    if selection and request.alternative:
        wanted = min(request.alternative + 1, _MORE_THAN_ALL)
        masks = list(islice(selector.alternatives(photo, selection), wanted))
        index = request.alternative % len(masks)
        region = own = Region.of(masks[index])
    if selection and not index:
        found = selector.pick(photo, selection)
        region, own = union([found.region, found.attached]), found.region
    if selection and selection.needs_models:
        name = selector.name_of(photo, own.box)
    clicker = by_things(photo, selector, request.kept)
    region = corrected(region, [*request.strokes, *request.corrections], photo, clicker)
    return keep_mask(region, photo, project).model_copy(update={"name": name, "alternative": index})


def matches_of(word: str, photo: Photo, selector: Selector) -> list[Match]:
    found = selector.pick(photo, Selection(find=word, all=True, attached="none"))
    return [Match(at=heart_of(one), outline=outline(one)) for one in found.matches]


def by_things(photo: Photo, selector: Selector, kept: Sequence[Point] = ()) -> Clicker:
    """A click adds or takes away the thing, or the part of one, that is under it."""
    return lambda region, click: selector.corrected(photo, region, click.at, click.erase, kept)


def corrected(
    region: Region, corrections: Iterable[Correction], photo: Photo, clicker: Clicker
) -> Region:
    for correction in corrections:
        if isinstance(correction, Click):
            region = clicker(region, correction)
        else:
            region = Region.of(_painted(region.over(photo.box).copy(), correction))
    return region


def keep_mask(region: Region, photo: Photo, project: Project) -> Picked:
    if not region.box:
        raise BlobsmithError("nothing would be left of the selection")
    if region.area == photo.box.width * photo.box.height:
        raise BlobsmithError("that selects the whole photo; leave something to fill it from")
    file = mask_file(region, photo, project)
    return Picked(file=file, blob=astuple(fit_blob(region)), outline=outline(region))


def mask_file(region: Region, photo: Photo, project: Project) -> str:
    mask = region.over(photo.box).view(np.uint8)
    return project.keep(
        "masks", cv2.imencode(".png", mask, (cv2.IMWRITE_PNG_BILEVEL, 1))[1].tobytes()
    )


def _painted(mask: Mask, paint: Stroke | Area) -> Mask:
    canvas, value = mask.view(np.uint8), (int(not paint.erase),)
    if isinstance(paint, Area):
        cv2.fillPoly(canvas, [np.rint(paint.corners).astype(np.int32)], value)
    else:  # The first point is doubled, so that a stroke of one point is a dot.
        points = np.rint([paint.points[0], *paint.points]).astype(np.int32)
        cv2.polylines(canvas, [points], False, value, max(round(2 * paint.radius), 1))
    return mask
