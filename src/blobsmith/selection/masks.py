"""Masks that users bring, as files or arrays."""

from contextlib import nullcontext, suppress
from functools import partial
from pathlib import Path

import numpy as np

from blobsmith.arrays import Mask, Pixels, resize_plane
from blobsmith.edits.selection import NotThereError, Selection
from blobsmith.edits.several import Masks, each
from blobsmith.errors import BlobsmithError
from blobsmith.geometry import Box
from blobsmith.notes import note
from blobsmith.photo import read_photo
from blobsmith.photo.array_files import array_of, is_picture_file
from blobsmith.validation import map_images

_LARGEST_LABEL = 15  # Masks of whole numbers this small are labels, not shades.
_MOST_GREY, _STRAY_ALPHA = 0.25, 0.05  # Shares of the pixels.


def read_mask(source: Path | np.ndarray, photo: Box) -> Mask:
    """Bright selects, or opaque if there is transparency. A scaled copy is scaled back."""
    name = f"the mask {source}" if isinstance(source, Path) else "the mask"
    values = read_photo(source).pixels if is_picture_file(source) else array_of(source)
    if values.ndim not in (2, 3) or not values.size or values.dtype.kind not in "buif":
        raise BlobsmithError(f"{name} should be a height × width array of numbers")

    strength = _strength(np.atleast_3d(values))
    brightest = max(strength.max(), 0)
    if strength.dtype.kind != "f" and brightest <= _LARGEST_LABEL:
        mask = strength > 0
    elif _is_picture(strength):
        raise BlobsmithError(f"{name} looks like a picture; paint what to select in white on black")
    else:
        mask = strength > brightest / 2

    if mask.shape != photo.shape:
        mask = _rescale(mask, photo, name)
    if not mask.any():
        raise NotThereError(f"{name} is empty; paint what to select in white")
    if mask.all():
        raise BlobsmithError(f"{name} selects the whole photo; paint what to keep in black")
    return mask


def read_masks(sources: Masks, photo: Box, *, may_be_empty: bool = False) -> Mask:
    """What any of them selects."""
    total = np.zeros(photo.shape, bool)
    for source in each(sources):
        with suppress(NotThereError) if may_be_empty else nullcontext():
            total |= read_mask(source, photo)
    return total


def with_masks_read(selection: Selection, photo: Box) -> Selection:
    """A file may change before the selection is used."""

    def read(source: Path | np.ndarray, *, may_be_empty: bool) -> np.ndarray:
        if isinstance(source, Path):
            return read_masks(source, photo, may_be_empty=may_be_empty)
        return source

    is_one_of_optional = selection.optional and len(each(selection.mask)) > 1
    arrays = {
        "mask": map_images(selection.mask, partial(read, may_be_empty=is_one_of_optional)),
        "not_mask": map_images(selection.not_mask, partial(read, may_be_empty=True)),
    }
    return selection.model_copy(update=arrays)


def _strength(planes: Pixels) -> Pixels:
    if planes.shape[2] in (1, 3):
        return planes.max(axis=2)
    shade, alpha = planes[..., :-1].max(axis=2), planes[..., -1]
    # A painted mask may have a few transparent pixels at its edge, which mean nothing.
    is_painted = shade.min() < shade.max() and not _is_picture(shade)
    transparent = (alpha <= alpha.max() / 2).mean()
    return alpha if transparent > (_STRAY_ALPHA if is_painted else 0) else shade


def _is_picture(shade: Pixels) -> bool:
    brightest = max(shade.max(), 0)
    return bool(((shade > 0.2 * brightest) & (shade < 0.8 * brightest)).mean() > _MOST_GREY)


def _rescale(mask: Mask, photo: Box, name: str) -> Mask:
    height, width = mask.shape
    sizes = f"{name} is {width}×{height} and the photo {photo.width}×{photo.height}"
    across, down = width / photo.width, height / photo.height
    if abs(across - down) > 1 / photo.width + 1 / photo.height:  # More than rounding explains.
        raise BlobsmithError(f"{sizes}; they must have the same shape")
    note(f"{sizes}, so the mask was scaled", "file")
    return resize_plane(mask, photo.width, photo.height) >= 0.5
