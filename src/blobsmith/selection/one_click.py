"""From one click to the thing under it, be that a whole object, a speck or a wire."""

from collections.abc import Sequence
from dataclasses import astuple

import numpy as np

from blobsmith.arrays import border, distance_to, resize_plane
from blobsmith.edits.selection import spelt
from blobsmith.geometry import NOTHING, Box, Point, Region, holds, overlap
from blobsmith.notes import note
from blobsmith.selection.candidates import Candidate, candidates_at
from blobsmith.selection.proposal import Detection, Proposal, box_overlap
from blobsmith.selection.ranker import ranked
from blobsmith.selection.specks import find_speck, is_unmistakable
from blobsmith.selection.view import View
from blobsmith.selection.wires import find_wire

_SPECK, _SLACK = 1 / 40, 1 / 800  # Of the photo's side: the largest, and how far a click may miss.
_FAR_SMALLER = 6  # Times the area.
_LARGER = 1.1  # Times the area. With less, it is the same mask with the same holes.
_RIVAL = 0.05  # The chance of a far smaller thing that is worth a note.
_ITS_BOX = 0.7  # IoU.
_BACKDROP = 0.15  # Of the photo's border.
_WIRY = 3  # Cells from its middle to its edge.
_CLEAN = 0.8  # SAM's score and firmness, multiplied.


def thing_at(view: View, click: Point, detections: Sequence[Detection]) -> Region:
    [place] = view.places([click])
    if not (candidates := candidates_at(view, place, detections)):
        return NOTHING
    choices = ranked(candidates, place, detections)
    best = _likeliest(choices, place)
    thing = view.region(best, [place])
    is_known = any(
        one.is_sure and box_overlap(one.box, best.extent) > _ITS_BOX for one in detections
    )
    is_backdrop = not is_known and border(best.mask).mean() > _BACKDROP

    # SAM sees a wire in shreds, together with its neighbours, or not at all.
    is_vague = is_backdrop or not (choices[0][1].proposal.holds(place) and holds(thing, click))
    is_wiry = not is_known and distance_to(~best.mask).max() <= _WIRY
    if (is_vague or is_wiry) and (wire := _wire_at(view, click)):
        return wire
    speck = _speck_at(view, click)
    if is_vague and (small := speck or _seen_closer(view, click)):
        return small
    if speck and is_unmistakable(view.photo, speck):
        if overlap(speck, thing) > 1 / _FAR_SMALLER and not is_known:
            return speck
        if not view.is_small(thing.box) or not is_known:
            note(
                f"the click {spelt(click)} is on a speck of {speck.box.width}×{speck.box.height}"
                " pixels",
                "selection",
                remedy="for the thing that it lies on, click beside it",
                place=click,
            )
            return speck
    if thing.box and view.is_coarse_for(thing.box):
        sharper, _ = view.thing_in(thing.box.grown(view.cell) & view.frame)
        thing = sharper if holds(sharper, click) else thing
    _note_rival(view, click, best, choices)
    return thing


def _likeliest(choices: Sequence[tuple[float, Candidate]], place: Point) -> Proposal:
    """Of those under the click, if any is. A hole that the next larger one covers is plugged."""
    under = [(chance, one.proposal) for chance, one in choices if one.proposal.holds(place)]
    if not under:
        return choices[0][1].proposal
    # Several masks of one thing share its chance, so each is judged by the IoU to expect of it.
    _, best = max(under, key=lambda own: sum(p * own[1].overlap(other) for p, other in under))
    larger = [one for _, one in under if one.mask.sum() > _LARGER * best.mask.sum()]
    alike = [one for one in larger if box_overlap(one.extent, best.extent) > _ITS_BOX]
    return best.plugged(alike[0]) if alike else best


def _speck_at(view: View, click: Point) -> Region | None:
    side = max(view.frame.shape)
    return find_speck(view.photo, click, max(round(_SPECK * side), 12), max(_SLACK * side, 1))


def _wire_at(view: View, click: Point) -> Region | None:
    [place], (height, width) = view.places([click]), view.picture.shape[:2]
    point = place[0] * width - 0.5, place[1] * height - 0.5
    if (mask := find_wire(view.picture, point, slack=2)) is None:
        return None
    return Region.of(resize_plane(mask, view.frame.width, view.frame.height) >= 0.5)


def _seen_closer(view: View, click: Point) -> Region | None:
    """Nobody clicks the ground to select it, so anything small and clean there is meant."""
    reach = round(_SPECK * max(view.frame.shape) / 2)
    close = view.closer(Box.spanning([click]).grown(reach))
    [place] = close.places([click])
    clean = [
        reading
        for reading in close.read(at=[place])
        if reading.holds(place)
        and reading.score * reading.firmness > _CLEAN
        and not border(reading.mask).any()
    ]
    return close.region(max(clean, key=lambda one: one.wholeness), [place]) if clean else None


def _note_rival(
    view: View, click: Point, taken: Proposal, choices: Sequence[tuple[float, Candidate]]
) -> None:
    largest = np.count_nonzero(taken.mask) / _FAR_SMALLER
    rivals = [pair for pair in choices if np.count_nonzero(pair[1].proposal.mask) < largest]
    if sum(chance for chance, _ in rivals) > _RIVAL:
        box = view.box(rivals[0][1].proposal.extent)
        note(
            f"the click {spelt(click)} may mean something much smaller than was selected",
            "selection",
            remedy=f"for that, give {{box={spelt(astuple(box))}}}",
            place=click,
        )
