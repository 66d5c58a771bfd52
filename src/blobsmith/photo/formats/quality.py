"""The quality at which a lossy file comes out at about the size of its source."""

from bisect import bisect
from collections.abc import Callable
from itertools import product

import numpy as np

from blobsmith.photo.metadata import Metadata
from blobsmith.photo.photo import Photo

_QUALITIES = range(30, 96, 2)
_AIM, _MOST = 1.2, 1.3  # Times the source's size. Encoding again needs a little more to look alike.
_TILE, _ACROSS = 256, 3


def sized_like_its_source(photo: Photo, encode: Callable[[Photo, int], bytes]) -> bytes:
    """Encoding is slow, so the search is made on a mosaic of the picture's parts."""
    metadata, mosaic = photo.metadata, _mosaic(photo)
    size = len(metadata.source) * photo.pixels.size / metadata.options["samples"]
    carried = sum(len(one or b"") for one in (metadata.profile, metadata.exif, metadata.xmp))
    wanted = (_AIM * size - carried) * mosaic.pixels.size / photo.pixels.size
    index = bisect(_QUALITIES, wanted, lo=1, key=lambda quality: len(encode(mosaic, quality))) - 1
    while len(data := encode(photo, _QUALITIES[index])) > _MOST * size and index:
        index = max(index - 2, 0)
    return data


def _mosaic(photo: Photo) -> Photo:
    pixels = photo.pixels
    if min(photo.box.shape) > _TILE * _ACROSS:
        middles = (np.arange(_ACROSS) + 0.5) / _ACROSS
        rows, columns = (
            [
                int(middle * side - _TILE / 2) // 64 * 64 + at
                for middle, at in product(middles, range(_TILE))
            ]
            for side in photo.box.shape
        )
        pixels = pixels[np.ix_(rows, columns)]
    return Photo(pixels, Metadata(bits=photo.metadata.bits))
