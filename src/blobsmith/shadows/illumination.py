"""The light that placed elements stand in. The photo is surveyed only once something asks."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import reduce

import numpy as np

from blobsmith.arrays import Planes
from blobsmith.geometry import Box, Region, translation
from blobsmith.models.store import Models
from blobsmith.parallel import lazy
from blobsmith.photo import Photo
from blobsmith.shadows.cast import USUAL_DEPTH
from blobsmith.shadows.figure import Light
from blobsmith.shadows.shadow import Shadow
from blobsmith.shadows.stance import Stance
from blobsmith.shadows.sunlight import Sundial, read_light
from blobsmith.shadows.survey import Survey, carries, survey_of

_SUNLIT = 0.6  # The rest of a thing already lies in its own shade.
_OBSTACLE_CELLS = 400  # To a side.


@dataclass(frozen=True, eq=False)
class Caster:
    """A thing in the photo, with the shadow that it has there."""

    thing: Region
    shadow: Shadow
    frame: Box  # The photo's.

    @lazy
    def depth(self) -> Planes:
        """Where its shadow is full."""
        depths = self.shadow.depth.reshape(-1, 3)
        return np.median(depths[self._is_full.ravel()], axis=0)

    @lazy
    def light(self) -> Light | None:
        """Beyond its shadow's cells lies open ground, as far as the frame."""
        margin = max(self._is_full.shape)
        shade = np.pad(self._is_full.astype(np.float32), margin)
        to_photo = self.shadow.transform @ translation(-margin, -margin)
        hidden = np.ones_like(shade)
        hidden[(self.frame.mapped(np.linalg.inv(to_photo)) & Box.of(shade)).slices] = 0
        return read_light([Sundial.around(self.thing, shade, hidden, to_photo)])

    @lazy
    def _is_full(self) -> np.ndarray:
        tones = self.shadow.depth.mean(axis=2)
        return tones >= np.percentile(tones[tones >= tones.max() / 10], 80) / 2


@dataclass(frozen=True, eq=False)
class Lighting:
    photo: Photo
    models: Models
    departed: list[tuple[Region, Shadow | None]] = field(default_factory=list)
    cast: list[Shadow] = field(default_factory=list)  # By the elements that are placed so far.
    placed: list[Stance] = field(default_factory=list)  # Those elements.

    @property
    def light(self) -> Light | None:
        return self._before.light if self._before else None

    @property
    def depth(self) -> Planes:
        depth = self._before.depth if self._before else None
        return USUAL_DEPTH if depth is None else depth

    def laid(self, shadow: Shadow, element: Box) -> Shadow:
        """Without what falls in shade or on other things. Later shadows will spare this one."""
        depth = (self._after.undoubled(shadow, self.photo) if self._after else shadow).depth
        for earlier in self.cast:
            depth = (depth - earlier.on_cells_of(shadow)).clip(0)
        for obstacle in self._obstacles(shadow.box, element):
            depth = depth * (1 - obstacle.on_cells_of(shadow)[..., None])
        self.cast.append(replace(shadow, depth=depth))
        return self.cast[-1]

    def is_sunlit(self, element: Box) -> bool:
        return bool(self._after and self.light and self._after.shade_under(element) < 0.5)

    def dimming(self, caster: Caster, end: Box) -> Planes | None:
        """How much darker a thing gets that leaves the sun for the shade, as a depth."""
        if self._after is None:
            return None
        gained = self._after.shade_under(end) - self._after.shade_under(caster.thing.box)
        share = np.clip(2.5 * gained - 0.75, 0, 1)
        return np.float32(_SUNLIT * share) * self.depth if share else None

    def _obstacles(self, box: Box, element: Box) -> Iterator[Shadow]:
        """How much of each cell shows a thing that stands in the way of an element's shadow."""
        if self._after and (things := self._after.things_in(box, element, self.photo)):
            yield things
        for stance in (one for one in self.placed if one.box & box):
            mask, to_photo = stance.silhouette(min(max(stance.box.shape), _OBSTACLE_CELLS))
            if not carries(cover := mask.astype(np.float32), to_photo, element):
                yield Shadow(cover, to_photo)

    @lazy
    def _before(self) -> Survey | None:
        return survey_of(self.photo, self.models)

    @lazy
    def _after(self) -> Survey | None:
        survey = self._before
        return survey and reduce(lambda left, gone: left.without(*gone), self.departed, survey)
