"""Looking around a thing before it leaves its place, for its neighbours and its leftovers."""

import math
from dataclasses import replace

from blobsmith.edits.selection import Selection
from blobsmith.filling import PLAIN_FILL
from blobsmith.geometry import Region, holds, size_of, union, without
from blobsmith.memo import Memo
from blobsmith.models.store import Models, doing_without
from blobsmith.notes import detail
from blobsmith.occlusion.survey import survey
from blobsmith.occlusion.vicinity import Vicinity
from blobsmith.rendering.holes import is_one_body
from blobsmith.rendering.stack import Layer, Subject
from blobsmith.selection.models import SelectionModels
from blobsmith.selection.shapes import left_out
from blobsmith.validation import identity_of, map_images

_SMALLEST = 24  # Pixels to a side. The fill of a smaller thing harms nothing around it.
_WITHOUT = "without the selector model, neighbours may bleed into the fill"


class Surveyor:
    """For one photo. It looks around each thing once."""

    def __init__(self, models: Models) -> None:
        self._models, self._selection_models = models, SelectionModels(models)
        self._vicinities, self._wholes = Memo[Vicinity](math.inf), Memo[Subject](math.inf)

    def surveyed(self, layer: Layer) -> Layer:
        """With its vicinity, and its leftovers as a part of it."""
        source = layer.source
        if source is None or layer.is_in_place or not self._may_look(layer):
            return layer
        selected, selection = source.selected or source, layer.selection
        vicinity = self.vicinity(selected, selection)
        whole = self.whole(selected, selection)
        return replace(
            layer,
            origin=layer.origin and whole,
            content=whole if layer.content is source else layer.content,
            vicinity=vicinity,
        )

    def vicinity(self, subject: Subject, selection: Selection | None) -> Vicinity:
        found = self._vicinities.get(subject, lambda: self._around(subject))
        return replace(found, leftovers=_allowed(found.leftovers, subject, selection))

    def whole(self, subject: Subject, selection: Selection | None) -> Subject:
        def make() -> Subject:
            if not (leftovers := self.vicinity(subject, selection).leftovers):
                return subject
            places = " and ".join("{},{}".format(*one.box.middle) for one in leftovers)
            detail(f"what would be stranded at {places} goes with the element")
            region = union([subject.region, *leftovers])
            return replace(subject, region=region, core=subject.own, selected=subject)

        return self._wholes.get((subject, map_images(selection, identity_of)), make)

    def _may_look(self, layer: Layer) -> bool:
        """Not if the user has chosen to do without models, or has a plate to show it all."""
        is_plain = (layer.retouch.fill or self._models.fill) == PLAIN_FILL
        return not (layer.retouch.plate or (is_plain and layer.shadow == "keep"))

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
