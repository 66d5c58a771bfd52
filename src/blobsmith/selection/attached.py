"""What a person or an animal carries, wears or rides, by its kind and where it lies."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from blobsmith.arrays import distance_to
from blobsmith.geometry import Region, overlap, shared, size_of
from blobsmith.selection.proposal import Detection, box_overlap
from blobsmith.selection.view import View
from blobsmith.selection.words import ANIMALS

_LEAST_CONFIDENCE = 0.4  # The detector is seldom sure of a bag.
_ITS_BOX, _SAME_THING, _ITSELF = 0.5, 0.6, 0.8  # IoU.
_SELECTED = 0.7  # The share of an owner that must be selected.


@dataclass(frozen=True)
class Thing:
    name: str
    region: Region


@dataclass(frozen=True)
class _Pair:
    """Lengths are in units of the owner's size, so that the rules hold at any distance."""

    owner: Region
    thing: Region

    @cached_property
    def _distances(self) -> np.ndarray:
        """From each pixel of the thing's outline to the owner."""
        frame = (self.owner.box | self.thing.box).grown(1)
        thing = self.thing.over(frame)
        rim = thing & (distance_to(~thing) < 1.5)
        return (distance_to(self.owner.over(frame))[rim] - 2) / size_of(self.owner)

    @property
    def gap(self) -> float:
        return float(self._distances.min())

    @property
    def contact(self) -> float:
        """The share of the thing's outline that touches the owner."""
        return float((self._distances < 0.04).mean())

    @property
    def size(self) -> float:
        return max(self.thing.box.shape) / max(self.owner.box.shape)

    def level(self, y: float) -> float:
        """0 at the top of the owner's head, and 1 at their feet."""
        return (y - self.owner.box.y0) / self.owner.box.height

    @property
    def offset(self) -> float:
        """How far the owner is from the thing's middle, sideways: 0.5 at its end."""
        owner, thing = self.owner.box, self.thing.box
        return abs(owner.x0 + owner.x1 - thing.x0 - thing.x1) / 2 / thing.width


def _is_ridden(pair: _Pair) -> bool:
    """The rider's head is well above it, and their feet no nearer to us than its wheels."""
    top, bottom = pair.level(pair.thing.box.y0), pair.level(pair.thing.box.y1)
    return pair.contact > 0.08 and pair.offset < 0.4 and 0.15 < top < 0.75 and 0.93 < bottom < 1.7


def _is_mounted(pair: _Pair) -> bool:
    """Someone who stands beside a horse has their feet as low as its hooves."""
    top, bottom = pair.level(pair.thing.box.y0), pair.level(pair.thing.box.y1)
    return pair.contact > 0.05 and pair.offset < 0.3 and top > -0.7 and 1.2 < bottom < 3.5


def _is_its_rider(pair: _Pair) -> bool:
    return _is_mounted(_Pair(pair.thing, pair.owner))


def _is_underfoot(pair: _Pair) -> bool:
    is_at_feet = pair.level(pair.thing.box.y1) > 0.85 and pair.gap < 0.3  # It may be in mid-jump.
    return (is_at_feet or pair.gap < 0.04) and 0.08 < pair.size < 2.5


def _is_overhead(pair: _Pair) -> bool:
    """A café's parasol is far larger than whoever sits under it."""
    is_held_up = pair.offset < 0.5 and pair.level(pair.thing.box.y0) < 0.1 and pair.gap < 0.25
    is_furled = pair.thing.area < 0.15 * pair.owner.area and pair.contact > 0.2
    return (is_held_up and 0.3 < pair.size < 1.3) or is_furled


def _is_carried(pair: _Pair) -> bool:
    return pair.contact > 0.12 and pair.size < 0.8 and pair.thing.area < 0.6 * pair.owner.area


def _is_pulled(pair: _Pair) -> bool:
    """Someone who sits on a case, or stands before it, hides more of it than a hand does."""
    is_upright = pair.owner.box.height > 1.7 * pair.owner.box.width
    return (
        is_upright and pair.gap < 0.02 and pair.size < 0.7 and pair.level(pair.thing.box.y0) > 0.35
    )


def _is_wielded(pair: _Pair) -> bool:
    return pair.gap < 0.06 and pair.size < 0.9


def _is_held(pair: _Pair) -> bool:
    """Such things more often stand on a table in front, so the owner must all but enclose them."""
    return pair.contact > 0.85 and pair.size < 0.6


_Rule: TypeAlias = Callable[[_Pair], bool]
_OF_PEOPLE: dict[str, _Rule] = {
    name: rule
    for rule, names in {
        _is_ridden: "bicycle, motorcycle",
        _is_mounted: "horse, elephant",
        _is_underfoot: "skateboard, surfboard, snowboard, skis",
        _is_overhead: "umbrella",
        _is_carried: "backpack, handbag, tie, baseball glove, cell phone, remote, toothbrush",
        _is_pulled: "suitcase",
        _is_wielded: "tennis racket, baseball bat, frisbee",
        _is_held: "sports ball, bottle, cup, wine glass, fork, knife, spoon, banana, apple, orange,"
        " sandwich, hot dog, pizza, donut, book, scissors, teddy bear, hair drier, kite",
    }.items()
    for name in names.split(", ")
}
_OF_ANIMALS: dict[str, _Rule] = dict.fromkeys(
    ("frisbee", "sports ball", "tie", "backpack"), _is_carried
)
_RULES = dict.fromkeys(ANIMALS.split(", "), _OF_ANIMALS) | {
    "person": _OF_PEOPLE,
    "horse": _OF_ANIMALS | {"person": _is_its_rider},
    "elephant": _OF_ANIMALS | {"person": _is_its_rider},
}


def attached_to(
    view: View, selected: Sequence[Region], detections: Sequence[Detection]
) -> list[Thing]:
    """Of the people and animals among the `selected` things."""
    owners = [owner for region in selected if (owner := _as_owner(view, region, detections))]
    things: list[Thing] = []
    for owner in owners:
        for thing in _things_of(view, owner, selected, detections):
            is_new = all(overlap(thing.region, other.region) < _SAME_THING for other in things)
            if is_new and not _is_anothers(view, thing, owner, selected, detections):
                things.append(thing)
    return things


def _as_owner(view: View, region: Region, detections: Sequence[Detection]) -> Thing | None:
    corners = view.corners(region.box)
    sure = [found for found in detections if found.is_sure]
    found = max(sure, key=lambda one: box_overlap(one.box, corners), default=None)
    if found and found.name in _RULES and box_overlap(found.box, corners) > _ITS_BOX:
        return Thing(found.name, region)
    return None


def _things_of(
    view: View, owner: Thing, selected: Sequence[Region], detections: Sequence[Detection]
) -> Iterator[Thing]:
    rules, reach = _RULES[owner.name], owner.region.box.grown(round(0.3 * size_of(owner.region)))
    for found in sorted(detections, key=lambda one: -one.confidence):
        is_likely = found.name in rules and found.confidence > _LEAST_CONFIDENCE
        if is_likely and view.box(found.box) & reach:
            region = _outline(view, found, selected)
            is_the_owner = overlap(region, owner.region) > _SAME_THING
            if region.box and not is_the_owner and rules[found.name](_Pair(owner.region, region)):
                yield Thing(found.name, region)


def _outline(view: View, found: Detection, selected: Sequence[Region]) -> Region:
    return view.lone_outline_of(found) if len(selected) == 1 else view.outline_of(found)


def _is_anothers(
    view: View,
    thing: Thing,
    owner: Thing,
    selected: Sequence[Region],
    detections: Sequence[Detection],
) -> bool:
    """A bag is whoever's touches it most. A motorcycle stays as long as any rider does."""
    rule = _RULES[owner.name][thing.name]
    bar = _Pair(owner.region, thing.region).contact * (0.6 if rule is _is_ridden else 1)
    near = thing.region.box.grown(2)
    for found in detections:
        box = view.box(found.box)
        if (
            found.is_sure
            and found.name == owner.name
            and box & near
            and not box.is_like(owner.region.box, _ITSELF)
        ):
            other = _outline(view, found, selected)
            taken = sum(shared(other, region) for region in selected)
            if taken < _SELECTED * other.area and overlap(other, owner.region) < 0.3:
                pair = _Pair(other, thing.region)
                if rule(pair) and pair.contact > bar:
                    return True
    return False
