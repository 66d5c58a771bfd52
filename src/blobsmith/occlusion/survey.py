"""Sorting what lies around a thing into neighbours, leftovers and bystanders."""

import math
from typing import TYPE_CHECKING

import numpy as np

from blobsmith.arrays import dilated, distance_to, parts_of
from blobsmith.geometry import Region
from blobsmith.occlusion.completion import between_parts
from blobsmith.occlusion.contact import SLACK, Contact
from blobsmith.occlusion.glance import Glance
from blobsmith.occlusion.leftovers import joined_to, leftovers_among
from blobsmith.occlusion.neighbours import HOST, layers_among
from blobsmith.occlusion.vicinity import Neighbour, Vicinity
from blobsmith.shadows.trace import Trace

if TYPE_CHECKING:
    from blobsmith.photo import Photo
    from blobsmith.selection.segmenter import Segmenter

_FAINTEST, _SURE = 0.35, 0.7  # Of a thing, in the finder's map.
_RIM, _NEAR = (0.08, 0.2), 0.45  # Distances from the element, in its sizes.
_HALF_HIDDEN = 0.05  # A thing that takes up this much of the rim.


def survey(photo: "Photo", element: Region, seen: Trace, segmenter: "Segmenter") -> Vicinity:
    glance = Glance(photo, element, seen, segmenter)
    neighbours, leftovers = _sorted(glance) if glance.stretches else ((), ())
    taken = [*leftovers, *(one.region for one in neighbours)]
    return Vicinity(neighbours, leftovers, (_bystanders(seen, element, taken),))


def _sorted(glance: Glance) -> tuple[tuple[Neighbour, ...], tuple[Region, ...]]:
    found = (Contact(glance, one) for one in (*glance.segments, *glance.groups))
    contacts, nothing = [one for one in found if one.touches], np.zeros_like(glance.element)
    gone = leftovers_among(contacts, glance)
    staying = [one for one in contacts if gone[one.mask].mean() < 0.5]
    shown, hidden = np.any([(nothing, nothing), *layers_among(staying, glance.element)], axis=0)
    shown &= ~dilated(gone)
    hidden |= between_parts(shown, glance.element, glance.colours)
    neighbours = tuple(
        Neighbour(glance.region(one & shown), glance.region(dilated(one & ~shown) & one))
        for one in parts_of(shown | hidden)
        if (distance_to(one & shown)[glance.element] <= 2 * SLACK).any()
    )
    leftovers = (glance.region(joined_to(glance.element, one)) for one in parts_of(gone))
    return tuple(one for one in neighbours if one.region.box), tuple(
        one for one in leftovers if one.box
    )


def _bystanders(seen: Trace, element: Region, taken: list[Region]) -> Region:
    """What runs on behind the element must lend the fill its near parts, and a host all of it."""
    grid = seen.grid
    own = grid.cover(element) > 0.3
    away = distance_to(own) * grid.cell / math.sqrt(element.area)
    gone = dilated(np.any([own, *(grid.cover(one) > 0.3 for one in taken)], axis=0), 5)
    rim, barred = (away > _RIM[0]) & (away <= _RIM[1]) & ~gone, np.zeros_like(own)
    for part in parts_of((seen.things > _FAINTEST) & ~gone):
        share = part[rim].mean() if rim.any() else 0
        if share < _HALF_HIDDEN and away[part].max() > _RIM[1]:
            barred |= part
        elif share < HOST:
            barred |= part & (seen.things > _SURE) & (away > _NEAR)
    cells = dilated(barred).astype(np.float32)
    return Region.of(grid.enlarged(cells, grid.box) > 0.5, grid.box)
