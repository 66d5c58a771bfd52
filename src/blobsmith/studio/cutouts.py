"""Uploaded pictures are cut out once, so that neither renders nor exported recipes need a model."""

import numpy as np

from blobsmith.arrays import from_unit
from blobsmith.errors import BlobsmithError
from blobsmith.photo import Metadata, Photo
from blobsmith.rendering.sheets import without_hidden_colours
from blobsmith.scene.element_pictures import import_element
from blobsmith.selection.selector import Selector

_MARGIN = 0.01  # Transparent, so that even a full rectangle is known to be cut out already.


def cut_out(picture: Photo, selector: Selector) -> Photo:
    """The picture's element on transparency, in the picture's own depth and colours."""
    if picture.alpha is not None and not picture.alpha.any():
        raise BlobsmithError("the picture is wholly transparent")
    cutout = import_element(picture, picture, selector)
    colours = np.atleast_3d(picture.stored(cutout.pixels))[..., : 1 if picture.is_grey else 3]
    pixels = np.dstack([colours, from_unit(cutout.matte, colours.dtype)])
    margin = round(_MARGIN * max(cutout.matte.shape)) + 1
    padded = np.pad(pixels, [(margin, margin), (margin, margin), (0, 0)])
    return without_hidden_colours(Photo(padded, Metadata(profile=picture.metadata.profile)))
