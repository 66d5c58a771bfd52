"""Everything that a click might mean."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from blobsmith.geometry import Point
from blobsmith.selection.proposal import Corners, Detection, Proposal, box_overlap, padded
from blobsmith.selection.view import ROOM, View

# The click itself, a box of the detector's, or the box around one of the click's own readings.
Prompt: TypeAlias = Literal["click", "detected", "framed"]

_MOST_BOXES, _SAME_BOX = 3, 0.8  # IoU.


@dataclass(frozen=True, eq=False)
class Candidate:
    proposal: Proposal
    prompt: Prompt
    rank: int  # Among SAM's four readings of that prompt.
    detection: Detection | None = None


def candidates_at(
    view: View, click: Point, detections: Sequence[Detection], earlier: Sequence[Corners] = ()
) -> list[Candidate]:
    """The click stays out of a box's prompt, where it would pull SAM towards a part.

    The boxes of `earlier` answers are tried as the click's own are.
    """
    readings = view.read(at=[click])
    found = [Candidate(reading, "click", rank) for rank, reading in enumerate(readings)]
    outlines = [*earlier, *(reading.extent for reading in readings if reading.mask.any())]
    for detection in _likely(click, readings, detections):
        boxed = view.read(box=padded(detection.box, ROOM))
        found += [Candidate(one, "detected", rank, detection) for rank, one in enumerate(boxed)]
    # A whole that SAM only suspects comes out ragged, and its own box makes it commit.
    for index, outline in enumerate(outlines):
        if all(box_overlap(outline, other) < _SAME_BOX for other in outlines[:index]):
            boxed = view.read(box=padded(outline, ROOM))
            found += [Candidate(one, "framed", rank) for rank, one in enumerate(boxed)]
    return [one for one in found if one.proposal.mask.any()]


def _likely(
    click: Point, readings: Sequence[Proposal], detections: Sequence[Detection]
) -> list[Detection]:
    """Around the click: the surest, and those most like one of its readings."""
    outlines = [reading.extent for reading in readings]

    def promise(found: Detection) -> float:
        return found.confidence * (0.2 + max(box_overlap(found.box, one) for one in outlines))

    kept: list[Detection] = []
    for found in sorted((one for one in detections if one.holds(click)), key=promise, reverse=True):
        if all(box_overlap(found.box, other.box) < _SAME_BOX for other in kept):
            kept.append(found)
    return kept[:_MOST_BOXES]
