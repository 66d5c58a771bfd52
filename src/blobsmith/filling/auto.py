"""What `auto` means for one hole, and what the user is told about the fill that ran."""

import os
from dataclasses import replace

import numpy as np

from blobsmith.arrays import Mask, Planes
from blobsmith.errors import BlobsmithError
from blobsmith.filling import DEFAULT_FILL, FILLS, PLAIN_FILL, PREFERENCE, Method
from blobsmith.filling.guides import why_unavailable
from blobsmith.notes import note

_BEST_GUIDE = "mae"  # Of those that have been measured.
_SMALLEST = 600  # Pixels. Less than this hides no structure.


def preferred(method: Method) -> Method:
    """The environment may say what to use instead of `auto`."""
    if method.name != DEFAULT_FILL:
        return method
    try:
        return replace(method, name=os.environ.get(PREFERENCE) or DEFAULT_FILL)
    except BlobsmithError as error:
        raise BlobsmithError(f"{PREFERENCE}: {error}") from None


def chosen_for(planes: Planes, hole: Mask, device: str | None) -> Method:
    """The guide for `auto` to try, or else the plain fill, with a note that says why."""
    kind = FILLS[_BEST_GUIDE]
    if np.count_nonzero(hole) < _SMALLEST:
        reason = "the hole is too small to need a guide"
    elif planes.shape[2] == 4 and planes[~hole, 3].min() < 1:
        reason = "no guide knows transparency"
    elif not (reason := why_unavailable(kind.guide, kind.model, device) or ""):
        return Method(kind.name, device=device)
    note(f"the fill is {PLAIN_FILL}: {reason}")
    return Method(PLAIN_FILL)


def note_fill(method: Method, *, is_guided: bool, is_doubtful: bool) -> None:
    kind = FILLS[method.name]
    note(f"the fill is {kind.name if is_guided else PLAIN_FILL}")
    if method.model is None:
        note(kind.terms)
    if is_doubtful:
        note(
            "the fill is doubtful, so look at it closely; --samples 6 gives others, --sample says"
            " where to copy from, and --plate takes the background from another shot"
        )
