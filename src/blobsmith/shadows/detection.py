"""An element's own shadow: by the user's word, or else by the finder, or else by simple rules."""

import math
from dataclasses import replace
from functools import cache
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

from cachetools.func import ttl_cache

from blobsmith.errors import BlobsmithError
from blobsmith.geometry import Box, Region, bounding
from blobsmith.models.hub import DINOV2, RETRY_SECONDS, locate
from blobsmith.notes import note
from blobsmith.photo import Photo
from blobsmith.progress import announce
from blobsmith.shadows.contact import stands_on_ground
from blobsmith.shadows.from_trace import measure_shadow
from blobsmith.shadows.pointer import Pointer, trace_of_clicks, trace_of_mask
from blobsmith.shadows.rules.search import find_by_rules
from blobsmith.shadows.shadow import Shadow
from blobsmith.shadows.trace import Grid, Trace
from blobsmith.shadows.tracer import look, surroundings, trace_shadow

if TYPE_CHECKING:
    from blobsmith.shadows.finder import Finder

_SMALLEST = 12  # Pixels. Beside a smaller element, a shadow can't be told from its fringe.
_BY_RULES = "shadows are found by simple rules, which miss most real ones"
_loading = Lock()


def find_shadow(
    picture: Photo, element: Region, pointer: Pointer | None = None, device: str | None = None
) -> Shadow | None:
    if pointer:
        trace = _pointed_at(pointer, picture, element, device)
        if (shadow := measure_shadow(picture, element, trace)) is None:
            raise BlobsmithError("that shadow is too small or faint to click; give --shadow-mask")
        return shadow
    if math.sqrt(element.area) < _SMALLEST or _lies_on_nothing(picture, element):
        return None
    if finder := load_finder(device):
        found = trace_shadow(finder, picture, element)
        shadow = measure_shadow(picture, element, found) if found else None
    else:
        shadow = find_by_rules(picture, element)
    if shadow is None and stands_on_ground(picture, box := element.box):
        note(
            f"found no shadow for the element at {(box.x0 + box.x1) // 2},{(box.y0 + box.y1) // 2};"
            " if it has one, point at it with --shadow-at X,Y or --shadow-mask FILE"
        )
    return shadow


def load_finder(device: str | None, fallback: str = _BY_RULES) -> "Finder | None":
    """None, with a note of the `fallback`, if DINOv2 can't be had."""
    with _loading:
        found = _finder_or_why_not(device)
        # An edit by a mask has never needed its device, so it is not refused for it.
        if isinstance(found, str) and device not in (None, "cpu"):
            fault, found = found, _finder_or_why_not(None)
            if not isinstance(found, str):
                note(f"shadows are found on the CPU: {fault}")
    if not isinstance(found, str):
        return found
    note(f"{fallback}: {found}")
    return None


@ttl_cache(ttl=RETRY_SECONDS)
def _finder_or_why_not(device: str | None) -> "Finder | str":
    try:
        return _finder(locate(DINOV2), device)
    except BlobsmithError as error:
        return str(error)


@cache
def _finder(dinov2: Path, device: str | None) -> "Finder":
    announce("Loading the shadow finder")
    from blobsmith.shadows.finder import Finder

    return Finder(dinov2, device)


def _pointed_at(pointer: Pointer, picture: Photo, element: Region, device: str | None) -> Trace:
    if pointer.mask:
        return trace_of_mask(picture, element, pointer.mask)
    reach = max(element.box.shape)
    clicks = [Box.holding((x, y, x + 1, y + 1)).grown(reach) for x, y in pointer.at]
    box = bounding([surroundings(picture, element), *clicks]) & picture.box
    seen = Trace.blank(Grid.over(box, 90_000))
    if finder := load_finder(device):
        found = trace_shadow(finder, picture, element)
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
