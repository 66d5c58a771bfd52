"""From words to their things. Only what is surely so named is taken, and doubts are listed."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from blobsmith.edits.selection import NotThereError, Selection, spelt, those_there
from blobsmith.geometry import Box, Point, Region, heart_of, holds, shared, union
from blobsmith.notes import note
from blobsmith.selection.doubts import doubt_narrow_word
from blobsmith.selection.models import SelectionModels
from blobsmith.selection.proposal import Detection
from blobsmith.selection.search import Matches, every_match
from blobsmith.selection.shapes import left_out
from blobsmith.selection.view import View
from blobsmith.selection.word_matches import SeveralMatchesError, chosen_matches
from blobsmith.selection.words import Word

_MOST_LISTED = 8
_RIVAL = 0.3  # The confidence of a match that a closer look may be sure of.
_SETTLED = 0.5  # The share of a doubtful match that is selected, or left out, already.


def things_named(
    view: View, models: SelectionModels, selection: Selection
) -> tuple[list[Region], tuple[Point, ...]]:
    """From left to right. Also the clicks that aren't spent on choosing among them."""
    words = [models.word(text) for text in selection.words]
    things, clicks = _at_first_sight(view, models, words, selection) or _searched_for(
        view, models, words, selection
    )
    for word in words:
        doubt_narrow_word(word)
    return things, clicks


def _at_first_sight(
    view: View, models: SelectionModels, words: Sequence[Word], selection: Selection
) -> tuple[list[Region], tuple[Point, ...]] | None:
    """One thing that the detector is sure of needs no search."""
    if selection.all or not all(word.classes for word in words):
        return None
    if thing := _the_only_one(view, models, words, selection):
        return [thing], ()
    sure = [found for found in view.detections(models.detector) if found.is_sure]
    named = {word.text: [one for one in sure if one.name in word.classes] for word in words}
    if all(named.values()):
        with suppress(NotThereError, SeveralMatchesError):
            return chosen_matches(view, named, selection)
    return None


def _the_only_one(
    view: View, models: SelectionModels, words: Sequence[Word], selection: Selection
) -> Region | None:
    """If a skim leaves no doubt, and nothing else in the selection has a say."""
    if len(words) > 1 or selection.at or selection.given("box", "not_mask") or selection.not_rect:
        return None
    skimmed = view.detections(models.detector, skims=True)
    named = [one for one in skimmed if one.name in words[0].classes and one.confidence > _RIVAL]
    if len(named) != 1 or not named[0].is_sure or view.is_small(view.box(named[0].box)):
        return None
    thing = view.lone_outline_of(named[0])
    return thing if thing.box else None


def _searched_for(
    view: View, models: SelectionModels, words: Sequence[Word], selection: Selection
) -> tuple[list[Region], tuple[Point, ...]]:
    found = dict(
        those_there(
            lambda word: (word.text, _matches(view, models, word, selection)), words, selection
        )
    )
    named = {word: matches.taken for word, matches in found.items()}
    things, clicks = chosen_matches(view, named, selection)
    if selection.all or not selection.at:
        _note_doubts(view, found, things, selection)
    return things, clicks


def _matches(view: View, models: SelectionModels, word: Word, selection: Selection) -> Matches:
    """A click on a doubtful match settles it."""
    if not word.classes:
        if described := models.open_detector.detect(view.picture, word.text):
            return Matches(described)
        raise NotThereError(f"found no {word.text} in the photo; click it instead")

    detections = view.detections(models.detector)
    matches = every_match(view.photo, models.detector, detections, word.classes)
    clicked = [
        one
        for one in matches.doubtful
        if any(at in view.box(one.box) and holds(view.outline_of(one), at) for at in selection.at)
    ]
    if taken := [*matches.taken, *clicked]:
        return Matches(taken, matches.doubtful)
    if places := _places_of(view, matches.doubtful, [], selection):
        raise NotThereError(
            f"found no {word.text} for certain, but there may be one at {_listed(places)};"
            " click it to take it"
        )
    names = {one.name for one in detections if one.is_sure} - set(word.classes)
    seen = ", ".join(sorted(names)) or "nothing"
    raise NotThereError(f"found no {word.text} in the photo (found {seen}); click it instead")


def _note_doubts(
    view: View, found: Mapping[str, Matches], things: Sequence[Region], selection: Selection
) -> None:
    for word, matches in found.items():
        if places := _places_of(view, matches.doubtful, things, selection):
            count = "a doubtful match" if len(places) == 1 else f"{len(places)} doubtful matches"
            note(
                f"left {count} for {word!r}, at {_listed(places)}",
                "selection",
                remedy=f"to take one, add its place, as in {{at={spelt(places[0])}}}",
                place=places[0],
            )


def _places_of(
    view: View, doubtful: Sequence[Detection], things: Sequence[Region], selection: Selection
) -> list[Point]:
    """A point on each that the user hasn't ruled out, and that is no part of another."""
    boxes = [Box.holding(box) for box in selection.boxes] or [view.photo.box]
    settled, places = union([*things, left_out(selection, view.photo.box)]), list[Point]()
    for found in doubtful:
        if any(view.box(found.box).middle in box for box in boxes):
            match = view.outline_of(found)
            is_spared = any(holds(match, click) for click in selection.not_at)
            if shared(match, settled) < _SETTLED * match.area and not is_spared:
                settled = union([settled, match])
                places.append(heart_of(match))
    return sorted(places)


def _listed(places: Sequence[Point]) -> str:
    return " ".join(map(spelt, places[:_MOST_LISTED])) + " …" * (len(places) > _MOST_LISTED)
