"""A 360° photo, whose right edge goes on at its left. Columns beyond its width start again."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from blobsmith.arrays import Plane
from blobsmith.engines.contract import Engine, Vacancy, Work
from blobsmith.geometry import Box, Region
from blobsmith.photo import Photo

_GPANO = b"http://ns.google.com/photos/1.0/panorama/"
_ROWS = 256  # Each column is averaged down to these, so that grain doesn't hide its likeness.


def wraps_around(photo: Photo) -> bool:
    """By its GPano tags, or else by a shape of 2:1 with edges that continue each other."""
    width, height = photo.box.width, photo.box.height
    tags = ("FullPanoWidth", "CroppedAreaImageWidth", "CroppedAreaImageHeight")
    full, across, down = (_tag(photo, f"{name}Pixels") for name in tags)
    if all(one.isdecimal() for one in (full, across, down)):
        # A later crop leaves the tags as they were, but changes the shape.
        return full == across and abs(int(across) * height - int(down) * width) <= int(across)
    if abs(width - 2 * height) > 1:
        return False
    return _tag(photo, "ProjectionType") == "equirectangular" or _edges_continue(photo)


def halves(region: Region, photo: Photo) -> list[Region]:
    """The two sides of a thing that lies across the seam, or else the thing itself."""
    box = region.box
    if box.width < photo.box.width or not wraps_around(photo):
        return [region]
    if (gap := _farthest_from(region.mask.max(axis=0))) is None:
        return [region]
    sides = Box(0, box.y0, gap, box.y1), Box(gap, box.y0, box.x1, box.y1)
    return sorted((Region.of(region.over(one), one) for one in sides), key=lambda one: -one.area)


def unrolled(work: list[Work], engine: Engine, photo: Photo) -> tuple[Box, list[Work]]:
    """One whole turn that starts far from every hole, and the work as it lies in that."""
    frame, width = photo.box, photo.box.width
    needed = engine.contexts(work, Box(-width, 0, 2 * width, frame.y1))
    if all(box & frame == box for box in needed) or not wraps_around(photo):
        return frame, work
    is_taken = np.zeros(width, bool)
    for hole in (item for item in work if isinstance(item, Vacancy)):
        is_taken[(hole.extent & frame).slices[1]] = True
    turn = frame.shifted(_farthest_from(is_taken) or 0, 0)
    return turn, [copy for item in work for copy in _copies(item, turn)]


def stretches(frame: Box, photo: Box) -> Iterator[tuple[Box, Box]]:
    """Each part of `frame` as a box of the photo, and as a box of an array that holds `frame`."""
    for turns in (0, 1):
        if part := frame & photo.shifted(turns * photo.width, 0):
            yield part.shifted(-turns * photo.width, 0), part.within(frame)


def _copies(item: Work, turn: Box) -> Sequence[Work]:
    """An element that is placed across the turn's start shows at both of its ends."""
    copies = (item.within(Box(-turns * turn.width, 0, 0, 0)) for turns in (-1, 0, 1, 2))
    return [one for one in copies if (one.box if isinstance(one, Vacancy) else one.extent) & turn]


def _farthest_from(is_taken: np.ndarray) -> int | None:
    """The middle of the widest run of free columns, going round."""
    if is_taken.all() or not is_taken.any():
        return None
    taken = np.flatnonzero(is_taken)
    gaps = np.diff(taken, append=taken[0] + len(is_taken))
    return int(taken[gaps.argmax()] + gaps.max() // 2) % len(is_taken)


def _tag(photo: Photo, name: str) -> str:
    """XMP may give a value as an attribute or as an element."""
    xmp = photo.metadata.xmp if _GPANO in photo.metadata.xmp else b""
    found = re.search(rb":%b\s*(?:=\s*[\"']|>)\s*(\w+)" % name.encode(), xmp)
    return found[1].decode() if found else ""


def _edges_continue(photo: Photo) -> bool:
    """The two edges must be far more alike than columns a little way apart.

    A plain backdrop or a level horizon is alike everywhere, which is no evidence.
    """
    width, height = photo.box.width, photo.box.height

    def column(x: int) -> Plane:
        return photo.shrunk(Box(x, 0, x + 1, height), 1, min(_ROWS, height))

    def step(first: int, second: int) -> float:
        return float(np.abs(column(first) - column(second)).mean())

    last, apart = width - 1, max(width // 50, 4)
    if width <= 2 * apart:
        return False
    seam, beside = step(0, last), max(step(0, 1), step(last, last - 1))
    farther = min(step(0, apart), step(last, last - apart))
    return seam <= 2 * beside + 0.002 and seam < 0.6 * farther and farther > 0.004
