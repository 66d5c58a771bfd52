"""Small operations on regions that only selection needs."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from blobsmith.arrays import distance_to, labels_of, reaching_border
from blobsmith.geometry import Box, Point, Region, bounding

NOTHING = Region(Box(0, 0, 0, 0), np.zeros((0, 0), bool))


def holds(region: Region, point: Point) -> bool:
    x, y = round(point[0]) - region.box.x0, round(point[1]) - region.box.y0
    return point in region.box and bool(region.mask[y, x])


def shared(first: Region, second: Region) -> int:
    """The number of pixels in both."""
    box = first.box & second.box
    return int(np.count_nonzero(first.over(box) & second.over(box)))


def overlap(first: Region, second: Region) -> float:
    """IoU."""
    both = shared(first, second)
    return both / max(first.area + second.area - both, 1)


def union(regions: Iterable[Region]) -> Region:
    if not (parts := [region for region in regions if region.box]):
        return NOTHING
    box = bounding(part.box for part in parts)
    mask = np.zeros(box.shape, bool)
    for part in parts:
        mask[part.box.within(box).slices] |= part.mask
    return Region(box, mask)


def without(region: Region, other: Region) -> Region:
    return Region.of(region.mask & ~other.over(region.box), region.box) if region.box else NOTHING


def within(region: Region, bounds: Region | Box) -> Region:
    box = region.box & (bounds if isinstance(bounds, Box) else bounds.box)
    if not box:
        return NOTHING
    return Region.of(region.over(box) & (isinstance(bounds, Box) or bounds.over(box)), box)


def piece_at(region: Region, point: Point) -> Region:
    """The connected part that holds the point."""
    if not holds(region, point):
        return NOTHING
    labels = labels_of(region.mask)
    x, y = round(point[0]) - region.box.x0, round(point[1]) - region.box.y0
    return Region.of(labels == labels[y, x], region.box)


def separate(region: Region, things: Sequence[Region]) -> list[Region]:
    """Its connected pieces, where those of one thing stay together, and strays join the nearest."""
    labels = labels_of(region.mask)
    group, is_seed = np.arange(labels.max() + 1), np.zeros(labels.shape, bool)
    for thing in things:
        if (own := thing.over(region.box) & region.mask).any():
            joined = np.isin(group, group[np.unique(labels[own])])
            group[joined], is_seed = group[joined].min(), is_seed | own
    if not is_seed.any():
        return [region]
    groups = group[labels]
    for stray in set(group[1:]) - set(np.unique(groups[is_seed])):
        piece = groups == stray
        groups[piece] = groups[is_seed][distance_to(piece)[is_seed].argmin()]
    return [Region.of(groups == one, region.box) for one in np.unique(groups[is_seed])]


def filled(region: Region) -> Region:
    """Without its holes."""
    return Region(region.box, ~reaching_border(~region.mask))


def heart_of(region: Region) -> tuple[int, int]:
    """The point deepest inside it."""
    depth = distance_to(~np.pad(region.mask, 1))[1:-1, 1:-1]
    y, x = np.unravel_index(depth.argmax(), depth.shape)
    return region.box.x0 + int(x), region.box.y0 + int(y)


def size_of(region: Region) -> float:
    """The side of a square of its area."""
    return math.sqrt(region.area)
