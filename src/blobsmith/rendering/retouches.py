"""Retouches, laid in order on the drawn layers."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Protocol, Self

import numpy as np

from blobsmith.arrays import Mask, Pixels, Planes, overlay, premultiply, unpremultiply
from blobsmith.edits.recipe import MAX_EDITS
from blobsmith.engines.contract import Placement, Vacancy, Work
from blobsmith.engines.resampling import resample
from blobsmith.geometry import Box, Region, union
from blobsmith.memo import Memo
from blobsmith.photo import Photo
from blobsmith.progress import Progress
from blobsmith.rendering.stack import Stack
from blobsmith.retouching.retouch import Easel, Retouch

_ROUNDING = 1e-6  # Of a photo in floats.


class MakeEasel(Protocol):
    def __call__(self, *, picture: Photo, protected: Region, later_holes: Region) -> Easel: ...


@dataclass(frozen=True, eq=False)
class _Patch:
    """What one retouch did, as the photo stores it."""

    painted: Region
    pixels: Pixels
    changes: Mask

    @classmethod
    def of(cls, retouch: Retouch, easel: Easel, picture: Photo, showing: Planes) -> Self:
        """Only the share `showing` of its change reaches the `picture`."""
        box, original = retouch.region.box, easel.original.pixels[retouch.region.box.slices]
        rgba = premultiply(picture.rgba(box)) + showing * retouch.change(easel)
        pixels = easel.original.stored(unpremultiply(rgba.clip(0, 1)).clip(0, 1))
        if pixels.dtype.kind == "f":
            pixels = np.where(np.abs(pixels - original) < _ROUNDING, original, pixels)
        changes = np.atleast_3d(pixels != original).max(axis=2)
        return cls(Region(box, retouch.opacity * showing[..., 3] > 0), pixels, changes)


class Retoucher:
    """For one drawing of the layers. It paints again only from the first retouch that differs."""

    def __init__(self, work: Sequence[Work], protected: Region) -> None:
        self._work, self._protected = work, protected
        self._patches = Memo[_Patch](2 * MAX_EDITS)

    def anew(self) -> Self:
        """For another picture of the same layers."""
        return type(self)(self._work, self._protected)

    def holes_of(self, elements: Collection[int]) -> Region:
        """With their shadows."""
        own = [one for one in self._work if isinstance(one, Vacancy) and one.element in elements]
        shadows = (one.shadow for one in own if one.shadow)
        shades = (Region.of(one.over(one.box).max(axis=2) > 0, one.box) for one in shadows)
        return union([*(one.region for one in own), *shades])

    def retouch(
        self,
        picture: Photo,
        changes: Mask,
        stack: Stack,
        make_easel: MakeEasel,
        draw: Callable[[Stack, tuple[int, ...]], Photo],
        progress: Progress,
    ) -> dict[Retouch, Region]:
        """In place. It can `draw` a stack that hides some elements. Returns what each painted."""

        def paint(number: int, over: Sequence[int], later: Sequence[int]) -> _Patch:
            progress("Retouching", number / len(stack.retouches))
            retouch = stack.retouches[number]
            reach = retouch.paint.reach(retouch.region)
            placed = (one for one in self._work if isinstance(one, Placement))
            covers = [one for one in placed if one.element in over and one.extent & reach]
            hidden = tuple(one.element for one in covers)
            easel = make_easel(
                picture=draw(stack.before(number, hidden), hidden) if hidden else picture,
                protected=self._protected,
                later_holes=self.holes_of(() if retouch.paint.hides else later),
            )
            return _Patch.of(retouch, easel, picture, self._showing(covers, retouch.region.box))

        history: tuple[object, ...] = ()
        painted, layers = dict[Retouch, Region](), [*enumerate(stack.layers)]
        for number, retouch in enumerate(stack.retouches):
            over = tuple(place for place, layer in layers if retouch in layer.lies_over)
            later = tuple(place for place, layer in layers if retouch in layer.left_after)
            history += retouch, over, later
            patch = self._patches.get(history, partial(paint, number, over, later))
            box, where = patch.painted.box, patch.painted.mask
            overlay(picture.pixels[box.slices], patch.pixels, where)
            np.copyto(changes[box.slices], patch.changes, where=where)
            painted[retouch] = patch.painted
        return painted

    def _showing(self, covers: Sequence[Placement], box: Box) -> Planes:
        """Of each channel, through elements and their shadows. Nothing shows where protected."""
        showing = np.dstack([~self._protected.over(box)] * 4).astype(np.float32)
        for placement in covers:
            showing *= 1 - resample(placement, box)[1][..., None]
            if placement.shadow:
                showing[..., :3] *= np.exp(-placement.shadow.over(box))
        return showing
