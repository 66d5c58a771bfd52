"""From one click to the thing under it, be that a whole object, a speck or a wire."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple
from itertools import chain
from typing import Protocol

from blobsmith.arrays import border, distance_to, resize_plane
from blobsmith.edits.selection import spelt
from blobsmith.geometry import NOTHING, Box, Point, Region, overlap, shared
from blobsmith.notes import note
from blobsmith.selection.frames import is_small
from blobsmith.selection.looks import Look
from blobsmith.selection.proposal import Detection, area_of
from blobsmith.selection.specks import find_speck, is_unmistakable
from blobsmith.selection.view import FOR_A_BOX, FOR_A_CLICK, Framing, View
from blobsmith.selection.wires import find_wire
from blobsmith.selection.words import SURFACES

_SPECK, _SLACK = 1 / 40, 1 / 800  # Of the photo's side: the largest, and how far a click may miss.
_FAR_SMALLER = 6  # Times the area.
_RIVAL = 0.05  # The chance of a far smaller thing that is worth a note.
_WIRY, _SLENDER = 3, 12  # Cells from its middle to its edge, and its length over that.
_ITS_OWN = 0.75  # A line that lies so far within a thing is a seam or a stripe of it.
_CLEAN = 0.8  # SAM's score and firmness, multiplied.
_PLAINLY_SMALLER = 3  # Times the area of a box.
_LARGE, _HUGE = 0.1, 0.3  # Of the photo's side. The detector places smaller things roughly.


class Detect(Protocol):
    def __call__(self, view: View, *, skims: bool = False) -> Sequence[Detection]: ...


def thing_at(view: View, click: Point, detect: Detect, *, is_hurried: bool = False) -> Region:
    """In a hurry, only what is too small to be seen otherwise gets a second look."""
    looks = filter(None, _looks_at(view, click, detect, is_hurried))
    if not (first := next(looks, None)):
        return NOTHING
    if wire := _wire_at(view, first):
        return wire
    side = max(next(view.views_of(click)).frame.shape)
    speck = find_speck(view.photo, click, max(round(_SPECK * side), 12), max(_SLACK * side, 1))
    if speck and first.is_vague:
        return speck

    look = next((one for one in chain([first], looks) if not one.is_cut), first)
    look = look if is_hurried else _in_tiles(look, detect)
    if look.is_vague and (small := _seen_closer(look.view, click)):
        return small
    if speck and _is_meant(speck, look):
        return speck
    _note_rival(look)
    if is_hurried:
        is_coarse = view.is_coarse_for(look.thing.box)
        return (_outlined_closely(look, FOR_A_BOX) if is_coarse else look).thing
    is_settled = look.is_known and look.is_firm and _spans(look.thing.box, view, _LARGE)
    if is_settled or not look.thing.box or _spans(look.thing.box, view, _HUGE):
        return _outlined_closely(look, FOR_A_CLICK).thing
    return _judged_closely(look, detect).thing


def _spans(thing: Box, view: View, share: float) -> bool:
    return max(thing.shape) > share * max(view.frame.shape)


def _outlined_closely(look: Look, framing: Framing) -> Look:
    close = look.view.closer_if_sharper(look.thing.box, framing)
    return (close and look.closer(close, close.adopted(look.view, look.detections))) or look


def _judged_closely(look: Look, detect: Detect) -> Look:
    """SAM gains little from enlarging a small thing, but the detector then boxes it far better."""
    close = look.view.closer(look.thing.box, FOR_A_CLICK)
    return look.closer(close, [*detect(close), *close.adopted(look.view, look.detections)]) or look


def _looks_at(view: View, click: Point, detect: Detect, is_hurried: bool) -> Iterator[Look | None]:
    """If the detector knows the thing and a crop bears that out, SAM need not see the rest."""
    views = view.views_of(click)
    first = next(views)
    if not is_hurried:
        yield _at_known(first, click, detect(first, skims=True), is_skimmed=True)
        yield _at_known(first, click, detect(first), is_skimmed=False)
    for one in chain([first], views):
        yield Look.at(one, click, detect(one))


def _at_known(
    view: View, click: Point, detections: Sequence[Detection], *, is_skimmed: bool
) -> Look | None:
    """At the smallest sure thing under the click: a large one if skimmed, and else a small one."""
    [place] = view.places([click])
    sure = [one for one in detections if one.is_sure and one.holds(place)]
    if not sure:
        return None
    found, *around = sorted(sure, key=lambda one: area_of(one.box))
    is_large = _spans(view.box(found.box), view, _LARGE)
    is_rivalled = any(area_of(one.box) < _PLAINLY_SMALLER * area_of(found.box) for one in around)
    if is_large != is_skimmed or is_rivalled or not (is_large or around):
        return None
    if found.name in SURFACES:  # The click may well be on something that lies on it.
        return None
    close = view.instead(found)
    look = Look.at(close, click, close.adopted(view, detections))
    is_clear = look and look.is_known and not look.is_cut and (look.is_firm or not is_large)
    return look if is_clear else None


def _in_tiles(look: Look, detect: Detect) -> Look:
    """In a large photo the detector overlooks small things, and SAM takes what they lie on."""
    while not look.is_known and (tile := look.view.tile_at(look.click)):
        is_large = max(look.thing.box.shape) > max(tile.frame.shape)
        if is_large and look.is_firm:
            break
        closer = look.closer(tile, detect(tile))
        if not closer or (is_large and not (look.is_vague or closer.is_known)):
            break
        look = closer
    return look


def _wire_at(view: View, look: Look) -> Region | None:
    """SAM sees a wire in shreds, as the roof behind it, or not at all."""
    if look.is_known:
        return None
    depth, box = distance_to(~look.best.mask).max(), Box.around(look.best.mask)
    is_expected = look.is_vague or depth <= min(_WIRY, max(box.shape) / _SLENDER)
    [place], (height, width) = view.places([look.click]), view.picture.shape[:2]
    point = place[0] * width - 0.5, place[1] * height - 0.5
    mask = find_wire(view.picture, point, slack=2 if is_expected else 1, is_expected=is_expected)
    if mask is None:
        return None
    wire = Region.of(resize_plane(mask, view.frame.width, view.frame.height) >= 0.5)
    is_its_stripe = not is_expected and shared(wire, look.thing) > _ITS_OWN * wire.area
    return None if is_its_stripe else wire


def _is_meant(speck: Region, look: Look) -> bool:
    """Rather than the thing that SAM sees there."""
    if not is_unmistakable(look.view.photo, speck):
        return False
    if overlap(speck, look.thing) > 1 / _FAR_SMALLER and not look.is_known:
        return True
    if look.is_known and is_small(look.thing.box, look.view.photo.box):
        return False
    note(
        f"the click {spelt(look.click)} is on a speck of {speck.box.width}×{speck.box.height}"
        " pixels",
        "selection",
        remedy="for the thing that it lies on, click beside it",
        place=look.click,
    )
    return True


def _seen_closer(view: View, click: Point) -> Region | None:
    """Nobody clicks the ground to select it, so anything small and clean there is meant."""
    close = view.closer(Box.spanning([click]).grown(round(0.7 * _SPECK * max(view.frame.shape))))
    [place] = close.places([click])
    clean = [
        reading
        for reading in close.read(at=[place])
        if reading.holds(place)
        and reading.score * reading.firmness > _CLEAN
        and not border(reading.mask).any()
    ]
    return close.region(max(clean, key=lambda one: one.wholeness), [place]) if clean else None


def _note_rival(look: Look) -> None:
    rivals = [one for one in look.choices if one.proposal.area < look.best.area / _FAR_SMALLER]
    if sum(one.chance for one in rivals) > _RIVAL * sum(one.chance for one in look.choices):
        box = look.view.box(rivals[0].proposal.extent)
        note(
            f"the click {spelt(look.click)} may mean something much smaller than was selected",
            "selection",
            remedy=f"for that, give {{box={spelt(astuple(box))}}}",
            place=look.click,
        )
