"""Looking around a thing before it leaves its place, for its neighbours and its leftovers."""

import math
from dataclasses import replace
from functools import partial

from blobsmith.arrays import digest
from blobsmith.edits.options import Around
from blobsmith.edits.selection import Selection, spelt
from blobsmith.errors import BlobsmithError
from blobsmith.filling import PLAIN_FILL
from blobsmith.geometry import Point, Region, heart_of, holds, size_of, union, without
from blobsmith.memo import Memo
from blobsmith.models.store import doing_without
from blobsmith.notes import detail
from blobsmith.occlusion.survey import survey
from blobsmith.occlusion.vicinity import Vicinity
from blobsmith.rendering.holes import is_one_body
from blobsmith.rendering.stack import Layer, Subject
from blobsmith.selection.models import SelectionModels
from blobsmith.selection.selector import Selector
from blobsmith.selection.shapes import left_out
from blobsmith.validation import identity_of, map_images

_SMALLEST = 24  # Pixels to a side. The fill of a smaller thing harms nothing around it.
_VAST = 0.25  # Of the photo.
_WITHOUT = "without the selector model, neighbours may bleed into the fill"


class Surveyor:
    """For one photo. It looks around each thing once."""

    def __init__(self, selector: Selector) -> None:
        self._selector, self._models = selector, selector.models
        self._selection_models = SelectionModels(selector.models)
        self._found, self._vicinities = Memo[Vicinity](math.inf), Memo[Vicinity](math.inf)
        self._wholes = Memo[Subject](math.inf)

    def surveyed(self, layer: Layer) -> Layer:
        """With its vicinity, and its leftovers as a part of it."""
        source = layer.source
        if source is None or layer.is_in_place or not (layer.around or self._may_look(layer)):
            return layer
        selected = source.selected or source
        vicinity = self.vicinity(selected, layer.selection, layer.around)
        whole = self.whole(selected, vicinity)
        return replace(
            layer,
            origin=layer.origin and whole,
            content=whole if layer.content is source else layer.content,
            vicinity=vicinity,
        )

    def vicinity(
        self, subject: Subject, selection: Selection | None, around: Around | None = None
    ) -> Vicinity:
        def make() -> Vicinity:
            found = self._found.get(subject, lambda: self._around(subject))
            found = replace(found, leftovers=_allowed(found.leftovers, subject, selection))
            if around:
                found = found.corrected(around, partial(self._beside, subject))
                _check_none_is_vast(found.leftovers, subject)
            return found

        wishes = map_images(selection, identity_of), frozenset((around or {}).items())
        return self._vicinities.get((subject, wishes), make)

    def whole(self, subject: Subject, vicinity: Vicinity) -> Subject:
        def make() -> Subject:
            places = " and ".join("{},{}".format(*one.box.middle) for one in vicinity.leftovers)
            detail(f"what would be stranded at {places} goes with the element")
            region = union([subject.region, *vicinity.leftovers])
            return replace(subject, region=region, core=subject.own, selected=subject)

        pixels = digest(*(part for one in vicinity.leftovers for part in (one.box, one.mask)))
        return self._wholes.get((subject, pixels), make) if vicinity.leftovers else subject

    def _beside(self, subject: Subject, click: Point) -> Region:
        """The thing under a click, without the subject."""
        if holds(subject.region, click):
            raise BlobsmithError(f"{spelt(click)} lies on the element itself, and not beside it")
        apart = Selection(at=click, not_at=heart_of(subject.own), attached="none")
        return without(self._selector.pick(subject.picture, apart).region, subject.region)

    def _may_look(self, layer: Layer) -> bool:
        """Not if the user has chosen to do without models, or has a plate to show it all."""
        is_plain = (layer.steering.fill or self._models.fill) == PLAIN_FILL
        return not (layer.steering.plate or (is_plain and layer.shadow == "keep"))

    def _around(self, subject: Subject) -> Vicinity:
        bodies = [
            one for one in subject.apart if size_of(one.region) >= _SMALLEST and is_one_body(one)
        ]
        return Vicinity.joined([*map(self._around_body, bodies)])

    def _around_body(self, body: Subject) -> Vicinity:
        seen = body.glimpse()
        if seen and (segmenter := self._selection_models.segmenter_if_possible(_WITHOUT)):
            with doing_without(_WITHOUT):
                return survey(body.picture, body.region, seen, segmenter)
        return Vicinity()


def _check_none_is_vast(leftovers: tuple[Region, ...], subject: Subject) -> None:
    """A point that misses a small part lands on the table or the wall."""
    whole = subject.picture.box.area
    largest = max((one.area for one in leftovers), default=0)
    if largest > max(subject.region.area, _VAST * whole):
        raise BlobsmithError(
            f"what is to go along is {largest / whole:.0%} of the photo, and larger than the thing;"
            " point at a smaller part, or select both"
        )


def _allowed(
    leftovers: tuple[Region, ...], subject: Subject, selection: Selection | None
) -> tuple[Region, ...]:
    """What the user has left out of a selection stays out."""
    if subject.matte:  # Whoever made a soft mask has said exactly what goes.
        return ()
    if selection is None:
        return leftovers
    if selection.attached == "none" or selection.invert or selection.grow < 0:
        return ()
    barred = left_out(selection, subject.picture.box)
    kept = (one for one in leftovers if not any(holds(one, at) for at in selection.not_at))
    return tuple(rest for one in kept if (rest := without(one, barred)).box)
