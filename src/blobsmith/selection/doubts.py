"""Selections that are probably not what was meant. Each note or refusal names the way out."""

import re
from pathlib import Path

from blobsmith.arrays import border
from blobsmith.edits.selection import NotThereError, Numbers, Selection, spelt
from blobsmith.edits.several import each
from blobsmith.errors import BlobsmithError
from blobsmith.geometry import Box, Region
from blobsmith.notes import Note, as_flag, note
from blobsmith.selection.words import Word

_MOST, _NEARLY_ALL, _ALL_ROUND = 0.5, 0.8, 0.75  # Shares of the photo, and of its border.
_STORED_NAME = re.compile("[0-9a-f]{16}")  # Of a mask in a saved or exported recipe.
_TO_INSIST = 'to edit it anyway, pass --insist ("insist": true in a recipe, insist=True in Python)'


def doubt_vast(region: Region, photo: Box, selection: Selection, *, may_refuse: bool) -> None:
    """Too little of the photo is left to fill such a selection from."""
    if (share := region.area / photo.area) <= _MOST:
        return
    size = f"{min(share, 0.99):.0%} of the photo"
    finding, is_a_slip = f"the selection is {size}", False
    if selection.invert:
        remedy = "if you meant the rest, leave out {invert}"
    elif selection.mask is not None and (
        share > _NEARLY_ALL or border(region.over(photo)).mean() > _ALL_ROUND
    ):
        finding, remedy = f"the mask is probably inverted, as it selects {size}", "add {invert}"
        is_a_slip = not all(map(_was_accepted, each(selection.mask)))
    elif selection.needs_models:
        remedy = (
            "for something smaller give a {box} around it or a {spot},"
            " and for the rest of the photo add {invert}"
        )
        is_a_slip = share > _NEARLY_ALL and not selection.given("box", "find")
    else:
        remedy = "if you meant the rest, add {invert}"
    if is_a_slip and may_refuse and not selection.insist:
        raise BlobsmithError(f"{Note(finding, remedy=remedy).worded(as_flag)}; {_TO_INSIST}")
    note(finding, "selection", remedy=remedy, place=region.box.middle)


def _was_accepted(mask: object) -> bool:
    """Blobsmith stores a mask only from an edit that its user has made already."""
    return isinstance(mask, Path) and bool(_STORED_NAME.fullmatch(mask.stem))


def doubt_bare_box(box: Numbers, *, is_optional: bool) -> None:
    """A faint thing looks much like none, so only `optional` takes the doubt for an answer."""
    doubt = f"nothing stands out in the box {spelt(box)}"
    if is_optional:
        raise NotThereError(doubt)
    remedy = "{optional} skips such an edit, and {rect} takes exactly the box"
    note(doubt, "bare box", remedy=remedy, place=Box.holding(box).middle)


def doubt_narrow_word(word: Word) -> None:
    if word.is_narrower:
        note(
            f"the detector takes {word.text!r} to mean any {' or '.join(word.classes)}", "selection"
        )
