"""A render as layers that a paint program stacks into the same picture."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from blobsmith.arrays import Plane, Rgba, from_unit, premultiply
from blobsmith.engines.contract import Placement
from blobsmith.engines.resampling import resample
from blobsmith.geometry import Box
from blobsmith.models.store import Models
from blobsmith.notes import note
from blobsmith.photo import Photo
from blobsmith.progress import Progress, part_of
from blobsmith.rendering.plan import list_work
from blobsmith.rendering.render import Result
from blobsmith.rendering.stack import Layer, Stack

_TINY, _VISIBLE = 1e-6, 0.02


@dataclass(frozen=True)
class Sheet:
    name: str
    photo: Photo
    box: Box  # Its place in the whole picture.


def peel(
    photo: Photo,
    stack: Stack,
    draw: Callable[[Stack, Progress], Result],
    progress: Progress,
    models: Models,
) -> Iterator[Sheet]:
    """The filled background, then each element with all it changes, such as its shadow.

    Elements are rendered on top of one another, so this holds for any engine.
    """
    placed = [item for item in list_work(photo, stack, 0, models) if isinstance(item, Placement)]
    renders = len(placed) + 1
    ends = [*(placement.element for placement in placed), len(stack.layers)]
    below = draw(_showing_first(stack, ends[0]), part_of(progress, 0, renders)).photo
    yield Sheet("Background", below, below.box)
    for number, placement in enumerate(placed, 1):
        above = draw(_showing_first(stack, ends[number]), part_of(progress, number, renders)).photo
        if box := Box.around(np.atleast_3d(above.pixels != below.pixels).max(axis=2)):
            box |= placement.box & above.box
            rgba = _between(below.rgba(box), above.rgba(box), resample(placement, box)[1])
            name = _name_of(stack.layers[placement.element]) or f"Element {number}"
            planes = rgba.take([0, 3], axis=2) if above.is_grey else rgba
            yield Sheet(name, Photo(from_unit(planes, above.pixels.dtype), above.metadata), box)
        below = above


def without_hidden_colours(picture: Photo) -> Photo:
    """Where it is wholly transparent, it holds nothing."""
    if not picture.has_alpha:
        return picture
    return Photo(np.where(picture.pixels[..., -1:], picture.pixels, 0), picture.metadata)


def _name_of(layer: Layer) -> str | None:
    """A replacement has none: it took over its name from what is gone."""
    return None if layer.is_replacement else min(layer.names, default=None)


def _showing_first(stack: Stack, count: int) -> Stack:
    """The other elements have left their places, but have not yet landed."""
    hidden = [
        replace(layer, content=None, prompt="")
        for layer in stack.layers[count:]
        if layer.is_reshadowed or not layer.is_in_place
    ]
    return Stack((*stack.layers[:count], *hidden))


def _between(below: Rgba, above: Rgba, matte: Plane) -> Rgba:
    """What to lay over `below` to get `above`: the matte, made more opaque where it must be."""
    below, above = premultiply(below), premultiply(above)
    change = above - below
    # The least opacity at which some colour in [0, 1] makes that change.
    needed = np.maximum(change / (1 - below + _TINY), -change / (below + _TINY)).max(axis=2)
    if change[..., 3].min() < -_VISIBLE:
        note("a layer can't make the one below transparent, so the layers differ a little", "file")
    alpha = np.maximum(matte * above[..., 3], needed).clip(0, 1)[..., None]
    return np.dstack([(below + change / (alpha + _TINY))[..., :3].clip(0, 1), alpha])
