"""Hairs, whiskers and masts: thin lines that hang on an element, and stand out from its ground."""

import cv2
import numpy as np

from blobsmith.arrays import Mask, Plane, Planes, to_unit
from blobsmith.matting.cells import Cells, gradient, grown, joined, local_mean
from blobsmith.matting.palette import LUMA, Colours, Gaussians, Palette, colours_at, places_of
from blobsmith.photo import Photo

_STRONG, _WEAK = 4, 2  # In standard deviations of the ground's own lines.
_FAINTEST = 0.1  # As a share of the element's own contrast.
_CALM = 4.5  # In standard deviations of the ground's brightness.
_ALONG = 0.75  # The squared cosine of a line's angle to the outline.
_SHORTEST = 2  # In edge widths: the area of the least that counts.
_DENSE = 0.08  # Of a neighbourhood. Between so many, the background shows inside the mask too.


def strands_of(picture: Photo, cells: Cells, reach: int) -> Mask:
    """They may be far thinner than a cell, so they are looked for at full size."""
    depth, width = cells.depth, cells.width
    beyond = cells.between(-reach - 3 * width, -reach)
    if not beyond.any():
        return beyond
    ridges, at = _ridges(picture, cells), places_of(cells.between(-reach - 2 * width, 0))
    seen, ground = colours_at(ridges, at), Palette(ridges, beyond, reach / 2).at(at)
    heights = (seen - ground.mean) / _deviations(ground)

    # The element must have something as light, or as dark, for the line to be a part of it.
    grey = cells.planes[..., :3] @ LUMA
    own = cells.between(min(width, depth.max() / 2), 4 * width)
    front = Palette(np.dstack([grey, ridges]), own, 2 * width).at(at)
    back = Palette(grey[..., None], cells.between(-reach, -1), 2 * width).at(at)
    lead, vary = front.mean[0] - back.mean[0], _deviations(front)
    could_be = np.stack([lead, -lead]) + 1.5 * vary[0] + front.mean[1:] > 0.8 * seen
    could_be &= seen > _FAINTEST * np.abs(lead)
    contrast = cells.holding(seen.max(axis=0), at)
    could_be &= _head_outwards(contrast, depth)[at]

    found = np.zeros_like(beyond)
    for height in heights * could_be:
        found |= joined(cells.holding(height > _WEAK, at), cells.holding(height > _STRONG, at))
    found = cells.ending_within(found, reach)
    # Among lines that don't hang on the element, one that does is there by chance.
    rivals = contrast > 0.6 * grown(contrast * found, 5 * width)
    rivals &= grown(found, 5 * width)
    foreign = (cells.holding(heights.max(axis=0) > _STRONG, at) | rivals) & ~grown(found, width)
    surplus = local_mean(found - np.float32(2) * foreign, 5 * width) * (10 * width + 1) ** 2
    found &= surplus > _SHORTEST * width
    # So is one on a ground whose own shades differ nearly as much.
    around, at = cells.between(-reach, -width) & ~grown(found, 1), places_of(found)
    if found.any():
        shades = _deviations(Palette(grey[..., None], around, 3 * width).at(at))[0]
        found[at] = grown(contrast * found, width)[at] > _CALM * shades
    found = cells.hanging_on(found)
    return grown(found, 1) | (cells.band & (local_mean(found, 2 * width) > _DENSE))


def _ridges(picture: Photo, cells: Cells) -> Planes:
    """The contrast of the plainest light line in each cell, and of the plainest dark one."""
    pixels, step = picture.pixels[cells.box.slices], cells.step
    grey = np.atleast_3d(pixels)[..., 0 if picture.is_grey else 1]  # Green is most of brightness.
    grey = grey.astype(np.float32 if grey.dtype.kind == "f" else grey.dtype)
    thickest, cell = (np.ones((side, side), np.uint8) for side in (max(5, 2 * step + 1), step))
    both = (cv2.morphologyEx(grey, way, thickest) for way in (cv2.MORPH_TOPHAT, cv2.MORPH_BLACKHAT))
    return to_unit(
        np.dstack([cv2.dilate(one, cell, anchor=(0, 0))[::step, ::step] for one in both])
    )


def _head_outwards(lines: Plane, depth: Plane) -> Mask:
    """What runs along the outline is JPEG's ringing, or a crease or a shadow behind it."""
    (x, y), (normal_x, normal_y) = gradient(lines), gradient(depth)
    return local_mean((x * normal_x + y * normal_y) ** 2 - _ALONG * (x**2 + y**2), 2) < 0


def _deviations(colours: Gaussians) -> Colours:
    return np.sqrt(np.einsum("ccn->cn", colours.covariance))
