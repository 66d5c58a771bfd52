"""Elements as pictures of their own: bringing them in, and taking them out."""

from pathlib import Path

import numpy as np

from blobsmith.arrays import Rgba, to_unit
from blobsmith.errors import BlobsmithError
from blobsmith.geometry import Box, Region
from blobsmith.matting.extraction import extract
from blobsmith.matting.outline import Outline
from blobsmith.photo import Photo, colour, read_photo
from blobsmith.photo.array_files import array_of, is_picture_file
from blobsmith.photo.cutout import Cutout
from blobsmith.selection.main_subject import main_subject
from blobsmith.selection.selector import Selector

_STRAY_TRANSPARENCY = 0.002
_INVISIBLE = 0.501 / 255  # An opacity that rounds to nothing in 8 bits.


def read_element(source: Path | np.ndarray) -> Photo:
    picture = read_photo(source) if is_picture_file(source) else Photo(array_of(source))
    if picture.alpha is not None and not picture.alpha.any():
        name = source if isinstance(source, Path) else "array"
        raise BlobsmithError(f"the element {name} is wholly transparent")
    return picture


def import_element(picture: Photo, into: Photo, selector: Selector) -> Cutout:
    """The picture's own transparency is its matte. Without any, its main subject is cut out."""
    alpha = picture.alpha
    if alpha is None or to_unit(alpha).mean() > 1 - _STRAY_TRANSPARENCY:
        cutout = extract(picture, Outline.of(picture, Region.of(main_subject(picture, selector))))
    else:
        box = Box.around(alpha > 0)
        cutout = Cutout(picture.rgba(box), to_unit(alpha[box.slices])[..., 0])
    pixels = colour.convert(cutout.pixels, picture.metadata.profile, into.metadata.profile)
    pixels[..., 3] = 1
    return Cutout(pixels, cutout.matte)


def export_element(cutout: Cutout, source: Photo) -> Rgba:
    rgba = colour.convert(cutout.pixels, source.metadata.profile, None).copy()
    rgba[..., 3] *= cutout.matte
    rgba[rgba[..., 3] < _INVISIBLE] = 0  # Or the old background would lie hidden there.
    return rgba
