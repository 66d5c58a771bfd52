"""A crop with a hole, and the ways to draw in it."""

import math
from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np

from blobsmith.arrays import Mask, Planes, nearest_values, overlay, resize
from blobsmith.filling.grain import draw_with_grain
from blobsmith.filling.guess import Guess
from blobsmith.filling.guides import Guide
from blobsmith.filling.line_bridges import bridge_lines
from blobsmith.filling.patch_copy import copy_through
from blobsmith.filling.pieces.patterns import repeating
from blobsmith.filling.pieces.search import pieced
from blobsmith.filling.pyramid import Level, finest_level
from blobsmith.filling.synthesis import Drawer
from blobsmith.geometry import Box
from blobsmith.parallel import lazy

_VIEW, _LEAST_VIEW = 0.4, 24  # Its margin: as a share of the hole's size, and in pixels.
_LEAST_OFFERED = 0.2  # Of a view's known pixels. With fewer, the sources must lie farther off.
_ROUGH_SIDE = 200
_SMALLEST_PIECED = 3000  # Pixels. In a smaller hole, a patch has no room to repeat.


def view_of(hole: Box, seed: int = 0) -> Box:
    """The part of a crop that says what goes in the hole. Each seed frames it a little anew."""
    share = _VIEW * (1 + seed * 38 % 101 / 400)
    return hole.grown(max(round(share * math.sqrt(hole.area)), _LEAST_VIEW))


def _paint_over(planes: Planes, others: Mask, known: Mask) -> None:
    """Roughly. A hole that runs on out of the view would otherwise seem to end in black."""
    step = max(math.isqrt(known.size) // _ROUGH_SIDE, 1)
    if (few := known[::step, ::step].copy()).any():
        rough = nearest_values(planes[::step, ::step], few)
        overlay(planes, resize(rough, *known.shape[::-1]), others)


@dataclass(frozen=True, eq=False)
class Canvas:
    """All of it may lend pieces, unless `barred`. The hole holds zeros, and lies in the `view`."""

    planes: Planes
    hole: Mask
    barred: Mask | None
    view: Box
    rng: np.random.Generator
    copied: Mask  # It gathers the pixels that the pieces came from.

    @classmethod
    def of(cls, planes: Planes, hole: Mask, barred: Mask | None, wanted: Box, seed: int) -> Self:
        view = view_of(wanted, seed) & Box.of(hole)
        known = ~hole[view.slices]
        offered = known if barred is None else known & ~barred[view.slices]
        if np.count_nonzero(offered) <= _LEAST_OFFERED * np.count_nonzero(known):
            view = Box.of(hole)
        own = np.zeros_like(hole)
        own[view.slices] = hole[view.slices]
        if (others := hole & ~own).any():
            barred = others if barred is None else barred | others
            _paint_over(planes, others, known=~hole)
        return cls(planes, own, barred, view, np.random.default_rng(seed), np.zeros_like(hole))

    def continue_pattern(self) -> bool:
        """Whether there was one."""
        if (offsets := repeating(self.planes, self._level, self.rng)) is not None:
            self._copy(offsets)
        return offsets is not None

    def follow(self, guide: Guide) -> None:
        whole = self if guide.is_sharp else self._bridged()
        if (near := whole._near)._is_settled():
            return
        guess = guide.guess(near._level, self.rng)
        if guide.is_sharp:
            draw_with_grain(near.planes, near.hole, near._level, guess.colours, self.rng)
        elif not whole._pieced(guess):
            drawer = Drawer(near._level, self.planes.shape[2])
            near._copy(drawer.offsets(self.rng, guess), guess)

    def draw_unguided(self, *, is_hasty: bool = False) -> None:
        """Small patches draw a small hole, and draft a large one for pieces to follow."""
        whole = self._bridged()
        if (near := whole._near)._is_settled():
            return
        drawer = Drawer(near._level, self.planes.shape[2])
        is_small = is_hasty or np.count_nonzero(near.hole) < _SMALLEST_PIECED
        if is_small or not whole._pieced(Guess.of_draft(drawer.draft(self.rng))):
            near._copy(drawer.offsets(self.rng))

    @lazy
    def _level(self) -> Level:
        return finest_level(self.planes, self.hole, self.barred)

    @lazy
    def _near(self) -> Self:
        """The view alone. It shares the pixels."""
        part = self.view.slices
        barred = None if self.barred is None else self.barred[part]
        hole = self.hole[part].copy()
        return type(self)(
            self.planes[part], hole, barred, Box.of(hole), self.rng, self.copied[part]
        )

    def _bridged(self) -> Self:
        near, hole = self._near, self.hole.copy()
        hole[self.view.slices] = left = bridge_lines(near.planes, near.hole, near.barred)
        return self if np.array_equal(left, near.hole) else replace(self, hole=hole)

    def _is_settled(self) -> bool:
        """Whether no hole is left. It is interpolated, if not one whole patch is known."""
        if not self.hole.any():
            return True
        if self._level.sources.any():
            return False
        smooth = self._level.smooth_guess()[..., : self.planes.shape[2]]
        overlay(self.planes, resize(smooth, *self.hole.shape[::-1]), self.hole)
        return True

    def _copy(self, offsets: np.ndarray, guess: Guess | None = None) -> None:
        copy_through(self.planes, self.hole, self._level, offsets, guess)
        hole = self._level.hole
        landings = np.argwhere(hole) + np.rint(offsets[hole]).astype(int)
        sources = np.zeros(hole.shape, np.uint8)
        sources[*landings.clip(0, np.subtract(hole.shape, 1)).T] = 1
        full = cv2.resize(sources, self.hole.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
        self.copied[:] |= full.view(bool)

    def _pieced(self, guess: Guess) -> bool:
        """Whether large pieces could draw it."""
        if self._is_settled():
            return True
        if (offsets := pieced(self._level, guess, Box.of(self.hole), self.view, self.rng)) is None:
            return False
        self._copy(offsets)
        return True
