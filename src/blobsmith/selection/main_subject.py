"""Finding the one thing that a picture of an element is of."""

import cv2
import numpy as np

from blobsmith.arrays import (
    Mask,
    Plane,
    Planes,
    border,
    dilated,
    distance_to,
    labels_of,
    reaching_border,
)
from blobsmith.errors import BlobsmithError
from blobsmith.geometry import Box
from blobsmith.photo import Photo
from blobsmith.selection.selector import Selector

_SAME, _FAINT, _DISTINCT = 0.015, 0.03, 0.12  # Differences from the backdrop's colour.
_CRISP = 0.01  # What a slight blur changes at an outline, and doesn't in a soft shadow.
_PLAIN_SHARE = 0.7  # Of the border; the subject may run off one side.
_SMALL_SHARE, _SPECK = 0.02, 0.002  # Of the subject.
_RINGING = 8  # How far from an outline JPEG disturbs the backdrop, in pixels.


def main_subject(picture: Photo, selector: Selector) -> Mask:
    """On a plain backdrop colour alone may settle it, to the pixel. Otherwise SAM is asked."""
    rgb = picture.rgba(picture.box)[..., :3]
    backdrop = np.median(border(rgb), axis=0)
    difference = _largest(rgb - backdrop)
    if (border(difference) < _FAINT).mean() < _PLAIN_SHARE:
        return _distinct(selector.likeliest_subject(picture))
    if difference.max() < _FAINT:  # A swatch of one colour is its own subject.
        return np.ones(picture.box.shape, bool)

    denoised = cv2.medianBlur(np.ascontiguousarray(rgb), 5)
    calm = _largest(denoised - backdrop)
    crisp = _largest(denoised - cv2.GaussianBlur(denoised, (0, 0), 2)) > _CRISP
    # Ringing is distinct here and there, but far weaker than the outline beside it.
    clear = (difference < _DISTINCT) | (difference < 0.25 * dilated(difference, 5))
    mask = ~reaching_border(clear)

    if _is_doubtful(mask, calm, crisp):
        box = Box.around(crisp & (calm > _SAME)) or Box.around(difference >= _FAINT)
        clear = calm < _FAINT
        mask = _in_box(picture, selector, box) & ~reaching_border(calm < _SAME)
    return _distinct(_without_specks(_without_gaps(mask, clear, calm < _SAME / 2)))


def _distinct(mask: Mask) -> Mask:
    if not mask.any() or mask.all():
        raise BlobsmithError("found no object in the element's picture; give it transparency")
    return mask


def _is_doubtful(mask: Mask, calm: Plane, crisp: Mask) -> bool:
    """Pale areas and soft outlines may be the subject's or its shadow's. Colour can't tell."""
    distance = distance_to(mask)
    pale, outline = (calm > _FAINT) & (distance > _RINGING), distance == 1
    soft = outline & (calm > _FAINT) & (distance_to(crisp) > 2)
    return bool(pale.sum() >= _SMALL_SHARE * mask.sum() or soft.sum() > 0.1 * outline.sum())


def _in_box(picture: Photo, selector: Selector, box: Box) -> Mask:
    mask = _distinct(selector.around(picture, box))
    if border(mask).mean() <= 0.5:
        return mask
    # In a box that fills the frame, SAM has taken the backdrop.
    _, labels, stats, _ = cv2.connectedComponentsWithStats((~mask).view(np.uint8))
    return labels == 1 + stats[1:, cv2.CC_STAT_AREA].argmax()


def _without_gaps(mask: Mask, clear: Mask, backdrop: Mask) -> Mask:
    """A large patch of the very backdrop is a gap, as in a handle. A small one is a highlight."""
    labels = labels_of(mask & clear, 4)
    areas, pure = np.bincount(labels.ravel()), np.bincount(labels.ravel(), backdrop.ravel())
    is_gap = (pure > _SMALL_SHARE * mask.sum()) & (pure > areas / 2)
    return mask & ~(clear & is_gap[labels])


def _without_specks(mask: Mask) -> Mask:
    labels = labels_of(mask, 4)
    return mask & (np.bincount(labels.ravel()) > _SPECK * mask.sum())[labels]


def _largest(planes: Planes) -> Plane:
    return np.abs(planes).max(axis=2)
