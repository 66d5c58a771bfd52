"""An element's own shadow: by the user's word, or else by the finder, or else by simple rules."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from blobsmith.errors import BlobsmithError
from blobsmith.geometry import Box, Region, bounding
from blobsmith.models.hub import locate
from blobsmith.models.pins import DINOV2
from blobsmith.models.store import Models
from blobsmith.notes import detail
from blobsmith.photo import Photo
from blobsmith.progress import announce
from blobsmith.shadows.contact import stands_on_ground
from blobsmith.shadows.measurement import measure_shadow
from blobsmith.shadows.pointer import Pointer, trace_of_clicks, trace_of_mask
from blobsmith.shadows.rim import with_rim
from blobsmith.shadows.rules.search import find_by_rules
from blobsmith.shadows.shadow import Shadow
from blobsmith.shadows.trace import Grid, Trace
from blobsmith.shadows.tracer import first_look, look, surroundings, trace_shadow

if TYPE_CHECKING:
    from blobsmith.shadows.finder import Finder

_SMALLEST = 12  # Pixels. Beside a smaller element, a shadow can't be told from its fringe.
_BY_RULES = "shadows are found by simple rules, which miss most real ones, and neighbours may bleed"


def find_shadow(
    picture: Photo,
    element: Region,
    pointer: Pointer | None,
    models: Models,
    glimpse: Callable[[], Trace | None] | None = None,
) -> Shadow | None:
    """Whoever keeps what `glimpse_at` gives can pass that on."""
    if pointer:
        trace = _pointed_at(pointer, picture, element, models)
        if (shadow := measure_shadow(picture, element, trace)) is None:
            raise BlobsmithError("that shadow is too small or faint to click; give --shadow-mask")
        return shadow
    if math.sqrt(element.area) < _SMALLEST or _lies_on_nothing(picture, element):
        return None
    seen = glimpse() if glimpse else glimpse_at(picture, element, models)
    if seen and (finder := load_finder(models)):
        found = trace_shadow(finder, picture, element, seen)
        shadow = measure_shadow(picture, element, found) if found else None
        shadow = with_rim(shadow, picture, element, seen)
    else:
        shadow = find_by_rules(picture, element)
    if shadow is None and stands_on_ground(picture, box := element.box):
        detail("found no shadow for the element at {},{}".format(*box.middle))
    return shadow


def glimpse_at(picture: Photo, element: Region, models: Models) -> Trace | None:
    """The finder's first look, at the shadows and the things around an element."""
    if _lies_on_nothing(picture, element) or not (finder := load_finder(models)):
        return None
    return first_look(finder, picture, element)


def load_finder(models: Models, without: str = _BY_RULES) -> "Finder | None":
    return models.optional(_finder, DINOV2, without)


def _finder(name: str, device: str | None) -> "Finder":
    dinov2 = locate(name)
    announce("Loading the shadow finder")
    from blobsmith.shadows.finder import Finder

    return Finder(dinov2, device)


def _pointed_at(pointer: Pointer, picture: Photo, element: Region, models: Models) -> Trace:
    if pointer.mask:
        return trace_of_mask(picture, element, pointer.mask)
    reach = max(element.box.shape)
    clicks = [Box.spanning([click]).grown(reach) for click in pointer.at]
    box = bounding([surroundings(picture, element), *clicks]) & picture.box
    seen = Trace.blank(Grid.over(box, 90_000))
    if finder := load_finder(models):
        found = trace_shadow(finder, picture, element, first_look(finder, picture, element))
        if found and all(
            at in found.grid.box and found.core[found.grid.cell_at(*at)] > 0.5 for at in pointer.at
        ):
            return found
        seen = look(finder, picture, element, box)
        own = found.on(seen.grid) if found else Trace.blank(seen.grid)
        seen = replace(seen, core=own.core, halo=own.halo)
    return trace_of_clicks(picture, element, pointer.at, seen)


def _lies_on_nothing(picture: Photo, element: Region) -> bool:
    """On an empty canvas there is no ground to darken."""
    if not picture.has_alpha:
        return False
    grid = Grid.over(element.box.grown(max(element.box.shape) // 2) & picture.box, 4096)
    around = picture.shrunk(grid.box, *grid.size)[grid.cover(element) == 0, 3]
    return bool(around.size and around.mean() < 0.5)
