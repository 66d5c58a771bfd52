"""The parts of a photo that the models are shown, to see what is lost in shrinking all of it."""

import math

import numpy as np

from blobsmith.geometry import Box
from blobsmith.photo import Photo

TILE_SIDE = 672  # The models see a tile at the area of this square.
_WIDE = 2.6  # Times as long as it is high, or as high as it is long.
_TILES_ACROSS, _LEAST_TILE, _LEAST_TILED = 6, 640, 1600  # The last two are in pixels.
_SMALL = 1 / 16  # Of the frame's side, which is four cells of SAM's embedding.


def crop(photo: Photo, frame: Box) -> Photo:
    return Photo(photo.pixels[frame.slices], photo.metadata)


def size_for(frame: Box, side: float) -> tuple[int, int]:
    """A width and height of the frame's proportions and a square's area, in multiples of 32."""
    scale = side / math.sqrt(frame.area) / 32
    width, height = (32 * min(max(round(scale * one), 2), 48) for one in frame.shape[::-1])
    return width, height


def is_small(thing: Box, frame: Box) -> bool:
    """Whether the models may overlook it for what it lies on."""
    return max(thing.shape) < _SMALL * max(frame.shape)


def close_up(thing: Box, photo: Box, margins: tuple[int, int]) -> Box:
    """The smaller a thing is, the more of its surroundings it takes to tell what it is."""
    side = max(thing.shape)
    return thing.grown(round(max(np.clip(side, *margins), 0.15 * side))) & photo


def stretches_of(photo: Box, aspect: float = 2, overlap: float = 1 / 2) -> list[Box]:
    """A panorama in parts that overlap by this share. Any other photo has none."""
    short, long = sorted(photo.shape)
    if long < _WIDE * short or long < 2 * _LEAST_TILE:
        return []
    length = max(round(aspect * short), _LEAST_TILE)
    steps = math.ceil((long - length) / ((1 - overlap) * length))
    starts = np.linspace(0, long - length, steps + 1).astype(int)
    if photo.width == long:
        return [Box(start, 0, start + length, short) for start in starts.tolist()]
    return [Box(0, start, short, start + length) for start in starts.tolist()]


def tile_at(point: tuple[int, int], frame: Box) -> Box | None:
    """A square with the point in its middle third, unless the frame has no more detail to show.

    Tiles lie on a grid, so that things near each other share the models' work.
    """
    if max(frame.shape) < _LEAST_TILED:
        return None
    side = max(max(frame.shape) // _TILES_ACROSS, _LEAST_TILE)

    def start(place: int, low: int, high: int) -> int:
        step = side // 3
        return max(min(low + ((place - low) // step - 1) * step, high - side), low)

    x, y = start(point[0], frame.x0, frame.x1), start(point[1], frame.y0, frame.y1)
    return Box(x, y, x + side, y + side) & frame


def is_cut(thing: Box, frame: Box, photo: Box) -> bool:
    """Whether it reaches a side of the frame beyond which the photo goes on."""
    reach = thing.grown(max(max(frame.shape) // 100, 1)) & photo
    return reach & frame != reach
