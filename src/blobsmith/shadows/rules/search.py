"""An element's shadow is a dark basin that touches it, on ground that is otherwise even."""

import math

import numpy as np

from blobsmith.arrays import Mask, Plane, distance_to, logarithm, nearest_values, opened
from blobsmith.geometry import Region, shrunk_shape
from blobsmith.photo import Photo
from blobsmith.shadows.rules.basins import Basin, Surroundings
from blobsmith.shadows.rules.depth import depth_of
from blobsmith.shadows.shadow import Shadow
from blobsmith.shadows.trace import Grid

_SIZE = 56  # In cells, of a square with the element's area.
_REACH = 1.25  # Of the element's longer side.
_MOST_CELLS = 400  # To a side. It binds only for long, thin elements.
_FADE = 10  # Cells.
_STEEP, _DEEP = 0.045, 0.7  # Dividing would leave a rim, or bring up noise.


def find_by_rules(picture: Photo, region: Region) -> Shadow | None:
    grid, basins = shadow_basins(picture, region)
    if not basins:
        return None
    depth = np.max([*map(depth_of, basins)], axis=0)
    # Continued under the element's edge, so that no light gap opens when the two move.
    depth = nearest_values(depth, ~basins[0].around.element)
    return Shadow.faded(depth, _harsh(depth.mean(axis=2), basins), grid.to_photo, _FADE)


def shadow_basins(picture: Photo, region: Region) -> tuple[Grid, list[Basin]]:
    side = math.sqrt(region.area)
    box = region.box.grown(round(_REACH * max(region.box.shape))) & picture.box
    scale = min(_SIZE / side, _MOST_CELLS / max(box.shape), 1)
    grid = Grid(box, shrunk_shape(box.shape, scale))
    element = distance_to(grid.cover(region) > 32 / 255) <= 1
    if element.all() or not element.any():
        return grid, []
    small = picture.shrunk(box, *grid.size)
    if small[~element, 3].mean() < 0.95:
        return grid, []
    colours = logarithm(nearest_values(small[..., :3], ~element))
    return grid, [*filter(is_shadow, Surroundings(colours, element, side * scale).basins())]


def is_shadow(basin: Basin) -> bool:
    """A dark thing nearby makes a basin too, and erasing that is worse than leaving a shadow."""
    if basin.area < 0.015 or basin.ring.sum() < 30 or basin.lowest_contact < 0.75:
        return False
    contrast = basin.deepest / (basin.unevenness + 0.005)
    stands_out = contrast > (3.5 if basin.follows_outline else 4.5)
    discolouring = np.percentile(basin.discolouring[basin.core], 80)
    if not stands_out or basin.lit_share_of_rim < 0.7:
        return False
    runs_on_behind = basin.dark_share_of_foot > 0.3 and basin.share_underneath < 0.8
    if runs_on_behind and contrast < 10:
        return False
    # Right under a car or a cup it may be black, or tinted.
    if basin.follows_outline or basin.share_underneath >= 0.8:
        return bool(discolouring < 0.16)
    is_like_the_ground = discolouring < 0.1 and basin.extra_detail < 3 and basin.deepest < 1.3
    return bool(is_like_the_ground and basin.area < 2 and basin.depth_at_contact > 0.9)


def _harsh(level: Plane, basins: list[Basin]) -> Mask:
    """What is to be filled over. That must not bite into a thing that stands in the shadow."""
    around = basins[0].around
    from_neighbours = distance_to(np.all([basin.neighbours for basin in basins], axis=0))
    is_close = np.min([around.from_element, *(basin.from_core for basin in basins)], axis=0) <= 3
    is_contact = (around.from_element <= 1) & (level > 1.5 * _STEEP)  # Finer than the cells.
    harsh = (np.hypot(*np.gradient(level)) > _STEEP) | (level > _DEEP) | is_contact
    harsh &= is_close & ~around.element & (from_neighbours > 2)
    closed = ~opened(~harsh, 5)
    return (distance_to(closed) <= 1.5) & (from_neighbours > 1)
