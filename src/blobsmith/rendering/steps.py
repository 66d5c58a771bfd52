"""What a render remembers, so that its result can be taken apart into layers."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from blobsmith.arrays import Pixels, from_unit, overlay, to_unit
from blobsmith.engines.contract import Coat
from blobsmith.geometry import NOTHING, Box, Region, translation, union, without
from blobsmith.parallel import for_each, strips
from blobsmith.photo import Photo
from blobsmith.rendering.panorama import stretches
from blobsmith.rendering.stack import Stack
from blobsmith.retouching.retouch import Retouch
from blobsmith.shadows.shadow import Shadow

_MADE_UP_NAME = re.compile(r"(element|shape|added)-[0-9a-f]{12}")


@dataclass(frozen=True, eq=False)
class Step:
    """Something that was laid on the picture, with its shadow under it."""

    name: str
    box: Box
    below: Photo  # What the box showed before.
    matte: Pixels  # How much of that it hides.
    shadow: Shadow | None = None
    hides_itself: bool = False  # It was adjusted in its place, over its own original.


class _Painting(NamedTuple):
    before: Photo
    after: Photo
    strokes: list[tuple[Region, Region | None]]  # What each painted, and what it meant to hide.


@dataclass(frozen=True, eq=False)
class Buildup:
    """It keeps neither the original nor a scene alive."""

    elements: tuple[Step, ...] = ()  # Back to front.
    retouches: Step | None = None
    protected: Region = NOTHING  # No step reached these pixels.
    filled: Region = NOTHING  # With made-up pixels. A plate's are real.
    healed: Region = NOTHING  # What was painted out here must not show in any layer.
    buried: Region = NOTHING  # The part of that on which an element came, so that no paint shows.
    painting: _Painting | None = None  # From which `retouches`, `healed` and `buried` are to come.

    def retouched(self, before: Photo, after: Photo, painted: Mapping[Retouch, Region]) -> Self:
        """The work waits for `settled`, since it spans all strokes and few results need it."""
        strokes = [(own, one.region if one.paint.hides else None) for one, own in painted.items()]
        return replace(self, painting=_Painting(before, after, strokes))

    def settled(self) -> Self:
        """A bare fill that was healed gives nothing away, so it stays under the retouches."""
        if self.painting is None:
            return self
        before, after, strokes = self.painting
        hiding = [(own, meant) for own, meant in strokes if meant]
        covered = union(Region.of(step.matte > 0, step.box) for step in self.elements)
        healed = without(union(meant for _, meant in hiding), without(self.filled, covered))
        buried = without(healed, union([*(own for own, _ in hiding), self.protected]))
        done = replace(self, painting=None, healed=healed, buried=buried)
        if not (box := (whole := union(own for own, _ in strokes)).box):
            return done
        below = before.pixels[box.slices].copy()
        overlay(below, after.pixels[box.slices], healed.over(box))
        step = Step("Retouches", box, Photo(below), whole.mask * np.uint8(255))
        return replace(done, retouches=step)


class Recorder:
    """Keeps the coats of each window, as the photo stores pixels."""

    def __init__(self, photo: Photo, stack: Stack) -> None:
        self._photo, self._stack, self._steps = photo, stack, list[tuple[int, Step]]()

    def record(self, coats: Sequence[Coat], frame: Box) -> None:
        self._steps += [(coat.element, step) for coat in coats for step in self._kept(coat, frame)]

    def buildup(self, holes: Sequence[Region], protected: Region | None) -> Buildup:
        steps = sorted(self._steps, key=lambda numbered: numbered[0])
        numbers = list(dict.fromkeys(element for element, _ in steps))
        named = (
            replace(step, name=step.name or f"Element {numbers.index(element) + 1}")
            for element, step in steps
        )
        return Buildup(tuple(named), protected=protected or NOTHING, filled=union(holes))

    def _kept(self, coat: Coat, frame: Box) -> Iterator[Step]:
        """One that lies across a panorama's seam is two."""
        whole = coat.box.shifted(frame.x0, frame.y0)
        for box, part in stretches(whole, self._photo.box):
            shift = translation(box.x0 - part.x0 - coat.box.x0, box.y0 - part.y0 - coat.box.y0)
            below, matte = self._stored(coat, part)
            shadow = coat.shadow and coat.shadow.mapped(shift)
            name, layer = self._name_of(coat.element), self._stack.layers[coat.element]
            hides_itself = layer.is_in_place and not (layer.is_untouched or layer.is_reshadowed)
            yield Step(name, box, Photo(below), matte, shadow, hides_itself)

    def _stored(self, coat: Coat, part: Box) -> tuple[Pixels, Pixels]:
        like = self._photo.pixels
        below = np.empty(part.shape + like.shape[2:], like.dtype)
        matte = np.empty(part.shape, np.uint8 if like.dtype == np.uint8 else np.uint16)

        def store(rows: slice) -> None:
            below[rows] = self._photo.stored(to_unit(coat.below[part.slices][rows]).clip(0, 1))
            matte[rows] = from_unit(coat.matte[part.slices][rows], matte.dtype)

        for_each(store, strips(part.shape))
        return below, matte

    def _name_of(self, element: int) -> str:
        """Its user's name or word for it. Those of a replacement are of what is gone."""
        layer = self._stack.layers[element]
        names = sorted(name for name in layer.names if not _MADE_UP_NAME.fullmatch(name))
        words = layer.selection.words if layer.selection else ()
        name = "" if layer.is_replacement else ", ".join(names[:1] or words)
        return "".join(filter(str.isprintable, name))  # XML can't hold the rest.
