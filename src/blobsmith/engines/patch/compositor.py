"""Laying elements and their shadows on the filled background."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from blobsmith.arrays import Mask, Plane, Rgba, from_unit, unpremultiply
from blobsmith.engines.contract import Coat, Placement
from blobsmith.engines.resampling import footprint, resample
from blobsmith.geometry import Box
from blobsmith.harmony.blur_and_grain import Surroundings, harmonized, sharpened
from blobsmith.parallel import for_each, strips
from blobsmith.shadows.relief import draped
from blobsmith.shadows.shadow import Shadow


def context_of(placement: Placement) -> Box:
    box = footprint(placement).grown(math.ceil(3 * max(-placement.sharpen, 0)))
    return box.grown(max(*box.shape, 48) // 2) if placement.harmony else box


def place_all(placements: Sequence[Placement], canvas: Rgba, drawn: Mask) -> list[Coat]:
    """Back to front, on the premultiplied `canvas`. Notes where in `drawn`."""
    # An element is adapted to the photo, whatever else has been laid on that.
    ground = canvas.copy() if any(one.harmony for one in placements[1:]) else canvas
    is_photo = ~drawn  # A fill may be softer than the photo.
    visible = (one for one in placements if context_of(one) & Box.of(canvas))
    return [_place(one, ground, is_photo, canvas, drawn) for one in visible]


def _place(placement: Placement, ground: Rgba, is_photo: Mask, canvas: Rgba, drawn: Mask) -> Coat:
    box = context_of(placement) & Box.of(canvas)
    colours, matte = resample(placement, box)
    if placement.grade:
        element = placement.cutout.region.box.mapped(placement.transform) & box
        placement.grade.apply(colours, (element or box).within(box))
    if placement.harmony:
        rng = np.random.default_rng(placement.seed)
        around = Surroundings(ground[box.slices], is_photo[box.slices])
        colours, matte = harmonized(colours, matte, around, placement.harmony, rng)
    if placement.sharpen:
        zoom = math.sqrt(abs(np.linalg.det(placement.transform)))
        colours, matte = sharpened(colours, matte, placement.sharpen, zoom)
    if placement.stays:  # Elsewhere the photo already shows it, edge and all.
        matte = matte * drawn[box.slices]
    shadow = placement.shadow and draped(placement.shadow, canvas)
    coat = _coat(placement.element, box, matte, shadow, canvas)
    if shadow:
        shadow.cast(canvas, drawn)
    area = canvas[box.slices]

    def lay(rows: slice) -> None:
        cover = cv2.merge([matte[rows]] * 4)
        area[rows] = area[rows] * (1 - cover) + colours[rows] * cover

    for_each(lay, strips(box.shape))
    drawn[box.slices] |= matte > 0
    return coat


def _coat(element: int, box: Box, matte: Plane, shadow: Shadow | None, canvas: Rgba) -> Coat:
    """Over no more than the element and its shadow reach."""
    own = Box.around(matte > 0).shifted(box.x0, box.y0)
    whole = (own | shadow.box if shadow else own) & Box.of(canvas)
    cover = np.zeros(whole.shape, np.float32)
    cover[own.within(whole).slices] = matte[own.within(box).slices]
    below = np.empty((*whole.shape, 4), np.uint16)  # Half the size of floats.

    def keep(rows: slice) -> None:
        below[rows] = from_unit(unpremultiply(canvas[whole.slices][rows]), np.uint16)

    for_each(keep, strips(whole.shape))
    return Coat(element, whole, below, cover, shadow)
