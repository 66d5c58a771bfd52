"""What a picture is of: the most prominent thing near its middle, or that the detector knows."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from blobsmith.geometry import NOTHING, Region, heart_of
from blobsmith.selection.looks import Look
from blobsmith.selection.one_click import Detect
from blobsmith.selection.proposal import Detection, Proposal, area_of, box_overlap
from blobsmith.selection.view import Framing, View

_CLICKS = (0.5, 0.5), (0.5, 0.35), (0.5, 0.65), (0.38, 0.5), (0.62, 0.5)
_MOST_DETECTED = 3
_SMALL_PICTURE = 640  # Pixels to a side. SAM sees all that it has in a glance.
_GLANCE = Framing((0, 0), 576, 1)
_CUT, _DETECTED = 10, 4  # As logarithms: the cost of covering a side, and the worth of a box.
_SIDES = 1, 1, 1, 0.2  # Top, left, right and bottom, which cuts many a portrait.


def most_prominent(view: View, detect: Detect) -> Region:
    if max(view.frame.shape) <= _SMALL_PICTURE:
        view = view.closer(view.frame, _GLANCE)
    detections, (height, width) = detect(view, skims=True), view.frame.shape
    sure = sorted((one for one in detections if one.is_sure), key=lambda one: -area_of(one.box))
    things = (view.region(view.best_in(one.box)) for one in sure[:_MOST_DETECTED])
    clicks = [(int(x * width), int(y * height)) for x, y in _CLICKS]
    clicks += [heart_of(thing) for thing in things if thing.box]
    looks = (Look.at(view, click, detections) for click in clicks)
    weighed = [_weighed(look) for look in looks if look and look.under]
    best = max(weighed, key=lambda look: sum(one.chance for one in look.choices), default=None)
    return best.thing if best else NOTHING


def _weighed(look: Look) -> Look:
    choices = [
        replace(one, chance=one.chance * _prominence(one.proposal, look.detections))
        for one in look.under
    ]
    return replace(look, choices=sorted(choices, key=lambda one: -one.chance))


def _prominence(thing: Proposal, detections: Sequence[Detection]) -> float:
    """Large, central, clean, known to the detector, and cut by one side of the frame at most."""
    mask, (low, high) = thing.mask, np.reshape(thing.extent, (2, 2))
    cuts = np.multiply(_SIDES, [one.mean() for one in (mask[0], mask[:, 0], mask[:, -1], mask[-1])])
    fits = (box_overlap(one.box, thing.extent) ** 2 * one.confidence for one in detections)
    odds = math.exp(_DETECTED * max(fits, default=0) - _CUT * (cuts.sum() - cuts.max() / 2))
    centredness = 1.001 - np.abs(low + high - 1).max()
    return (
        float(odds * centredness * mask.mean() ** 0.8 * (thing.score * thing.firmness) ** 2) + 1e-12
    )
