"""Things that are nearer than an element: those that it goes behind, and those that hid it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import astuple

import cv2
import numpy as np

from blobsmith.arrays import Mask, distance_to
from blobsmith.edits.selection import NotThereError, Selection
from blobsmith.geometry import Box, Region, map_points, shrunk_shape, translation, within
from blobsmith.notes import note
from blobsmith.occlusion.vicinity import Neighbour
from blobsmith.perspective.sizes import Sighting
from blobsmith.rendering.stack import Layer, Stack, Subject
from blobsmith.scene.surroundings import Setting
from blobsmith.selection.words import SURFACES

_NEARER = 0.02  # How much lower a foot must be, as a share of the element's height.
_MOSTLY = 0.85  # Nobody means to hide more of an element than this.
_SHORTEST_CUT, _SMALLEST_BITE = 0.15, 0.03  # Of the element's side, and of its area.
_GLANCE = 128  # Cells to a side.


class Neighbours:
    def __init__(self, setting: Setting, subject: Callable[[Selection], Subject]) -> None:
        self._setting, self._subject = setting, subject

    def in_front_of(self, layer: Layer, stack: Stack) -> list[Layer]:
        """The layers in `stack`, and the things still in the photo, that hide some of it."""
        found = [one for one in stack.layers if one.content and _is_nearer(one.box, layer.box)]
        known = [one.origin for one in (layer, *stack.layers) if one.origin]
        for thing in self._nearer_than(layer.box):
            if not any(_is_within(thing.box, one) for one in known):
                for subject in self._outlined(thing):
                    is_support = thing.name in SURFACES and layer.foot in thing.box
                    found += [] if is_support else [Layer.lifted(subject)]
        own = _covered_by(layer, layer.box)
        return [one for one in found if 0 < _covered_by(one, layer.box)[own].mean() < _MOSTLY]

    def note_bites(self, thing: Subject, touching: Sequence[Neighbour]) -> None:
        box = thing.region.box
        for other in self._nearer_than(box, skims=True):
            if other.name in SURFACES or _is_within(other.box, thing):
                continue
            if any(_bites(within(one.region, other.box), thing.region) for one in touching):
                finding = f"a nearer {other.name} hid some of the element, and that part is missing"
                note(finding, "missing part", place=box.middle)

    def _nearer_than(self, box: Box, *, skims: bool = False) -> list[Sighting]:
        return [one for one in self._setting.sightings(skims=skims) if _is_nearer(one.box, box)]

    def _outlined(self, thing: Sighting) -> Iterator[Subject]:
        try:
            yield self._subject(Selection(box=astuple(thing.box), attached="none"))
        except NotThereError:
            return


def note_cut_edges(layer: Layer) -> None:
    """Of a thing that the frame cut off, if the cut has come into view."""
    assert isinstance(layer.content, Subject)
    region, (height, width) = layer.content.region, layer.content.picture.box.shape
    edges = {
        "left": Box(0, 0, 2, height),
        "top": Box(0, 0, width, 2),
        "right": Box(width - 2, 0, width, height),
        "bottom": Box(0, height - 2, width, height),
    }
    inner = Box(0, 0, width, height).grown(-3 - round(2 * np.abs(layer.transform[:2, :2]).max()))
    for side, edge in edges.items():
        cut = np.argwhere(region.over(edge))[:, ::-1] + (edge.x0, edge.y0)
        shown = sum((x, y) in inner for x, y in map_points(layer.transform, cut))
        length = region.box.height if edge.width == 2 else region.box.width
        if shown > _SHORTEST_CUT * length:
            finding = f"the photo's {side} edge cut the element off, and the cut now shows"
            note(finding, "missing part", place=region.box.middle)


def _is_nearer(other: Box, box: Box) -> bool:
    return bool(other & box) and other.y1 > box.y1 + _NEARER * box.height


def _is_within(box: Box, subject: Subject) -> bool:
    """Whether a detection is that subject itself, or something attached to it."""
    return box.is_like(subject.own.box) or subject.region.over(box).mean() > 0.5


def _bites(neighbour: Region, thing: Region) -> bool:
    """It touches the thing, and reaches into its convex hull."""
    shape = shrunk_shape(thing.box.shape, 2 * _GLANCE / max(thing.box.shape))
    own, other = (one.cover(thing.box, shape) > 0 for one in (thing, neighbour))
    hull = np.zeros(own.shape, np.uint8)
    cv2.fillConvexPoly(hull, cv2.convexHull(cv2.findNonZero(own.view(np.uint8))), 1)
    bite = other & ~own & hull.view(bool)
    is_touching = (distance_to(own)[bite] <= 2 + max(own.shape) / 100).any()
    return bool(is_touching and bite.sum() > _SMALLEST_BITE * own.sum())


def _covered_by(layer: Layer, frame: Box) -> Mask:
    """On a coarse grid over `frame`."""
    assert layer.content is not None
    region = layer.content.region
    to_cells = np.diag([_GLANCE / frame.width, _GLANCE / frame.height, 1])
    shifted = translation(-frame.x0, -frame.y0) @ layer.transform
    transform = to_cells @ shifted @ translation(region.box.x0, region.box.y0)
    return cv2.warpAffine(region.mask * np.uint8(255), transform[:2], (_GLANCE, _GLANCE)) > 0
