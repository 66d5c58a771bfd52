"""The formats that hold a result's layers, beside those that hold it flat."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from blobsmith.notes import note
from blobsmith.photo import Photo, colour, profiles
from blobsmith.photo.formats import FORMATS, Format
from blobsmith.photo.formats.decoded import Decoded
from blobsmith.rendering import openraster
from blobsmith.rendering.sheets import Sheet, peel, without_hidden_colours
from blobsmith.rendering.steps import Buildup


def result_formats(buildup: Buildup | None = None) -> tuple[Format, ...]:
    """Those with layers take a picture apart by its `buildup`."""
    buildup = buildup or Buildup()
    layered: Callable[..., Format] = partial(Format, bits=16, iptc=True)
    psd, psb = (partial(_encode_photoshop, buildup, is_large=one) for one in (False, True))
    return (
        *FORMATS,
        layered("PSD", (".psd",), rb"8BPS\0\1", _decode_photoshop, psd, longest_side=30_000),
        layered("PSB", (".psb",), rb"8BPS\0\2", _decode_photoshop, psb, longest_side=300_000),
        layered("OpenRaster", (".ora",), rb"PK", openraster.decode, partial(_encode_ora, buildup)),
    )


def encode_project(buildup: Buildup, picture: Photo, members: Mapping[str, bytes]) -> bytes:
    """OpenRaster with further files in it."""
    return openraster.encode(*_taken_apart(picture, buildup), members)


def _encode_ora(buildup: Buildup, picture: Photo) -> bytes:
    if picture.metadata.exif or picture.metadata.xmp or picture.metadata.iptc:
        note("OpenRaster has no place for EXIF, XMP or IPTC records; PSD would keep them", "file")
    return encode_project(buildup, picture, {})


def _encode_photoshop(buildup: Buildup, picture: Photo, *, is_large: bool) -> bytes:
    from blobsmith.rendering import photoshop

    return photoshop.encode(*_taken_apart(picture, buildup), is_large=is_large)


def _decode_photoshop(data: bytes) -> Decoded:
    from blobsmith.rendering import photoshop

    return photoshop.decode(data)


def _taken_apart(picture: Photo, buildup: Buildup) -> tuple[list[Sheet], Photo]:
    """Always with a profile that suits the channels, or a paint program would stop to ask."""
    profile = picture.metadata.profile or profiles.default_profile(grey=picture.is_grey)
    pixels = picture.pixels
    if picture.is_grey and colour.space_of(profile) == "rgb":
        pixels = np.atleast_3d(pixels).take([0, 0, 0, 1][: picture.channels + 2], axis=2)
    merged = without_hidden_colours(Photo(pixels, replace(picture.metadata, profile=profile)))
    return peel(merged, buildup), merged
