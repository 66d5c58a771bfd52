"""The way in to selection. Models, and torch with them, load only when one is needed."""

import math
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import astuple, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from blobsmith.arrays import Mask
from blobsmith.errors import BlobsmithError
from blobsmith.geometry import Box, Point
from blobsmith.models.hub import locate
from blobsmith.notes import note
from blobsmith.photo import Photo
from blobsmith.progress import announce
from blobsmith.selection.masks import read_mask
from blobsmith.selection.proposal import Corners, Detection, Proposal
from blobsmith.selection.request import Selection
from blobsmith.selection.view import View
from blobsmith.selection.words import known_word

if TYPE_CHECKING:
    from blobsmith.selection.detector import Detector
    from blobsmith.selection.segmenter import Segmenter


SEGMENTER = "facebook/sam2.1-hiera-tiny"
DETECTOR = "facebook/detr-resnet-50"
_SAME_OBJECT, _SAME_MASK = 0.7, 0.95  # IoU.


@dataclass
class _Models:
    segmenter_name: str
    detector_name: str
    device: str | None

    @cached_property
    def segmenter(self) -> "Segmenter":
        folder = locate(self.segmenter_name)
        announce("Loading the selector")
        from blobsmith.selection.segmenter import Segmenter

        return Segmenter(folder, self.device)

    @cached_property
    def detector(self) -> "Detector":
        from blobsmith.selection.detector import Detector

        return Detector(locate(self.detector_name), self.device)


class Selector:
    """Each model is a name on the Hugging Face hub, or a folder."""

    def __init__(
        self, model: str | None = None, detector_model: str | None = None, device: str | None = None
    ) -> None:
        self.model, self.detector_model = model or SEGMENTER, detector_model or DETECTOR
        self.device = device
        self._models = _Models(self.model, self.detector_model, device)
        self._view: View | None = None

    def sibling(self) -> Self:
        """A selector with the same loaded models, to keep another photo's embedding."""
        other = copy(self)
        other._view = None
        return other

    def prepare(self, photo: Photo) -> None:
        """Do now the slow work that the first click would wait for."""
        self._detections_if_possible(self._view_of(photo))

    def check(self, photo: Photo, selection: Selection) -> None:
        """Refuse what can be refused without loading a model."""
        selection.check_inside(photo.box)
        if selection.find is not None:
            self._class_of(selection.find)

    def select(self, photo: Photo, selection: Selection) -> Mask:
        self.check(photo, selection)
        if selection.mask is not None:
            return read_mask(selection.mask, photo.box)

        view, size = self._view_of(photo), photo.box
        at, not_at = _fractions(selection.at, size), _fractions(selection.not_at, size)
        if selection.find is not None:
            found = self._only_match(view, self._class_of(selection.find), at)
            proposal = view.detected(found, at, not_at)
        elif selection.box:
            proposal = view.in_box(_as_fractions(selection.box, size), at, not_at)
        else:
            proposal = view.clicked(at, not_at, self._detections_if_possible(view))

        mask = proposal.tidied(at, not_at).at_size(size)
        if not mask.any() or mask.all():
            raise BlobsmithError("found no distinct object there; try other clicks, or a mask")
        return mask

    def alternatives(self, photo: Photo, selection: Selection) -> Iterator[Mask]:
        """`select`'s answer, then those of SAM's own readings that differ, largest first."""
        yield (chosen := self.select(photo, selection))
        if selection.mask is not None:
            return
        view, size = self._view_of(photo), photo.box
        at, not_at = _fractions(selection.at, size), _fractions(selection.not_at, size)
        box = None
        if selection.box or selection.find is not None:
            box = _as_fractions(selection.box or astuple(Box.around(chosen)), size)
        readings = view.segmenter.propose(view.embedding, at=at, not_at=not_at, box=box)
        seen = [chosen]
        for reading in sorted(readings, key=lambda reading: -reading.mask.sum()):
            mask = reading.tidied(at, not_at).at_size(size)
            if mask.any() and not mask.all() and not any(_alike(mask, other) for other in seen):
                seen.append(mask)
                yield mask

    def name_of(self, photo: Photo, box: Box) -> str | None:
        """What the detector calls the thing that fills `box`, if it is sure."""
        for found in self._detections_if_possible(self._view_of(photo)):
            other = Box(*_in_pixels(found.box, photo.box))
            shared, joint = math.prod((box & other).shape), math.prod((box | other).shape)
            if found.is_sure and shared > _SAME_OBJECT * joint:
                return found.name
        return None

    def objects(self, photo: Photo) -> Iterator[tuple[str, Mask]]:
        """Everything that the detector is sure of, with its name."""
        view, seen = self._view_of(photo), list[Proposal]()
        sure = [found for found in view.detections(self._models.detector) if found.is_sure]
        for found in sorted(sure, key=lambda found: -found.confidence):
            proposal = view.detected(found, (), ()).tidied(())
            if all(proposal.overlap(earlier) < _SAME_OBJECT for earlier in seen):
                seen.append(proposal)
                yield found.name, proposal.at_size(photo.box)

    def load(self) -> None:
        """Both models now, instead of when they are first needed."""
        _ = self._models.segmenter, self._models.detector.model

    def likeliest_subject(self, photo: Photo) -> tuple[int, int, int, int]:
        """The box of the most prominent object: large, central, and not cut by the frame."""

        def prominence(found: Detection) -> float:
            low, high = np.reshape(found.box, (2, 2))
            cut_sides = (low < 0.01).sum() + (high > 0.99).sum()
            centredness = 1 - np.abs(low + high - 1).max()
            return found.confidence * (high - low).prod() * centredness * 0.4**cut_sides

        detections = self._detections_if_possible(self._view_of(photo))
        box = max(detections, key=prominence).roomy_box if detections else (0.05, 0.05, 0.95, 0.95)
        return _in_pixels(box, photo.box)

    def _view_of(self, photo: Photo) -> View:
        if self._view is None or self._view.photo is not photo:
            self._view = View(photo, self._models.segmenter)
        return self._view

    def _class_of(self, word: str) -> str:
        return known_word(word, locate(self.detector_model, ["config.json"]))

    def _detections_if_possible(self, view: View) -> list[Detection]:
        try:
            return view.detections(self._models.detector)
        except BlobsmithError as error:
            note(f"without the detector, a click may pick a part of an object: {error}")
            return []

    def _only_match(self, view: View, name: str, at: Sequence[Point]) -> Detection:
        detections = [found for found in view.detections(self._models.detector) if found.is_sure]
        matches = [found for found in detections if found.name == name]
        if not matches:
            seen = ", ".join(sorted({found.name for found in detections})) or "nothing"
            raise BlobsmithError(f"found no {name} in the photo (found {seen}); click it instead")
        under_clicks = [found for found in matches if all(map(found.holds, at))]
        if len(under_clicks) == 1 or (at and under_clicks):
            return under_clicks[0]
        boxes = "; ".join("{},{},{},{}".format(*_in_pixels(m.box, view.photo.box)) for m in matches)
        problem = f"no {name} is under the click" if at else f"{name} has {len(matches)} matches"
        raise BlobsmithError(f"{problem}; add a click on one, or give its box: {boxes}")


def _fractions(points: Sequence[Point], photo: Box) -> list[Point]:
    return [((x + 0.5) / photo.width, (y + 0.5) / photo.height) for x, y in points]


def _as_fractions(box: Sequence[float], photo: Box) -> Corners:
    return tuple(np.divide(box, (photo.width, photo.height) * 2).clip(0, 1).tolist())


def _alike(first: Mask, second: Mask) -> bool:
    return bool(np.count_nonzero(first & second) > _SAME_MASK * np.count_nonzero(first | second))


def _in_pixels(box: Corners, photo: Box) -> tuple[int, int, int, int]:
    return astuple(Box.holding(np.multiply(box, (photo.width, photo.height) * 2).tolist()))
