"""One photo as the selection models see it, and how their answers become one mask."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from blobsmith.geometry import Point
from blobsmith.photo import Photo
from blobsmith.selection.proposal import Corners, Detection, Proposal

if TYPE_CHECKING:
    from blobsmith.selection.detector import Detector
    from blobsmith.selection.segmenter import Segmenter

_LONGEST_SIDE = 2048  # More than either model takes in.
_BOXES_TRIED = 4
_LEAST_AGREEMENT = 0.3  # IoU with any of SAM's readings of the clicks alone.
_CLOSE_AGREEMENT = 0.6  # IoU with the best of them.
_CLEAN, _FAR_BETTER = 0.9, 1.0  # What an unsure box needs: a score, and a lead in wholeness.


class View:
    """All places are fractions of the photo's width and height."""

    def __init__(self, photo: Photo, segmenter: "Segmenter") -> None:
        self.photo, self.segmenter = photo, segmenter
        self.picture = photo.srgb(_LONGEST_SIDE)
        self.embedding = segmenter.embed(self.picture)
        self._detections: list[Detection] | None = None

    def detections(self, detector: "Detector") -> list[Detection]:
        if self._detections is None:
            self._detections = detector.detect(self.picture)
        return self._detections

    def in_box(
        self, box: Corners, at: Sequence[Point] = (), not_at: Sequence[Point] = ()
    ) -> Proposal:
        readings = self.segmenter.propose(self.embedding, box=box, at=at, not_at=not_at)
        return _best(readings, at, not_at)

    def detected(self, found: Detection, at: Sequence[Point], not_at: Sequence[Point]) -> Proposal:
        """Clicks that only pointed at the object stay out: they would pull SAM towards a part."""
        return self.in_box(found.roomy_box, at if not_at else (), not_at)

    def clicked(
        self, at: Sequence[Point], not_at: Sequence[Point], detections: Sequence[Detection]
    ) -> Proposal:
        """The whole object under the clicks. Clicks on separate objects select them all."""
        chosen = self._one_object(at, not_at, detections)
        for point in at if len(at) > 1 else ():
            if not chosen.holds(point):
                chosen |= self._one_object([point], not_at, detections)
        return chosen

    def _one_object(
        self, at: Sequence[Point], not_at: Sequence[Point], detections: Sequence[Detection]
    ) -> Proposal:
        """A click is ambiguous and a box is not, so the detector's boxes around it come first."""
        readings = self.segmenter.propose(self.embedding, at=at, not_at=not_at)
        best = _best(readings, at, not_at)
        # Further clicks have settled what is meant, so a box must agree with that.
        is_settled = len(at) + len(not_at) > 1
        around = [found for found in detections if all(map(found.holds, at))]

        for found in [found for found in around if found.is_sure][:_BOXES_TRIED]:
            boxed = self.detected(found, at, not_at)
            if is_settled:
                agrees = boxed.overlap(best) >= _CLOSE_AGREEMENT
            else:
                agrees = max(map(boxed.overlap, readings)) >= _LEAST_AGREEMENT
            if agrees and not boxed.mistakes(at, not_at):
                return boxed

        guesses = [found for found in around if not found.is_sure]
        if guesses and not is_settled:
            boxed = self.detected(max(guesses, key=lambda found: found.confidence), at, not_at)
            lead = boxed.wholeness - best.wholeness
            if boxed.score > _CLEAN and lead > _FAR_BETTER and not boxed.mistakes(at, not_at):
                return boxed
        return best


def _best(readings: list[Proposal], at: Sequence[Point], not_at: Sequence[Point]) -> Proposal:
    def merit(reading: Proposal) -> tuple[int, float]:
        return -reading.mistakes(at, not_at), reading.wholeness

    best = max(readings, key=merit)
    plugged = best.plugged(max(readings, key=lambda reading: reading.mask.sum()))
    return best if plugged.mistakes(at, not_at) > best.mistakes(at, not_at) else plugged
