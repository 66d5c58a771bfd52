"""From clicks, a box, a word and corrections to an element's masks."""

from collections.abc import Sequence
from dataclasses import astuple
from functools import partial
from itertools import islice

import cv2
import numpy as np

from blobsmith.arrays import Mask
from blobsmith.blobs.fit import fit_blob
from blobsmith.edits.selection import Selection
from blobsmith.errors import BlobsmithError
from blobsmith.geometry import NOTHING, Point, Region, heart_of, holds, piece_at, union, without
from blobsmith.photo.array_files import encode_array
from blobsmith.rendering.stack import Subject
from blobsmith.selection.masks import Cover, read_mask
from blobsmith.selection.shapes import left_out
from blobsmith.shadows.pointer import Pointer
from blobsmith.studio.messages import (
    Area,
    Click,
    Correction,
    Mark,
    Marked,
    Match,
    Pick,
    Picked,
    Stroke,
)
from blobsmith.studio.screen import outline
from blobsmith.studio.workspace import Workspace

_MORE_THAN_ALL = 8  # Alternatives.
_RIM = 2  # Pixels by which two outlines of one thing may differ.


def pick(workspace: Workspace, request: Pick) -> Picked:
    request = workspace.project.resolved(request)
    photo, selector = workspace.photo, workspace.selector
    selection, region, name, index = request.select, NOTHING, None, 0
    workspace.prepare_for(selection)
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
    excluded, included = left_out(selection, photo.box) if selection else NOTHING, request.included
    for change in (*request.strokes, *request.corrections):
        before, region = region, _corrected(workspace, region, change, request.kept, included)
        if isinstance(change, Click) and change.erase:
            excluded = union([excluded, without(before, region)])
        elif isinstance(change, Click):
            included += (change.at,)
    picked, excluded = keep_mask(workspace, region), without(excluded, region)
    file = _mask_file(workspace, excluded) if excluded.box else None
    return picked.model_copy(update={"name": name, "alternative": index, "excluded": file})


def matches_of(workspace: Workspace, word: str) -> list[Match]:
    workspace.prepare_for(selection := Selection(find=word, all=True, attached="none"))
    found = workspace.selector.pick(workspace.photo, selection).matches
    return [Match(at=heart_of(one), outline=outline(one)) for one in found]


def mark(workspace: Workspace, request: Mark) -> Marked:
    """An element's shadow, or what to protect or to sample."""
    request = workspace.project.resolved(request)
    caster = workspace.subject(request.shadow_of) if request.shadow_of else None
    if request.mask is not None:
        region = Region.of(read_mask(request.mask, workspace.photo.box))
    else:
        region = _shadow(caster) if caster and not request.is_blank else NOTHING
    for one in request.corrections:
        if not (caster and isinstance(one, Click)):
            region = _corrected(workspace, region, one)
        elif not one.erase:
            region = union([region, _shadow(caster, Pointer(at=(one.at,)))])
        elif holds(region, one.at):
            region = without(region, piece_at(region, one.at))
    if caster:
        region = without(region, caster.region)
    file = _mask_file(workspace, region) if region.box else None
    return Marked(file=file, outline=outline(region))


def keep_mask(workspace: Workspace, region: Region) -> Picked:
    if not region.box:
        raise BlobsmithError("nothing would be left of the selection")
    if region.area == workspace.photo.box.width * workspace.photo.box.height:
        raise BlobsmithError("that selects the whole photo; leave something to fill it from")
    return _picked(_mask_file(workspace, region), region)


def keep_cover(workspace: Workspace, cover: Cover) -> Picked:
    """A soft mask stays soft."""
    region = Region.of(read_mask(cover, workspace.photo.box))
    if cover.dtype == bool:
        return keep_mask(workspace, region)
    return _picked(workspace.project.keep("masks", encode_array(cover)[1]), region)


def _picked(file: str, region: Region) -> Picked:
    return Picked(file=file, blob=astuple(fit_blob(region)), outline=outline(region))


def _mask_file(workspace: Workspace, region: Region) -> str:
    mask = region.over(workspace.photo.box).view(np.uint8)
    _, png = cv2.imencode(".png", mask, (cv2.IMWRITE_PNG_BILEVEL, 1))
    return workspace.project.keep("masks", png.tobytes())


def _shadow(caster: Subject, pointer: Pointer | None = None) -> Region:
    """A shadow's mask must have some lit ground along its edge."""
    try:
        shade = caster.shade(pointer)
    except BlobsmithError as error:
        raise BlobsmithError(str(error).replace("give --shadow-mask", "paint it")) from error
    return shade.grown(2 + max(shade.box.shape) / 60, caster.picture.box) if shade.box else shade


def _corrected(
    workspace: Workspace,
    region: Region,
    change: Correction,
    kept: Sequence[Point] = (),
    included: Sequence[Point] = (),
) -> Region:
    """A click adds or takes away the thing, or the part of one, that is under it."""
    if not isinstance(change, Click):
        return Region.of(_painted(region.over(workspace.photo.box).copy(), change))
    workspace.embed()
    clicked = partial(workspace.selector.corrected, workspace.photo)
    included = [point for point in included if change.erase and holds(region, point)]
    for point in reversed(included):  # The latest click wins, over any before it.
        thing = clicked(NOTHING, point, False).grown(_RIM, workspace.photo.box)
        if holds(thing, change.at) and not any(holds(thing, one) for one in kept):
            return without(region, thing)
    return clicked(region, change.at, change.erase, () if included else kept)


def _painted(mask: Mask, paint: Stroke | Area) -> Mask:
    canvas, value = mask.view(np.uint8), (int(not paint.erase),)
    if isinstance(paint, Area):
        cv2.fillPoly(canvas, [np.rint(paint.corners).astype(np.int32)], value)
    else:  # The first point is doubled, so that a stroke of one point is a dot.
        points = np.rint([paint.points[0], *paint.points]).astype(np.int32)
        cv2.polylines(canvas, [points], False, value, max(round(2 * paint.radius), 1))
    return mask
