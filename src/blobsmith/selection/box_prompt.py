"""From a box, the user's or a detector's, to the thing in it."""

from blobsmith.geometry import Box, Region
from blobsmith.selection.proposal import Corners, Detection, Proposal, box_overlap, padded
from blobsmith.selection.regions import within
from blobsmith.selection.view import View

_ROOM = 0.02  # Detected boxes tend to clip paws and feet, and SAM would follow suit.
_LEAST_SCORE, _LEAST_FIT = 0.7, 0.2  # The second is an IoU of boxes.


def outline_of(view: View, found: Detection) -> Region:
    box = view.box(padded(found.box, _ROOM))
    if view.is_coarse_for(box):
        return thing_in(view, box)[0]
    return view.region(best_in(view, padded(found.box, _ROOM)))


def thing_in(view: View, box: Box) -> tuple[Region, bool]:
    """It never leaves the box. Also whether it stands out, as bare ground does not."""
    close = view.closer(box) if view.is_small(box) else view
    reading = best_in(close, corners := close.corners(box))
    return within(close.region(reading), box), _is_distinct(reading, corners)


def best_in(view: View, box: Corners) -> Proposal:
    readings = view.read(box=box)
    best = max(readings, key=lambda reading: reading.score + box_overlap(reading.extent, box))
    return best.plugged(max(readings, key=lambda reading: reading.mask.sum()))


def _is_distinct(reading: Proposal, box: Corners) -> bool:
    """On bare ground SAM still outlines something, but rates it low."""
    fills_the_box = reading.mask.any() and box_overlap(reading.extent, box) > _LEAST_FIT
    return bool(fills_the_box and reading.score > _LEAST_SCORE)
