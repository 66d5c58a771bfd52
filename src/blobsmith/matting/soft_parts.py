"""Where an edge is wider than a mask's error, as fur and blur make it."""

import cv2
import numpy as np

from blobsmith.arrays import Mask, Plane
from blobsmith.matting.cells import Cells, gradient, grown, joined, local_mean
from blobsmith.matting.mixture import Sides
from blobsmith.matting.palette import Palette, places_of

_SURE = 4.0  # Log odds.
_ASTRAY = 12.0  # The misfit of a colour that is no mix.
_FAINTEST, _SOLID, _CLEAR = 0.12, 0.25, 0.4  # Opacities.
_STARK = 0.3  # From a gap's opacity to a hair's. A coat's own texture is fainter.
_PLAIN = 0.12  # The standard error of an opacity.
_SHADING = 0.04  # How much lighter or darker the ground may be here than further off.
_DENSE, _MOSTLY = 0.3, 0.7  # Shares of a neighbourhood.


def soft_parts(cells: Cells, reach: int) -> Mask:
    """Judged by the colours that lie over `reach` from the outline, on either side."""
    depth, width, planes = cells.depth, cells.width, cells.planes
    beyond, deep = cells.between(-reach - 3 * width, -reach), min(reach, 0.6 * depth.max())
    if not beyond.any():
        return beyond
    own = cells.between(deep, deep + 3 * width)
    front, back = Palette(planes, own, reach / 2), Palette(planes, beyond, reach / 2, _SHADING)
    at = places_of(cells.between(-reach - 2 * width, deep + width))
    # Over so wide an area, all but the worst compression evens out.
    mixture = Sides(planes, front, back, cells.damage**2).mixture(at)

    ground, mixed, whole = mixture.evidence
    fits = mixture.misfit < _ASTRAY
    covered = cells.holding(fits & (np.maximum(mixed, whole) > ground + _SURE), at)
    uncovered = cells.holding(fits & (np.maximum(mixed, ground) > whole + _SURE), at)
    share = np.maximum(cells.holding(mixture.share, at), depth > deep + width)

    square = np.ones((2 * width + 1,) * 2, np.uint8)
    floor, ceiling = (
        cv2.morphologyEx(share, way, square) for way in (cv2.MORPH_OPEN, cv2.MORPH_CLOSE)
    )
    hairs, gaps = (
        covered & (share > floor + _FAINTEST),
        uncovered & (share < ceiling - 2 * _FAINTEST),
    )
    foreign = cells.holding(~fits, at) | ((floor > _SOLID) & ~grown(gaps, width))
    # Only sides that differ plainly can overrule the mask.
    is_plain = local_mean(cells.holding(mixture.precision > _PLAIN**-2, at), 2 * width) > _MOSTLY
    hairs, gaps = hairs & is_plain, gaps & is_plain
    found = _fur_left_out(cells, hairs | (gaps & covered), foreign, reach)
    is_stark = local_mean(ceiling - floor, 2 * width) > _STARK
    found |= _fur_taken_in(cells, hairs | gaps, uncovered & (share < _CLEAR), found, is_stark)
    found |= _blur(cells, share, covered & uncovered, reach)
    if not found.any():
        return found
    closed = ~grown(~grown(grown(found, 1) | cells.band, 2 * width), 2 * width)
    return closed & grown(found, 4 * width)


def _fur_left_out(cells: Cells, hairs: Mask, foreign: Mask, reach: int) -> Mask:
    """A neighbour or a shadow has thin parts too, but is mostly solid, or of other colours."""
    outside = cells.depth < -cells.width
    vote = outside * (hairs - np.float32(2) * foreign)
    return cells.ending_within(hairs & outside & (local_mean(vote, 3 * cells.width) > 0), reach)


def _fur_taken_in(cells: Cells, hairs: Mask, clear: Mask, left_out: Mask, is_stark: Mask) -> Mask:
    """All along it, tips stand out or the background gets in. A pattern does so here and there."""
    width, outside = cells.width, cells.depth < 0
    ring = cells.between(width, 3 * width)
    inlets = joined(clear & ring, outside, through=clear | outside)
    tips = left_out & (cells.depth > -3 * width)
    signs = inlets / np.float32(_DENSE) + tips / np.float32(_MOSTLY)
    is_furry = ring & is_stark & (local_mean(signs * is_stark - ring, 15 * width) > 0)
    return joined((local_mean(hairs, 2 * width) > _DENSE) & (cells.depth > width), is_furry)


def _blur(cells: Cells, share: Plane, mixed: Mask, reach: int) -> Mask:
    """A ramp that is halfway up at the outline. A shadow's ramp lies beside a step."""
    rim, width = cells.between(0, 1), cells.width
    sharp, soft = (grown(_slope(share, sigma), width) for sigma in (0.8, 2))
    is_ramp = rim & (sharp < 1.5 * soft) & grown(mixed & (np.abs(share - 0.5) < 0.15), width - 1)
    slopes, ramps, length = (local_mean(one, reach) for one in (is_ramp * sharp, is_ramp, rim))
    radius = np.where(ramps > _MOSTLY * length + 1e-6, 1.1 * ramps / (slopes + 1e-9), 0)
    return (np.abs(cells.depth) < np.minimum(radius, reach)) & ~cells.band


def _slope(plane: Plane, sigma: float) -> Plane:
    smooth = cv2.GaussianBlur(plane, (0, 0), sigma)
    return cv2.magnitude(*gradient(smooth))
