"""From a word's detections to the matches that the user means."""

from collections.abc import Mapping, Sequence
from itertools import chain, product, starmap

from blobsmith.edits.selection import NotThereError, Numbers, Selection, spelt, those_there
from blobsmith.errors import BlobsmithError
from blobsmith.geometry import Box, Point, Region, heart_of, holds, overlap, shared
from blobsmith.selection.proposal import Detection, area_of, box_overlap, shared_area
from blobsmith.selection.shapes import left_out
from blobsmith.selection.view import View

_SAME_BOX, _SAME_MASK = 0.85, 0.7  # IoU.
_PART, _IN_THE_BOX = 0.85, 0.5  # Shares of a match.


class SeveralMatchesError(BlobsmithError):
    """A word fits several things, and nothing says which. Its argument says how to choose."""

    @property
    def choice(self) -> str:
        return self.args[0]

    def __str__(self) -> str:
        return f"{self.choice}; select --preview PICTURE shows them by number"


def chosen_matches(
    view: View, named: Mapping[str, Sequence[Detection]], selection: Selection
) -> tuple[list[Region], tuple[Point, ...]]:
    """From left to right, which is how they are numbered. Also the clicks that aren't spent.

    Each word chooses its own, in each box that holds some.
    """
    groups = _in_boxes(view, named, selection) if selection.boxes else list(named.items())
    if len(groups) == 1:
        return _chosen(view, *groups[0], selection)

    def among(group: tuple[str, Sequence[Detection]]) -> list[Region]:
        own = selection.model_copy(update={"at": _clicks_on(view, group[1], selection.at)})
        return _chosen(view, *group, own)[0]

    matches = list[Region]()
    for match in chain(*those_there(among, groups, selection)):
        if all(overlap(match, other) <= _SAME_MASK for other in matches):
            matches.append(match)
    return sorted(matches, key=_leftmost), selection.at


def _in_boxes(
    view: View, named: Mapping[str, Sequence[Detection]], selection: Selection
) -> list[tuple[str, Sequence[Detection]]]:
    """Every word must be in some box, and every box must hold some word's match."""

    def inside(word: str, box: Numbers) -> Sequence[Detection]:
        corners = view.corners(Box.holding(box))
        return [
            one
            for one in named[word]
            if shared_area(one.box, corners) > _IN_THE_BOX * area_of(one.box)
        ]

    def require(wanted: tuple[Sequence[str], Sequence[Numbers]]) -> None:
        words, boxes = wanted
        if not any(starmap(inside, product(words, boxes))):
            where = " or ".join(map(spelt, boxes))
            raise NotThereError(f"found no {' or '.join(words)} in the box {where}")

    words, boxes = list(named), selection.boxes
    require((words, boxes))
    those_there(require, [([word], boxes) for word in words], selection)
    those_there(require, [(words, [box]) for box in boxes], selection)
    return [(word, found) for word, box in product(words, boxes) if (found := inside(word, box))]


def _clicks_on(view: View, found: Sequence[Detection], at: Sequence[Point]) -> tuple[Point, ...]:
    return tuple(
        click
        for click, place in zip(at, view.places(at), strict=True)
        if any(one.holds(place) and holds(view.outline_of(one), click) for one in found)
    )


def _chosen(
    view: View, word: str, found: Sequence[Detection], selection: Selection
) -> tuple[list[Region], tuple[Point, ...]]:
    if selection.at and not selection.all:
        return _clicked(view, word, found, selection)

    barred = left_out(selection, view.photo.box)
    matches = [one for one in _distinct(view, found) if shared(one, barred) < one.area]
    if selection.all or len(matches) > 1:
        matches = [one for one in matches if not any(holds(one, at) for at in selection.not_at)]
    if not matches:
        raise NotThereError(f"no {word} is left to select")
    if len(matches) > 1 and not selection.all:
        raise SeveralMatchesError(
            f"{word} has {len(matches)} matches: {numbered(matches)}; choose one with --at X,Y,"
            " or take every one with --all"
        )
    return matches, selection.at


def numbered(matches: Sequence[Region]) -> str:
    """Each with a point that chooses it."""
    places = (spelt(heart_of(match)) for match in matches)
    return " ".join(f"({number}) {place}" for number, place in enumerate(places, 1))


def _clicked(
    view: View, word: str, found: Sequence[Detection], selection: Selection
) -> tuple[list[Region], tuple[Point, ...]]:
    """The first click need only be in a match's box. Later ones on no match are corrections."""
    chosen, missed = list[Region](), list[Point]()
    for click, place in zip(selection.at, view.places(selection.at), strict=True):
        if not any(holds(match, click) for match in chosen):
            around = _distinct(view, [one for one in found if one.holds(place)])
            under = [match for match in around if holds(match, click)] or (() if chosen else around)
            chosen += sorted(under, key=lambda match: match.area)[:1]
            missed += [click] * (bool(chosen) and not under)
    if not chosen:
        places = numbered(_distinct(view, found))
        raise NotThereError(f"no {word} is under the click; the matches are at {places}")
    return sorted(chosen, key=_leftmost), tuple(missed)


def _distinct(view: View, found: Sequence[Detection]) -> list[Region]:
    """The detector sometimes finds one thing twice, or a part of it besides."""
    boxes: list[Detection] = []
    matches: dict[Detection, Region] = {}
    for one in sorted(found, key=lambda one: -one.confidence):
        if all(box_overlap(one.box, other.box) < _SAME_BOX for other in boxes):
            boxes.append(one)
            match = view.outline_of(one)
            if not match.box or any(_is_in(match, other) for other in matches.values()):
                continue
            # A whole takes the place of its part, but a crowd not that of its members.
            parts = [other for other, region in matches.items() if _is_in(region, match)]
            if len(parts) < 2:
                matches = {other: matches[other] for other in matches if other not in parts}
                matches[one] = match
    return sorted(map(view.close_outline_of, matches), key=_leftmost)


def _leftmost(match: Region) -> tuple[int, int]:
    return match.box.x0 + match.box.x1, match.box.y0


def _is_in(match: Region, other: Region) -> bool:
    return overlap(match, other) > _SAME_MASK or shared(match, other) > _PART * match.area
