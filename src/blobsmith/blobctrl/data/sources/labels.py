"""A picture of a photo's masks: one shape, or a value or colour for each element."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from blobsmith.arrays import Mask, Plane
from blobsmith.blobctrl.data.sources.entry import check_same_size
from blobsmith.photo import Photo, read_photo
from blobsmith.selection.masks import read_mask

_PLACES = np.array([2**16, 2**8, 1], np.float32)
_VOID_VALUE, _VOID_COLOUR = 255, 0xE0E0C0  # Around each object in PASCAL VOC.
_LARGEST_COUNTED = 50  # Beside larger labels, 255 is just the brightest.


def masks_in(path: Path, photo: Photo) -> Iterator[Mask]:
    picture = read_photo(path)
    codes = _codes(picture)
    labels = np.unique(codes[codes > 0])
    if not len(labels) and picture.alpha is None:
        return
    if len(labels) < 2 or picture.metadata.format == "JPEG" or _are_shades(codes, len(labels)):
        yield read_mask(path, photo.box)
        return
    check_same_size(photo, *codes.shape)
    is_counted = picture.is_grey and labels[-2] <= _LARGEST_COUNTED
    void = _VOID_VALUE if is_counted else _VOID_COLOUR
    yield from (codes == label for label in labels if label != void)


def _codes(picture: Photo) -> Plane:
    """One number for each colour, and 0 for black or transparent."""
    planes = np.atleast_3d(picture.pixels).astype(np.float32)
    codes = planes[..., 0] if picture.is_grey else planes[..., :3] @ _PLACES
    return codes if picture.alpha is None else codes * (picture.alpha > 0)


def _are_shades(codes: Plane, count: int) -> bool:
    """A label covers an area. Most shades of a soft edge are only a line."""
    square = np.ones((3, 3), np.uint8)
    is_flat = cv2.erode(codes, square) == cv2.dilate(codes, square)
    return codes.max() > count and 2 * len(np.unique(codes[is_flat & (codes > 0)])) <= count
