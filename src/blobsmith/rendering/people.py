"""What the edits did to the people whom the photo's metadata names."""

from collections.abc import Callable
from functools import partial

import numpy as np

from blobsmith.arrays import distance_to
from blobsmith.geometry import Affine, Box, Region, map_points
from blobsmith.perspective.sizes import Sighting
from blobsmith.photo import Metadata, Photo
from blobsmith.photo.metadata.people import follow_people
from blobsmith.rendering.stack import Layer, Stack

_TAKEN = 1 / 4  # Of a box. A person fills about twice that of their own.
_FRAMED = 0.4  # The IoU of a box with its own thing's.
_SPARSEST = 0.05  # The least of its box that a thing fills.
_HIDDEN = 2 / 3
_PROBES = 24  # To a box's side.
_THINNEST = 6, 0.005  # A person's radius in pixels, and as a share of the photo's shorter side.


def metadata_after(stack: Stack, photo: Photo, sightings: Callable[[], list[Sighting]]) -> Metadata:
    """If no person is sighted, anything large enough is taken for one."""

    def is_anyone_else_gone(named: int, named_and_gone: int) -> bool:
        lost = (one.origin.region for one in stack.layers if one.origin and _is_lost(one))
        if not any(_is_large(one, photo.box) for one in (*lost, *_healed(stack))):
            return False
        people = [one.box for one in sightings() if one.name == "person"]
        gone = sum(_fate(stack, box) is None for box in people)
        return len(people) <= named or gone > named_and_gone

    return follow_people(photo.metadata, photo.box, partial(_fate, stack), is_anyone_else_gone)


def _fate(stack: Stack, box: Box) -> Affine | None:
    """Where the box's content is now, unless it was removed or covered."""
    taken = [
        (_taken_from(box, layer.origin.region), index)
        for index, layer in enumerate(stack.layers)
        if layer.origin
    ]
    transform, above = np.eye(3), stack.layers
    if sum(share for share, index in taken if _is_lost(stack.layers[index])) >= _TAKEN:
        return None
    if taken and max(taken)[0] >= _TAKEN:
        own, *rest = stack.layers[max(taken)[1] :]
        transform, above = own.transform, tuple(rest)
    place = box.mapped(transform)
    if sum(_taken_from(place, one) for one in _healed(stack)) >= _TAKEN:
        return None
    covers = (one for one in above if one.content and not one.is_in_place)
    hidden = sum(_share(one.content.region, one.transform, place) for one in covers if one.content)
    return None if hidden >= _HIDDEN else transform


def _healed(stack: Stack) -> list[Region]:
    return [one.region for one in stack.retouches if one.paint.hides]


def _taken_from(box: Box, thing: Region) -> float:
    """All, if the box frames the thing: a skier fills little of theirs."""
    share, common = _share(thing, np.eye(3), box), (box & thing.box).area
    is_framed = common >= _FRAMED * (box.area + thing.box.area - common)
    return 1 if is_framed and share >= _SPARSEST else share


def _is_lost(layer: Layer) -> bool:
    """Removed or replaced."""
    return layer.content is not layer.origin


def _is_large(region: Region, photo: Box) -> bool:
    """Dust and wires are not."""
    pixels, share = _THINNEST
    return distance_to(~np.pad(region.mask, 1)).max() > max(pixels, share * min(photo.shape))


def _share(region: Region, transform: Affine, box: Box) -> float:
    """How much of `box` the transformed region covers."""
    steps = (np.arange(_PROBES) + 0.5) / _PROBES
    grid = np.dstack(np.meshgrid(box.x0 + steps * box.width, box.y0 + steps * box.height)) - 0.5
    points = map_points(np.linalg.inv(transform), grid) - (region.box.x0, region.box.y0)
    x, y = np.rint(points).astype(int).reshape(-1, 2).T
    inside = (x >= 0) & (x < region.box.width) & (y >= 0) & (y < region.box.height)
    return np.count_nonzero(region.mask[y[inside], x[inside]]) / len(x)
