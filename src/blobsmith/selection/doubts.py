"""Notes on selections that are probably not what was meant. Each names the way out."""

from blobsmith.arrays import border
from blobsmith.geometry import Box, Region
from blobsmith.notes import note
from blobsmith.selection.request import NotThereError, Selection, spelt
from blobsmith.selection.words import Word

_MOST, _ALL_ROUND = 0.5, 0.75  # Shares of the photo, and of its border.


def note_if_vast(region: Region, photo: Box, selection: Selection) -> None:
    if (share := region.area / (photo.width * photo.height)) <= _MOST:
        return
    size = f"{min(share, 0.99):.0%} of the photo"
    if selection.invert:
        note(f"the selection is {size}; if you meant the rest, leave out --invert")
    elif selection.mask is not None and border(region.over(photo)).mean() > _ALL_ROUND:
        note(f"the mask is probably inverted, as it selects {size} and its edge; add --invert")
    elif selection.needs_models:
        note(
            f"the selection is {size}; for something smaller give a --box around it or a --spot,"
            " and for the rest of the photo add --invert"
        )
    else:
        note(f"the selection is {size}; if you meant the rest, add --invert")


def doubt_bare_box(selection: Selection) -> None:
    """A faint thing looks much like none, so only `optional` takes the doubt for an answer."""
    doubt = f"nothing stands out in the box {spelt(selection.box or ())}"
    if selection.optional:
        raise NotThereError(doubt)
    note(f"{doubt}; --optional skips such an edit, and --rect takes exactly the box")


def doubt_narrow_word(word: Word) -> None:
    if word.is_narrower:
        note(f"the detector takes {word.text!r} to mean any {' or '.join(word.classes)}")
