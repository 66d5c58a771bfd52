"""One look at all of a photo: where its shade lies, how deep that is, and which way it falls."""

from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import cv2
import numpy as np

from blobsmith.arrays import Mask, Plane, Planes, dilated, distance_to, parts_of
from blobsmith.geometry import Affine, Box, Region
from blobsmith.models.store import Models
from blobsmith.parallel import lazy
from blobsmith.photo import Photo
from blobsmith.shadows.detection import load_finder
from blobsmith.shadows.figure import Light
from blobsmith.shadows.shadow import Shadow
from blobsmith.shadows.sunlight import Sundial, read_light
from blobsmith.shadows.surfaces import ramp
from blobsmith.shadows.trace import Grid
from blobsmith.shadows.tracer import look

# Lengths are in cells.
_CELLS = 90_000
_TOUCHING, _EDGE = 5, 3
_SMALLEST_THING, _MOST_THINGS, _SHORTEST_EDGE = 60, 6, 30
_FAINTEST, _DEEPEST = 0.15, 1.6
_MAYBE = 0.15  # The finder's odds on the fringe of a thing.
_WITHOUT = "the photo's light is unknown, so it counts as diffuse"

_surveys = WeakKeyDictionary[Photo, "Survey"]()


@dataclass(frozen=True, eq=False)
class Survey:
    grid: Grid
    logs: Planes  # Of the photo's colours.
    things: Plane
    shade: Plane

    @lazy
    def light(self) -> Light | None:
        """None if no shadow shows a direction."""
        things = sorted(parts_of(self.things > 0.5), key=np.count_nonzero)[-_MOST_THINGS:]
        shadows = list(parts_of((self.shade > 0.5) & (self.things < 0.5)))
        standing = (one for one in things if one.sum() > _SMALLEST_THING and not one[-1].any())
        return read_light([self._sundial(one, shadows) for one in standing])

    @lazy
    def depth(self) -> Planes | None:
        """Of a full shadow: the usual step across the edges of the photo's own."""
        is_ground, is_shaded = self.things < 0.5, self.shade > 0.5
        inside = is_ground & (distance_to(~is_shaded) > 1.5)
        outside = is_ground & (distance_to(is_shaded) > _EDGE)
        edge = is_shaded & (distance_to(inside) <= _EDGE) & (distance_to(outside) <= 2 * _EDGE)
        if edge.sum() < _SHORTEST_EDGE:
            return None
        step = np.median((self._spread(outside) - self._spread(inside))[edge], axis=0)
        if step.mean() < _FAINTEST:
            return None
        return step.clip(step.mean() / 2) * min(1, _DEEPEST / step.mean())

    def without(self, thing: Region, shadow: Shadow | None) -> "Survey":
        """Of the photo once a thing has left, and its shadow has been cleared."""
        gone = self.grid.cover(thing) > 0
        if shadow:
            cells = shadow.mapped(np.linalg.inv(self.grid.to_photo))
            gone |= cells.over(Box.of(gone)).mean(axis=2) > _FAINTEST
        is_left = distance_to(gone) > 2
        return replace(self, shade=self.shade * is_left, things=self.things * is_left)

    def shade_under(self, element: Box) -> float:
        """The share of the ground around its foot that lies in shade."""
        cells = _around_foot(element, self.grid.to_photo) & Box.of(self.shade)
        ground = 1 - self.things[cells.slices]
        return float((self.shade[cells.slices] * ground).sum() / (ground.sum() + 1))

    def undoubled(self, shadow: Shadow, photo: Photo) -> Shadow:
        """Ground that the sun doesn't reach can't lose it again."""
        if not (box := shadow.box & photo.box) or self.depth is None:
            return shadow
        area = Grid.over(box, 4 * _CELLS)
        shade = area.take(cv2.blur(self.shade, (_EDGE, _EDGE)), self.grid)
        if not (shade > 0.5).any():
            return shadow
        # The finder's cells are coarse, so along its edges the photo's own tones decide.
        dark = area.take(self._spread(self.shade > 0.9).mean(axis=2), self.grid)
        tones = area.logs(photo).mean(axis=2)
        by_tone = (1.15 - 1.3 * (tones - dark) / self.depth.mean()).clip(0, 1)
        share = np.maximum(by_tone * (4 * shade).clip(max=1), (10 * shade - 9).clip(0, 1))
        lost = Shadow(share, area.to_photo).on_cells_of(shadow)[..., None]
        return replace(shadow, depth=shadow.depth - lost * np.minimum(shadow.depth, self.depth))

    def things_in(self, box: Box, element: Box, photo: Photo) -> Shadow | None:
        """How much of each cell in `box` shows a thing, other than one that `element` is put on."""
        things = self.things.copy()
        for part in parts_of(things > _MAYBE):
            if carries(things * part, self.grid.to_photo, element):
                things[part] = 0
        if not (box := box & photo.box):
            return None
        area = Grid.over(box, 4 * _CELLS)
        likely = area.take(things, self.grid)
        is_ground = area.take(dilated(self.things), self.grid) < _MAYBE
        if likely.max() < 0.5 or is_ground.sum() < _SMALLEST_THING:
            return None
        # The finder's cells are coarse, so near a thing, whatever is unlike the ground is of it.
        colours = area.logs(photo)
        offsets = colours - colours[is_ground].mean(axis=0)
        spread = np.linalg.inv(np.cov(colours[is_ground].T) + 3e-4 * np.eye(3))
        unlike = np.sqrt(((offsets @ spread) * offsets).sum(axis=2, dtype=np.float32))
        is_near = ramp(area.take(dilated(things, 5), self.grid), _MAYBE, 0.5)
        share = np.maximum(is_near * ramp(unlike, 2, 3.5), ramp(likely, 0.7, 0.9))
        return Shadow(share, area.to_photo)

    def _sundial(self, thing: Mask, shadows: list[Mask]) -> Sundial:
        low = np.arange(len(thing))[:, None] > np.nonzero(thing)[0].mean()
        near = distance_to(thing & low) <= _TOUCHING
        own = np.any([thing & ~thing, *(one for one in shadows if one[near].any())], axis=0)
        return Sundial.around(Region.of(thing), own.astype(np.float32), self.things, np.eye(3))

    def _spread(self, where: Mask) -> Planes:
        """At each cell, the mean of the nearby cells among those."""
        weight = cv2.GaussianBlur(where.astype(np.float32), (0, 0), _EDGE)[..., None]
        return cv2.GaussianBlur(self.logs * where[..., None], (0, 0), _EDGE) / (weight + 1e-9)


def carries(thing: Plane, to_photo: Affine, element: Box) -> bool:
    """Whether a thing lies all around an element's foot, as a table or a plate does."""
    cells = _around_foot(element, to_photo)
    return bool(thing[(cells & Box.of(thing)).slices].sum() > 0.4 * cells.area)


def _around_foot(element: Box, to_photo: Affine) -> Box:
    foot = Box(element.x0, element.y1, element.x1, element.y1).grown(max(element.shape) // 6)
    return foot.mapped(np.linalg.inv(to_photo)).grown(1)


def survey_of(photo: Photo, models: Models) -> Survey | None:
    """It is kept for as long as the photo is. None, with a note, if the finder can't be had."""
    if photo not in _surveys and (finder := load_finder(models, _WITHOUT)):
        grid = Grid.over(photo.box, _CELLS)
        seen = look(finder, photo, Region.of(np.zeros((1, 1), bool)), photo.box).on(grid)
        _surveys[photo] = Survey(grid, grid.logs(photo), seen.things, seen.shade)
    return _surveys.get(photo)
