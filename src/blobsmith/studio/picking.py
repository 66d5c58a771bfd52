"""From clicks, a box, a word and brush strokes to a mask file."""

from collections.abc import Sequence
from dataclasses import astuple
from itertools import islice

import cv2
import numpy as np

from blobsmith.arrays import Mask
from blobsmith.blobs.fitting import fit_blob
from blobsmith.errors import BlobsmithError
from blobsmith.geometry import Region
from blobsmith.photo import Photo
from blobsmith.selection.selector import Selector
from blobsmith.studio.messages import Pick, Picked, Stroke
from blobsmith.studio.projects import Project
from blobsmith.studio.screen import outline

_MORE_THAN_ALL = 8  # Alternatives.


def pick(request: Pick, photo: Photo, selector: Selector, project: Project) -> Picked:
    selection, mask, index = request.select, np.zeros(photo.box.shape, bool), 0
    if selection:
        wanted = min(request.alternative + 1, _MORE_THAN_ALL)
        masks = list(islice(selector.alternatives(photo, selection), wanted))
        index = request.alternative % len(masks)
        mask = masks[index]
    picked, region = keep_mask(_painted(mask, request.strokes), project)
    if selection and selection.needs_models:
        picked.name, picked.alternative = selector.name_of(photo, region.box), index
    return picked


def keep_mask(mask: Mask, project: Project) -> tuple[Picked, Region]:
    region = Region.of(mask)
    if not region.box:
        raise BlobsmithError("nothing would be left of the selection")
    if mask.all():
        raise BlobsmithError("that selects the whole photo; leave something to fill it from")
    _, png = cv2.imencode(".png", mask.view(np.uint8), (cv2.IMWRITE_PNG_BILEVEL, 1))
    file = project.keep("masks", png.tobytes())
    return Picked(file=file, blob=astuple(fit_blob(region)), outline=outline(region)), region


def _painted(mask: Mask, strokes: Sequence[Stroke]) -> Mask:
    canvas = mask.view(np.uint8)
    for stroke in strokes:
        # The first point is doubled, so that a stroke of one point is a dot.
        points = np.rint([stroke.points[0], *stroke.points]).astype(np.int32)
        width = max(round(2 * stroke.radius), 1)
        cv2.polylines(canvas, [points], False, (int(not stroke.erase),), width)
    return mask
