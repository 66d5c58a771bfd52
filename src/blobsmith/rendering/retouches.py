"""Retouches, laid in order on the drawn layers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from blobsmith.arrays import Mask, Pixels, Plane, overlay
from blobsmith.edits.recipe import MAX_EDITS
from blobsmith.engines.contract import Placement
from blobsmith.engines.resampling import footprint, resample
from blobsmith.geometry import Box, Region
from blobsmith.memo import Memo
from blobsmith.photo import Photo
from blobsmith.progress import Progress
from blobsmith.rendering.stack import Stack
from blobsmith.retouching.retouch import Easel, Retouch


@dataclass(frozen=True, eq=False)
class _Patch:
    """What one retouch did, as the photo stores it."""

    painted: Region
    pixels: Pixels
    changes: Mask

    @classmethod
    def of(cls, retouch: Retouch, easel: Easel) -> Self:
        box, (rgba, opacity) = retouch.region.box, retouch.laid(easel)
        pixels = easel.original.stored(rgba.clip(0, 1))
        changes = np.atleast_3d(pixels != easel.original.pixels[box.slices]).max(axis=2)
        return cls(Region(box, opacity > 0), pixels, changes)


class Retoucher:
    """For one drawing of the layers. It paints again only from the first retouch that differs."""

    def __init__(self, placements: Sequence[Placement], protected: Region) -> None:
        self._placements, self._protected = placements, protected
        self._patches = Memo[_Patch](2 * MAX_EDITS)

    def anew(self) -> Self:
        """For another picture of the same layers."""
        return type(self)(self._placements, self._protected)

    def retouch(
        self,
        picture: Photo,
        changes: Mask,
        stack: Stack,
        easel: Callable[[Callable[[Box], Plane]], Easel],
        progress: Progress,
    ) -> dict[Retouch, Region]:
        """In place. The `easel` is for the `picture`, and takes what covers a retouch.

        Returns the pixels that each painted.
        """

        def paint(retouch: Retouch, over: tuple[int, ...], done: float) -> _Patch:
            progress("Retouching", done)
            return _Patch.of(retouch, easel(partial(self._cover, over)))

        history: tuple[object, ...] = ()
        painted = dict[Retouch, Region]()
        for number, retouch in enumerate(stack.retouches):
            over = tuple(n for n, layer in enumerate(stack.layers) if retouch in layer.lies_over)
            history += retouch, *over
            painting = partial(paint, retouch, over, number / len(stack.retouches))
            patch = self._patches.get(history, painting)
            box, where = patch.painted.box, patch.painted.mask
            overlay(picture.pixels[box.slices], patch.pixels, where)
            np.copyto(changes[box.slices], patch.changes, where=where)
            painted[retouch] = patch.painted
        return painted

    def _cover(self, elements: tuple[int, ...], box: Box) -> Plane:
        """What is protected covers a retouch as an element does."""
        cover = self._protected.over(box).astype(np.float32)
        for placement in self._placements:
            if placement.element in elements and footprint(placement) & box:
                cover = np.maximum(cover, resample(placement, box)[1])
        return cover
