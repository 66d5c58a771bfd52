"""The light that placed elements stand in. The photo is surveyed only once something asks."""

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
from blobsmith.shadows.sunlight import Sundial, read_light
from blobsmith.shadows.survey import Survey, survey_of

_SUNLIT = 0.6  # The rest of a thing already lies in its own shade.


@dataclass(frozen=True, eq=False)
class Caster:
    """A thing in the photo, with the shadow that it has there."""

    thing: Region
    shadow: Shadow

    @lazy
    def depth(self) -> Planes:
        """Where its shadow is full."""
        depths = self.shadow.depth.reshape(-1, 3)
        return np.median(depths[self._is_full.ravel()], axis=0)

    @lazy
    def light(self) -> Light | None:
        """Beyond its shadow's cells lies open ground."""
        margin = max(self._is_full.shape)
        shade = np.pad(self._is_full.astype(np.float32), margin)
        to_photo = self.shadow.transform @ translation(-margin, -margin)
        return read_light([Sundial.around(self.thing, shade, np.zeros_like(shade), to_photo)])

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

    @property
    def light(self) -> Light | None:
        return self._before.light if self._before else None

    @property
    def depth(self) -> Planes:
        depth = self._before.depth if self._before else None
        return USUAL_DEPTH if depth is None else depth

    def laid(self, shadow: Shadow) -> Shadow:
        """Without what falls in shade that is there already. Later shadows will spare this one."""
        depth = (self._after.undoubled(shadow, self.photo) if self._after else shadow).depth
        for earlier in self.cast:
            depth = (depth - earlier.on_cells_of(shadow)).clip(0)
        self.cast.append(replace(shadow, depth=depth))
        return self.cast[-1]

    def dimming(self, caster: Caster, end: Box) -> Planes | None:
        """How much darker a thing gets that leaves the sun for the shade, as a depth."""
        if self._after is None:
            return None
        gained = self._after.shade_under(end) - self._after.shade_under(caster.thing.box)
        share = np.clip(2.5 * gained - 0.75, 0, 1)
        return np.float32(_SUNLIT * share) * self.depth if share else None

    @lazy
    def _before(self) -> Survey | None:
        return survey_of(self.photo, self.models)

    @lazy
    def _after(self) -> Survey | None:
        survey = self._before
        return survey and reduce(lambda left, gone: left.without(*gone), self.departed, survey)
