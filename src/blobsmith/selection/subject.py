"""Finding the one thing that a picture of an element is of."""

from dataclasses import astuple

import numpy as np

from blobsmith.arrays import Mask, Plane, border, distance_to, reaching_border
from blobsmith.geometry import Box
from blobsmith.photo import Photo
from blobsmith.selection.request import Selection
from blobsmith.selection.selector import Selector

_SAME, _DISTINCT = 0.03, 0.12  # Differences from the backdrop's colour.
_PLAIN_SHARE = 0.7  # Of the border; the subject may run off one side.
_DOUBTFUL_SHARE = 0.01
_EDGE_REACH = 3


def main_subject(picture: Photo, selector: Selector) -> Mask:
    """On a plain backdrop colour alone may settle it, to the pixel. Otherwise SAM decides."""
    rgb, frame = picture.rgba(picture.box)[..., :3], picture.box
    backdrop = np.median(border(rgb), axis=0)
    difference = np.abs(rgb - backdrop).max(axis=2)
    is_plain = (border(difference) < _SAME).mean() >= _PLAIN_SHARE
    if is_plain and difference.max() < _SAME:  # A swatch of one colour is its own subject.
        return np.ones(frame.shape, bool)

    distinct = difference > _DISTINCT
    if is_plain and distinct.any():
        if not _is_doubtful(difference, distinct):
            return ~reaching_border(~distinct)
        corners = astuple(Box.around(distinct))
    else:
        corners = selector.likeliest_subject(picture)
    return selector.select(picture, Selection(box=corners))


def _is_doubtful(difference: Plane, distinct: Mask) -> bool:
    """Faint areas may be shadow or pale parts, and enclosed ones may be gaps or white print."""
    faint = (difference > _SAME) & (distance_to(distinct) > _EDGE_REACH)
    enclosed = (difference < _SAME) & ~reaching_border(~distinct)
    return bool((faint | enclosed).sum() > _DOUBTFUL_SHARE * distinct.sum())
