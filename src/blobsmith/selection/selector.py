"""The way in to selection. Each model loads only when it is needed."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from blobsmith.arrays import Mask
from blobsmith.edits.selection import NotThereError, Numbers, Selection, those_there
from blobsmith.edits.several import each
from blobsmith.errors import BlobsmithError
from blobsmith.geometry import Box, Point, Region, holds, overlap, union, within
from blobsmith.models.store import Models
from blobsmith.photo import Photo
from blobsmith.selection.attached import attached_to
from blobsmith.selection.corrections import corrected
from blobsmith.selection.doubts import doubt_bare_box
from blobsmith.selection.masks import read_mask
from blobsmith.selection.models import SelectionModels
from blobsmith.selection.one_click import thing_at
from blobsmith.selection.prominence import most_prominent
from blobsmith.selection.proposal import Detection
from blobsmith.selection.search import in_stretches
from blobsmith.selection.selected import Selected, assemble
from blobsmith.selection.shapes import shapes_of
from blobsmith.selection.view import LONGEST_SIDE, View
from blobsmith.selection.word_search import things_named

if TYPE_CHECKING:
    from blobsmith.selection.detector import Detector

_SAME_OBJECT, _SAME_MASK = 0.7, 0.95  # IoU.


class Selector:
    """It keeps what the models have seen of the last photo."""

    def __init__(self, models: Models | None = None) -> None:
        self.models = models or Models()
        self._models = SelectionModels(self.models)
        self._view: View | None = None

    def prepare(self, photo: Photo) -> None:
        """Do now the slow work that the first click would wait for."""
        view = self._view_of(photo)
        self._detections_if_possible(view, skims=True)
        _ = view.embedding, self._detections_if_possible(view)

    def check(self, photo: Photo, selection: Selection) -> None:
        """Refuse what can be refused without loading a model."""
        for word in selection.words:
            self._models.word(word)
        selection.check_inside(photo.box)
        shapes_of(selection, photo.box)

    def pick(self, photo: Photo, selection: Selection, *, is_wary: bool = False) -> Selected:
        """The selection's own pixels, and what goes with them. The wary refuse a likely slip."""
        things = self._things(photo, selection)
        if not selection.needs_models or selection.attached == "none":
            return assemble(selection, photo.box, things, is_wary=is_wary)
        view = self._view_of(photo)
        skimmed = self._detections_if_possible(view, skims=True)
        attached = [
            thing
            for thing in attached_to(view, things, skimmed)
            if not any(holds(thing.region, click) for click in selection.not_at)
        ]
        return assemble(selection, photo.box, things, attached, is_wary=is_wary)

    def select(self, photo: Photo, selection: Selection) -> Mask:
        """The selection's own pixels."""
        return assemble(selection, photo.box, self._things(photo, selection)).region.over(photo.box)

    def alternatives(self, photo: Photo, selection: Selection) -> Iterator[Mask]:
        """`select`'s answer, then those of SAM's own readings that differ, largest first."""
        yield (chosen := self.select(photo, selection))
        is_several = selection.all or len(selection.boxes) > 1 or len(selection.words) > 1
        if not selection.needs_models or is_several or selection.invert:
            return
        view, seen = self._view_of(photo), [Region.of(chosen)]
        at, not_at = view.places(selection.at), view.places(selection.not_at)
        bounds = Box.holding(selection.boxes[0]) if selection.box else photo.box
        box = None
        if selection.box or selection.find is not None:
            box = view.corners(bounds if selection.box else seen[0].box)
        readings = view.read(at=at, not_at=not_at, box=box)[1:]
        for reading in sorted(readings, key=lambda reading: -reading.mask.sum()):
            thing = within(view.region(reading, at, not_at), bounds)
            try:
                region = assemble(selection, photo.box, [thing]).region
            except BlobsmithError:  # It is all of the photo, or none.
                continue
            if all(overlap(region, other) <= _SAME_MASK for other in seen):
                seen.append(region)
                yield region.over(photo.box)

    def corrected(
        self, photo: Photo, region: Region, click: Point, erase: bool, kept: Sequence[Point] = ()
    ) -> Region:
        """Any region, with the piece under a click added or taken away. Points `kept` stay in."""
        Selection(at=(click,)).check_inside(photo.box)
        view, (at, not_at) = self._view_of(photo), ([], [click]) if erase else ([click], [])
        things, detect = [region] if region.box else [], self._detections_if_possible
        return union(corrected(view, things, at, not_at, detect, kept, is_hurried=True))

    def around(self, photo: Photo, box: Box) -> Mask:
        """The thing that a box of our own points at, which may reach beyond it."""
        view = self._view_of(photo)
        return view.region(view.best_in(view.corners(box))).over(photo.box)

    def name_of(self, photo: Photo, box: Box) -> str | None:
        """What the detector calls the thing that fills `box`, if it is sure."""
        view = self._view_of(photo)
        for found in self._detections_if_possible(view):
            if found.is_sure and box.is_like(view.box(found.box), _SAME_OBJECT):
                return found.name
        return None

    def sightings(self, photo: Photo, *, skims: bool = False) -> list[tuple[str, Box]]:
        """The names and boxes of what the detector is sure of. It needs no segmenter."""
        view = self._view if self._view and self._view.photo is photo else None

        def detect(detector: "Detector") -> list[Detection]:
            seen = detector.detect(photo.srgb(LONGEST_SIDE), skims=skims)
            return in_stretches(photo, detector, seen)

        detections = self._models.detections(
            partial(view.detections, skims=skims) if view else detect,
            "without the detector, the photo's things and their sizes are unknown",
        )
        size = photo.box.shape[::-1] * 2
        sure = (found for found in detections if found.is_sure)
        return [(one.name, Box(*map(round, np.multiply(one.box, size)))) for one in sure]

    def objects(self, photo: Photo) -> Iterator[tuple[str, Mask]]:
        """Everything that the detector is sure of, with its name."""
        view, seen = self._view_of(photo), list[Region]()
        sure = [found for found in view.detections(self._models.detector) if found.is_sure]
        for found in sorted(sure, key=lambda found: -found.confidence):
            region = view.outline_of(found)
            if all(overlap(region, earlier) < _SAME_OBJECT for earlier in seen):
                seen.append(region)
                yield found.name, region.over(photo.box)

    def load(self) -> None:
        """Both models now, instead of when they are first needed."""
        self._models.segmenter.load()
        self._models.detector.network.load()

    def likeliest_subject(self, photo: Photo) -> Mask:
        return most_prominent(self._view_of(photo), self._detections_if_possible).over(photo.box)

    def _things(self, photo: Photo, selection: Selection) -> list[Region]:
        self.check(photo, selection)
        if selection.mask is not None:
            masks = each(selection.mask)
            return those_there(lambda one: Region.of(read_mask(one, photo.box)), masks, selection)
        if not selection.needs_models:
            return []
        view, at = self._view_of(photo), selection.at
        if selection.find is not None:
            things, at = things_named(view, self._models, selection)
        elif selection.box:
            things = those_there(partial(_boxed, view, selection), selection.boxes, selection)
        else:
            things = [thing_at(view, at[0], self._detections_if_possible)]
        if at or selection.not_at:
            spent = not selection.box and selection.find is None
            detect = self._detections_if_possible
            things = corrected(view, things, at[spent:], selection.not_at, detect, kept=at)
        if not any(0 < thing.area < photo.box.area for thing in things):
            raise NotThereError("found no distinct object there; try other clicks, or a shape")
        return things

    def _view_of(self, photo: Photo) -> View:
        if self._view is None or self._view.photo is not photo:
            self._view = View(photo, self._models.segmenter)
        return self._view

    def _detections_if_possible(self, view: View, *, skims: bool = False) -> list[Detection]:
        return self._models.detections(
            partial(view.detections, skims=skims),
            "without the detector, a click may pick a part of an object, and nothing attached"
            " goes along",
        )


def _boxed(view: View, selection: Selection, box: Numbers) -> Region:
    thing, is_distinct = view.thing_in(Box.holding(box) & view.photo.box)
    if not is_distinct:
        doubt_bare_box(box, is_optional=selection.optional)
    return thing
