"""The user's own word on which shadow is an element's."""

from dataclasses import dataclass

import cv2
import numpy as np

from blobsmith.arrays import Mask, Plane, Planes, distance_to, parts_of
from blobsmith.errors import BlobsmithError
from blobsmith.geometry import Point, Region
from blobsmith.photo import Photo
from blobsmith.shadows.surfaces import spread
from blobsmith.shadows.trace import Grid, Trace

_MOST_CELLS = 40_000
_FAINTEST = 0.06
_LARGEST = 10  # Times the element's area. More is the shade of something else.


@dataclass(frozen=True, eq=False)
class Pointer:
    """Clicks on the shadow, or a mask of it."""

    at: tuple[Point, ...] = ()
    mask: Region | None = None


def trace_of_mask(picture: Photo, element: Region, mask: Region) -> Trace:
    """A mask may be brushed roughly, so only its dark part is the core."""
    grid = Grid.over(mask.box.grown(max(mask.box.shape) // 8 + 8) & picture.box, _MOST_CELLS)
    covered, smooth = grid.cover(mask), cv2.medianBlur(grid.logs(picture), 3).mean(axis=2)
    inside, is_free = covered > 0.5, grid.cover(element) == 0
    darkening = spread(smooth, (distance_to(inside) > 2) & is_free, 6) - smooth
    deepest = np.percentile(darkening[inside & is_free], 75) if (inside & is_free).any() else 0
    core = covered * (darkening > deepest / 2) if deepest > _FAINTEST else covered
    return Trace(grid, core, covered, np.zeros_like(covered), core, is_certain=True)


def trace_of_clicks(picture: Photo, element: Region, at: tuple[Point, ...], seen: Trace) -> Trace:
    """`seen` has what the finder takes for the element's shadow, and every other that it saw."""
    grid, smooth = seen.grid, cv2.medianBlur(seen.grid.logs(picture), 3)
    is_free = grid.cover(element) < 0.5
    core = np.any([_shadow_under(point, seen, smooth, is_free) for point in at], axis=0)
    soft = cv2.GaussianBlur(core.astype(np.float32), (0, 0), 0.7)
    is_found_one = bool((seen.core[core] > 0.5).any())
    halo = np.maximum(soft, seen.halo * is_found_one)
    core_or_found = np.maximum(soft, seen.core * is_found_one)
    return Trace(grid, core_or_found, halo, seen.things * ~core, np.maximum(seen.shade, soft))


def _shadow_under(point: Point, seen: Trace, smooth: Planes, is_free: Mask) -> Mask:
    """The element's own, or else any shadow, or else a dark patch."""
    cell, where = seen.grid.cell_at(*point), "at {:g},{:g}".format(*point)
    if not is_free[cell]:
        raise BlobsmithError(f"{where} is the element itself; click on its shadow")
    choices = seen.core > 0.5, seen.shade > 0.5, _as_dark_as(smooth, cell, is_free)
    under = [one for choice in choices for one in parts_of(choice & is_free) if one[cell]]
    if not under:
        raise BlobsmithError(f"{where} there is no shadow; click again, or give --shadow-mask")
    # The later ones may complete the first, or run on into other shade.
    shadow = np.any([one for one in under if one.sum() <= 3 * under[0].sum()], axis=0)
    if shadow.sum() > _LARGEST * max((~is_free).sum(), 1):
        raise BlobsmithError(f"{where} the shade runs on too far to tell; give --shadow-mask")
    return shadow


def _as_dark_as(smooth: Planes, cell: tuple[int, int], is_free: Mask) -> Mask:
    """Nearer in colour to the cell than to the light that is usual around it."""
    is_there = np.zeros_like(is_free)
    is_there[cell] = True
    around = is_free & (distance_to(is_there) < max(is_free.shape) / 5)
    brightness: Plane = smooth.mean(axis=2)
    contrast = np.percentile(brightness[around], 75) - brightness[cell] if around.any() else 0
    unlike = smooth - smooth[cell]
    is_alike = (unlike.mean(axis=2) < contrast / 2) & (unlike.std(axis=2) < 0.08 + contrast / 8)
    return is_alike & (contrast > 2 * _FAINTEST)
