"""Pixels picked from an element and from the photo around it. Averages would lose highlights."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from jaxtyping import Float32

from blobsmith.arrays import Mask, Rgba, dilated
from blobsmith.geometry import Affine, Box, affine, map_points
from blobsmith.harmony.grade import places_in
from blobsmith.photo import Photo
from blobsmith.photo.cutout import Cutout

_LOOKED_AT, _KEPT, _FEWEST = 60_000, 3000, 64  # Pixels.
_NEAR = 0.3  # Of the element's longer side.


@dataclass(frozen=True, eq=False)
class Swatch:
    colours: Float32[np.ndarray, "pixels 3"]
    places: Float32[np.ndarray, "pixels 2"]  # From −1 to 1 across the element's box.


def swatches_of(
    cutout: Cutout, transform: Affine, photo: Photo
) -> tuple[Swatch, Swatch, Swatch] | None:
    """The element, what is near it, and all of the photo. None if too little of one shows."""
    box = cutout.region.box.mapped(transform) & photo.box
    if not box:
        return None

    def around(area: Box) -> Swatch | None:
        step, to_photo = _thinning(area)
        few = Photo(photo.pixels[area.slices][::step, ::step], photo.metadata)
        to_cells = (np.linalg.inv(to_photo) @ transform)[:2]
        covered = cv2.warpAffine(cutout.matte, to_cells, few.box.shape[::-1]) > 0
        pixels = few.rgba(few.box)
        return _picked(pixels, _inner(~covered & (pixels[..., 3] == 1)), to_photo, box)

    step, to_cutout = _thinning(Box.of(cutout.matte))
    solid = _inner(cutout.matte[::step, ::step] > 0.9 * cutout.matte.max())
    own = _picked(cutout.pixels[::step, ::step], solid, transform @ to_cutout, box)
    near = around(box.grown(max(round(_NEAR * max(box.shape)), 12)) & photo.box)
    whole = around(photo.box)
    return (own, near, whole) if own and near and whole else None


def _thinning(box: Box) -> tuple[int, Affine]:
    step = math.ceil(math.sqrt(box.area / _LOOKED_AT))
    return step, affine(step * np.eye(2), (0, 0), (box.x0, box.y0))


def _inner(mask: Mask) -> Mask:
    """An outline's pixels hold some of each side, which would pass for agreement."""
    inner = ~dilated(~mask, 5)
    return inner if inner.sum() >= _FEWEST else mask


def _picked(pixels: Rgba, where: Mask, to_photo: Affine, element: Box) -> Swatch | None:
    rows, columns = np.nonzero(where)
    if len(rows) < _FEWEST:
        return None
    chosen = np.random.default_rng(0).permutation(len(rows))[:_KEPT]
    rows, columns = rows[chosen], columns[chosen]
    x, y = map_points(to_photo, np.stack([columns, rows], axis=1)).T
    return Swatch(pixels[rows, columns, :3], places_in(element, x, y))
