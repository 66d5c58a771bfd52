"""Running the detector over a photo: whole, in tiles, and again on each thing that it doubts."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from blobsmith.geometry import Box
from blobsmith.photo import Photo
from blobsmith.selection.frames import (
    TILE_SIDE,
    crop,
    is_cut,
    is_small,
    size_for,
    stretches_of,
    tile_at,
)
from blobsmith.selection.proposal import Detection, area_of, box_in, box_overlap

if TYPE_CHECKING:
    from blobsmith.selection.detector import Detector

_CERTAIN, _WORTH_CHECKING, _WORTH_A_TILE, _WORTH_LISTING = 0.95, 0.25, 0.1, 0.6  # Confidences.
_SAME_BOX, _RIVAL_BOX, _ITS_BOX = 0.85, 0.55, 0.4  # IoU.
_MOST_TILES, _MOST_WEAK = 6, 24
_CHECK_SIDE, _CONTEXT, _LEAST_CONTEXT = 320, 3, 96  # Pixels, times the thing's side, and pixels.


@dataclass(frozen=True)
class Matches:
    taken: Sequence[Detection]
    doubtful: Sequence[Detection] = ()


def in_stretches(photo: Photo, detector: "Detector", whole: Sequence[Detection]) -> list[Detection]:
    """What a look at the `whole` photo found, unless it is a panorama, which that shrinks too far.

    Only things too long for a panorama's stretches are then taken from it.
    """
    if not (stretches := stretches_of(photo.box)):
        return list(whole)
    overlap = max(stretches[0].shape) / 2
    found = [one for one in whole if max(box_in(photo.box, one.box).shape) > overlap]
    for stretch in stretches:
        found = _joined(found, _uncut(photo, stretch, detector))
    return sorted(found, key=lambda one: area_of(one.box))


def seen_in(
    photo: Photo, frame: Box, detector: "Detector", side: float = TILE_SIDE
) -> list[Detection]:
    """In fractions of the frame."""
    size = size_for(frame, side)
    return detector.glance(crop(photo, frame).srgb(2 * max(size)), *size)


def every_match(
    photo: Photo, detector: "Detector", detections: Sequence[Detection], names: Collection[str]
) -> Matches:
    """Tiles are searched where small things were glimpsed, and all that is uncertain is checked."""

    def named(found: Iterable[Detection]) -> list[Detection]:
        return _surest_first(one for one in found if one.name in names)

    found, closer = named(detections), list[Detection]()
    for tile in _tiles_for(found, photo.box):
        closer = _joined(closer, named(_uncut(photo, tile, detector)))
    found = named(_joined(found, (_backed_up(one, found) for one in closer)))

    taken, doubtful = list[Detection](), list[Detection]()
    for first in _worth_checking(found):
        second = first if first.confidence > _CERTAIN else _checked(photo, detector, first, names)
        # The second look is the closer, so it counts double.
        verdict = replace(second, confidence=(first.confidence + 2 * second.confidence) / 3)
        if verdict.is_sure:
            taken.append(verdict)
        elif max(first.confidence, second.confidence) > _WORTH_LISTING:
            doubtful.append(first)
    return Matches(taken, doubtful)


def _tiles_for(found: Sequence[Detection], photo: Box) -> list[Box]:
    tiles: list[Box] = []
    for one in found:
        box = box_in(photo, one.box)
        is_new = not any(box & tile and not is_cut(box, tile, photo) for tile in tiles)
        if is_new and one.confidence > _WORTH_A_TILE and is_small(box, photo):
            frame = next((part for part in stretches_of(photo) if box.middle in part), photo)
            tiles += filter(None, [tile_at(box.middle, frame)])
    return tiles[:_MOST_TILES]


def _backed_up(one: Detection, earlier: Sequence[Detection]) -> Detection:
    """What is sure at two scales is far surer."""
    if one.is_sure:
        for other in earlier:
            if other.is_sure and _is_among(one, [other], _RIVAL_BOX):
                return replace(one, confidence=1 - (1 - one.confidence) * (1 - other.confidence))
    return one


def _worth_checking(found: Sequence[Detection]) -> list[Detection]:
    """A weak box that lies much as a surer one does is the same thing again."""
    kept: list[Detection] = []
    for one in found:
        bar = _SAME_BOX if one.is_sure else _RIVAL_BOX
        if one.confidence > _WORTH_CHECKING and not _is_among(one, kept, bar):
            kept.append(one)
    return kept[: sum(one.is_sure for one in kept) + _MOST_WEAK]


def _checked(
    photo: Photo, detector: "Detector", found: Detection, names: Collection[str]
) -> Detection:
    """What the detector makes of it in a crop of its own."""
    box = box_in(photo.box, found.box)
    side = max(_CONTEXT * max(box.shape), _LEAST_CONTEXT, min(photo.box.shape) // 7)
    x, y = (
        max(min(middle - side // 2, length - side), 0)
        for middle, length in zip(box.middle, photo.box.shape[::-1], strict=True)
    )
    frame = Box(x, y, x + side, y + side) & photo.box
    seen = (one.moved(frame, photo.box) for one in seen_in(photo, frame, detector, _CHECK_SIDE))
    again = [one for one in seen if one.name in names and _is_among(one, [found], _ITS_BOX)]
    best = max(again, key=lambda one: one.confidence, default=replace(found, confidence=0))
    return replace(best, box=found.box) if found.is_sure else best


def _uncut(photo: Photo, frame: Box, detector: "Detector") -> Iterator[Detection]:
    for one in seen_in(photo, frame, detector):
        if not is_cut(box_in(frame, one.box), frame, photo.box):
            yield one.moved(frame, photo.box)


def _joined(known: Sequence[Detection], new: Iterable[Detection]) -> list[Detection]:
    """Of two looks at one thing, the surer is kept."""

    def is_outdone(one: Detection, others: Sequence[Detection]) -> bool:
        rivals = [
            two for two in others if two.name == one.name and two.confidence >= one.confidence
        ]
        return _is_among(one, rivals, _RIVAL_BOX)

    added = [one for one in new if not is_outdone(one, known)]
    return [one for one in known if not is_outdone(one, added)] + added


def _is_among(one: Detection, others: Iterable[Detection], least: float) -> bool:
    return any(box_overlap(one.box, other.box) > least for other in others)


def _surest_first(found: Iterable[Detection]) -> list[Detection]:
    return sorted(found, key=lambda one: -one.confidence)
