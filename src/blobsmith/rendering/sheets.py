"""A render as layers that a paint program stacks into the same picture.

A render remembers what each step hid. Undoing the steps from the top gives a layer for each, and
leaves the filled background, so the original is not needed, and nothing is drawn twice.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce
from typing import TypeAlias

import numpy as np

from blobsmith.arrays import (
    Plane,
    Planes,
    Rgba,
    dilated,
    nearest_values,
    overlay,
    premultiply,
    to_unit,
    unpremultiply,
)
from blobsmith.geometry import Box, Region, without
from blobsmith.parallel import for_each, strips
from blobsmith.photo import Photo
from blobsmith.photo.colour import luma
from blobsmith.rendering.steps import Buildup, Step
from blobsmith.shadows.shadow import Shadow

_TINY = 1e-6
_RIM = 3  # Pixels of an element's soft edge.
_SLACK = 2  # Levels by which a layer may miss, through rounding.

# For some rows: what lay below a layer, and that layer, given what shows above it. The first and
# the last are premultiplied.
_Split: TypeAlias = Callable[[Box, Rgba], tuple[Rgba, Rgba]]


@dataclass(frozen=True)
class Sheet:
    name: str
    photo: Photo
    box: Box  # Its place in the whole picture.
    multiplies: bool = False


def peel(picture: Photo, buildup: Buildup) -> list[Sheet]:
    """From back to front: the background, each element over its shadow, and the retouches."""
    peeler = _Peeler(picture, buildup := buildup.settled())
    if buildup.retouches:
        peeler.lift_retouches(buildup.retouches)
    for step in reversed(buildup.elements):
        peeler.lift_element(step)
    background = Sheet("Background", without_hidden_colours(peeler.picture), picture.box)
    return [background, *reversed(peeler.sheets)]


def without_hidden_colours(picture: Photo) -> Photo:
    """Where it is wholly transparent, it holds nothing."""
    if not picture.has_alpha:
        return picture
    return Photo(np.where(picture.pixels[..., -1:], picture.pixels, 0), picture.metadata)


class _Peeler:
    def __init__(self, picture: Photo, buildup: Buildup) -> None:
        self.picture, self.sheets = Photo(picture.pixels.copy()), list[Sheet]()
        self._level = 1 / np.iinfo(picture.pixels.dtype).max
        self._settled = buildup.protected.over(picture.box)  # These pixels stay in the background.
        self._healed, self._buried = buildup.healed.over(picture.box), buildup.buried

    def lift_retouches(self, step: Step) -> None:
        def paint(rows: Box, above: Rgba) -> tuple[Rgba, Rgba]:
            below, matte = _remembered(step, rows)
            return below, _between(below, above, matte, self._level)

        self._take(step.name, step.box, paint, multiplies=False)

    def lift_element(self, step: Step) -> None:
        """What was healed stays healed, except for the ground that the element hid all along."""

        def element(rows: Box, above: Rgba) -> tuple[Rgba, Rgba]:
            below, matte = _remembered(step, rows)
            below *= self._gain(step.shadow, rows) if step.shadow else 1
            self._healed[rows.slices] &= matte < 1
            overlay(below, above, self._healed[rows.slices] | (step.hides_itself & (matte > 0)))
            return below, _between(below, above, matte, self._level)

        def shade(shadow: Shadow, rows: Box, above: Rgba) -> tuple[Rgba, Rgba]:
            below, gain = _remembered(step, rows)[0], self._gain(shadow, rows)
            overlay(below, (above / gain.clip(_TINY)).clip(max=1), self._healed[rows.slices])
            return below, _darkening(gain, below[..., 3])

        self._take(step.name, step.box, element, multiplies=False)
        if step.hides_itself:  # It may be blurred or healed, so its old look must not return.
            self._settled[step.box.slices] |= step.matte > 0
        self._smear_what_is_bared()
        if step.shadow and (box := step.shadow.box & step.box):
            self._take(f"{step.name} shadow", box, partial(shade, step.shadow), multiplies=True)

    def _smear_what_is_bared(self) -> None:
        """No paint was laid under an element, so the nearest colours stand in for it."""
        if not self._buried.box:
            return
        box = self._buried.box.grown(_RIM + 1) & self.picture.box
        bared = self._buried.over(box) & ~self._healed[box.slices]
        if bared.any():
            pixels, known = self.picture.pixels[box.slices], ~dilated(bared, 2 * _RIM + 1)
            smear = nearest_values(pixels, known) if known.any() else 0
            overlay(pixels, smear, bared & ~self._settled[box.slices])
            self._healed[box.slices] |= bared
            self._buried = without(self._buried, Region(box, bared))

    def _gain(self, shadow: Shadow, box: Box) -> Rgba:
        gain = np.ones((*box.shape, 4), np.float32)
        colours = np.exp(-shadow.over(box))
        gain[..., :3] = luma(colours) if self.picture.is_grey else colours
        return gain

    def _take(self, name: str, box: Box, split: _Split, *, multiplies: bool) -> None:
        shape = *box.shape, 2 if self.picture.is_grey else 4
        sheet = Photo(np.zeros(shape, self.picture.pixels.dtype))

        def take(strip: slice) -> None:
            rows = Box(box.x0, box.y0 + strip.start, box.x1, box.y0 + strip.stop)
            above, settled = premultiply(self.picture.rgba(rows)), self._settled[rows.slices]
            below, layer = split(rows, above)
            # No layer makes what is below it transparent, for one, or tints just half of a pixel.
            miss = _largest(np.abs(_laid(layer, below, multiplies) - above))
            settled |= miss > _SLACK * self._level
            sheet.pixels[strip] = sheet.stored(layer * ~settled[..., None])
            ground = self.picture.stored(unpremultiply(below))
            overlay(self.picture.pixels[rows.slices], ground, ~settled)

        for_each(take, strips(box.shape))
        if shown := Box.around(sheet.pixels[..., -1] > 0):
            place = shown.shifted(box.x0, box.y0)
            self.sheets.append(Sheet(name, Photo(sheet.pixels[shown.slices]), place, multiplies))


def _remembered(step: Step, rows: Box) -> tuple[Rgba, Plane]:
    """What lay below it, premultiplied, and its matte."""
    own = rows.within(step.box)
    return premultiply(step.below.rgba(own)), to_unit(step.matte[own.slices])[..., 0]


def _between(below: Rgba, above: Rgba, matte: Plane, rounding: float) -> Rgba:
    """What to lay over `below` to get `above`: the matte, made more opaque where it must be."""
    change = above - below
    # The least opacity at which some colour in [0, 1] makes that change.
    lighter, darker = change - rounding, -change - rounding
    needed = _largest(np.maximum(lighter / (1 - below + _TINY), darker / (below + _TINY)))
    alpha = np.maximum(matte * above[..., 3], needed).clip(0, 1)[..., None]
    return np.dstack([(below + change / (alpha + _TINY))[..., :3].clip(0, 1), alpha])


def _darkening(gain: Rgba, ground: Plane) -> Rgba:
    """The faintest layer that multiplies by `gain`. Over transparency it would show as paint."""
    taken = 1 - gain[..., :3].clip(max=1)
    alpha = _largest(taken)[..., None]
    return np.dstack([1 - taken / alpha.clip(_TINY), alpha * (ground[..., None] == 1)])


def _largest(planes: Planes) -> Plane:
    """Many times quicker than NumPy's `max` over a few channels."""
    return reduce(np.maximum, np.moveaxis(planes, 2, 0))


def _laid(layer: Rgba, below: Rgba, multiplies: bool) -> Rgba:
    paint = premultiply(layer)
    return (paint * below if multiplies else paint) + below * (1 - layer[..., 3:])
