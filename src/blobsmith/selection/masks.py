"""Masks that users bring, as files or arrays."""

from contextlib import nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import TypeAlias

import cv2
import numpy as np
from jaxtyping import UInt8

from blobsmith.arrays import Mask, Pixels, dilated, labels_of, resize_plane, to_unit
from blobsmith.edits.selection import NotThereError, Selection
from blobsmith.edits.several import Masks, each
from blobsmith.errors import BlobsmithError
from blobsmith.geometry import Box
from blobsmith.notes import note
from blobsmith.photo import read_photo
from blobsmith.photo.array_files import array_of, is_picture_file
from blobsmith.validation import map_images

Cover: TypeAlias = Mask | UInt8[np.ndarray, "height width"]  # A hard mask, or a soft one.

_LARGEST_LABEL = 15  # Masks of whole numbers this small are labels, not shades.
_MOST_GREY, _STRAY_ALPHA = 0.25, 0.05  # Shares of the pixels.
# Greys to a pixel of outline. A smaller copy's smoothing says too little to be the matte.
_SMOOTHED, _FEATHERED = 0.2, 1.5
_NEARLY_WHITE = 0.9
_SLACK, _FAINTEST = 2, 16  # Levels: below white that still mean it, and of a speck that counts.


def read_mask(source: Path | np.ndarray, photo: Box) -> Mask:
    """Bright selects, or opaque if there is transparency. A scaled copy is scaled back."""
    return _selected(read_cover(source, photo))


def read_cover(source: Path | np.ndarray, photo: Box) -> Cover:
    """Like `read_mask`, but a soft mask keeps its opacities."""
    name = f"the mask {source}" if isinstance(source, Path) else "the mask"
    values = read_photo(source).pixels if is_picture_file(source) else array_of(source)
    if values.ndim not in (2, 3) or not values.size or values.dtype.kind not in "buif":
        raise BlobsmithError(f"{name} should be a height × width array of numbers")

    strength = _strength(np.atleast_3d(values))
    brightest = max(strength.max(), 0)
    if strength.dtype.kind != "f" and brightest <= _LARGEST_LABEL:
        cover = strength > 0
    elif _is_picture(strength):
        raise BlobsmithError(f"{name} looks like a picture; paint what to select in white on black")
    else:
        cover = strength > brightest / 2
        if _is_soft(strength, cover, _SMOOTHED if cover.size >= photo.area else _FEATHERED):
            cover = _opacities(strength, cover)

    if cover.shape != photo.shape:
        cover = _rescale(cover, photo, name)
    if not (mask := _selected(cover)).any():
        raise NotThereError(f"{name} is empty; paint what to select in white")
    if mask.all():
        raise BlobsmithError(f"{name} selects the whole photo; paint what to keep in black")
    return cover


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
        if not isinstance(source, Path):
            return source
        with suppress(NotThereError) if may_be_empty else nullcontext():
            return read_cover(source, photo)
        return np.zeros(photo.shape, bool)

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
    return bool(_greys(shade).mean() > _MOST_GREY)


def _greys(shade: Pixels) -> Mask:
    brightest = max(shade.max(), 0)
    return (shade > 0.2 * brightest) & (shade < 0.8 * brightest)


def _is_soft(strength: Pixels, mask: Mask, least: float) -> bool:
    """A hard mask that was saved as a JPEG has greys too, but close to black and white."""
    if mask.all() or not mask.any():
        return False
    box = Box.around(mask).grown(2) & Box.of(mask)
    strength, mask = strength[box.slices], mask[box.slices]
    return bool(_greys(strength).sum() > least * (mask & dilated(~mask)).sum())


def _opacities(strength: Pixels, mask: Mask) -> Cover:
    """From its own black to its own white, and without the specks that compression leaves."""
    shades = to_unit(strength)[..., 0]
    black, white = float(np.quantile(shades[~mask][::16], 0.25)), float(shades.max())
    white = 1 if _NEARLY_WHITE <= white <= 1 else white
    levels = cv2.convertScaleAbs(np.maximum(shades - black, 0), alpha=255 / (white - black))
    levels[levels >= 255 - _SLACK] = 255
    labels = labels_of(levels > 0)
    shows = np.zeros(labels.max() + 1, bool)
    shows[labels[levels > _FAINTEST]] = True
    return levels * shows[labels]


def _selected(cover: Cover) -> Mask:
    return cover if cover.dtype == bool else cover > cover.max() // 2


def _rescale(cover: Cover, photo: Box, name: str) -> Cover:
    height, width = cover.shape
    sizes = f"{name} is {width}×{height} and the photo {photo.width}×{photo.height}"
    across, down = width / photo.width, height / photo.height
    if abs(across - down) > 1 / photo.width + 1 / photo.height:  # More than rounding explains.
        raise BlobsmithError(f"{sizes}; they must have the same shape")
    note(f"{sizes}, so the mask was scaled", "file")
    scaled = resize_plane(cover, photo.width, photo.height)
    return scaled >= 0.5 if cover.dtype == bool else np.rint(scaled).astype(np.uint8)
