"""An edge's opacities: first in cells, to find where it lies, and then at full size just there."""

import numpy as np

from blobsmith.arrays import Mask, Plane, Planes, dilated
from blobsmith.matting.cells import grown, local_mean
from blobsmith.matting.mixture import Sides
from blobsmith.matting.outline import Edge
from blobsmith.matting.palette import Palette, places_of, sampled

_MIXED = 0.7  # The chance of a mix from which a cell keeps its partial opacity.
_SNAP = 0.04  # An opacity this close to 0 or 1 is taken for noise.
# The chance beforehand that a pixel is a mix, and the least that it is on the mask's other side.
_CRISP, _SOFT, _DOUBT = 0.3, 0.7, 0.15


def solved(edge: Edge, planes: Planes, mask: Mask, vacated: Mask) -> tuple[Plane, Mask, Sides]:
    """The matte, the band in which it was solved, and the colours on the band's two sides."""
    cells, step = edge.cells, edge.cells.step
    rough, soft = _in_cells(edge)
    inside = cells.pixels_of(rough)
    band = grown(inside, step) & grown(~inside, step)
    band &= cells.pixels_of((cells.depth <= cells.width) | edge.soft | grown(soft, 2))
    band = vacated & (band | cells.pixels_of(dilated(soft) | edge.strands))
    ring = grown(band, 3 * step) & ~band
    own, other = inside & (ring | cells.pixels_of(_spine(edge))), ring & ~inside
    sides = sides_of(planes, mask, own, other, 2 * step, cells.damage)

    at, known = places_of(band), (rough, local_mean(soft, 1), edge.strands.astype(np.float32))
    prior, is_soft, is_strand = sampled(known, at, step)
    # Where nothing speaks for a soft edge, it is as crisp as the pixels allow.
    prior = 0.5 + (prior - 0.5) * (1 + 1.5 * step * (1 - is_soft))
    doubt = np.maximum(_DOUBT / 5, _DOUBT * is_strand)
    softness = _CRISP + (_SOFT - _CRISP) * np.maximum(is_soft, is_strand / 2)
    matte = inside.astype(np.float32)
    sides.solve(matte, band, prior.clip(doubt, 1 - doubt), softness, steps=5)
    matte[at] = ((matte[at] - _SNAP) / (1 - 2 * _SNAP)).clip(0, 1)
    return matte, band, sides


def sides_of(
    planes: Planes, mask: Mask, own: Mask, other: Mask, spread: float, damage: float
) -> Sides:
    """A side that has no sure pixel is known by all that it has of the mask."""
    front = Palette(planes, own if own.any() else mask, spread)
    return Sides(planes, front, Palette(planes, other if other.any() else ~mask, spread), damage)


def _in_cells(edge: Edge) -> tuple[Plane, Mask]:
    """Each cell's opacity, and those that are partly covered."""
    cells, spine = edge.cells, _spine(edge)
    band, mask = cells.band | edge.soft, cells.depth > 0
    ring = grown(band, 2 * cells.width) & ~band
    own, other = (ring & mask) | spine, ring & ~mask & ~edge.strands
    sides = sides_of(cells.planes, mask, own, other, cells.width, cells.damage)

    at = places_of(band)
    is_soft = edge.soft[at]
    prior = 0.5 + 0.5 * np.tanh(2 * np.where(spine[at], 1, cells.depth[at] / cells.width))
    prior = np.where(is_soft, prior.clip(0.1, 0.9), prior)
    softness = np.where(is_soft, 0.4, 2 * prior * (1 - prior))
    alpha = mask.astype(np.float32)
    mixed = sides.solve(alpha, band, prior, softness, steps=12)
    return alpha, cells.holding((mixed > _MIXED) | (is_soft & (np.abs(alpha[at] - 0.5) < 0.48)), at)


def _spine(edge: Edge) -> Mask:
    """A part that is thinner than the edge has no other sure inside. A tuft has none."""
    depth = edge.cells.depth
    return (depth >= dilated(depth)) & (depth > 0) & ~edge.soft
