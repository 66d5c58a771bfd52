"""HEIC, through the optional pillow-heif."""

import io
from functools import partial
from typing import Any

import numpy as np
from PIL import Image
from PIL.ExifTags import Base

from blobsmith.errors import require_extra
from blobsmith.photo import colour
from blobsmith.photo.formats.decoded import Decoded
from blobsmith.photo.formats.sizing import sized_like_its_source
from blobsmith.photo.metadata import Metadata
from blobsmith.photo.photo import Photo, check_size

_QUALITY = 90


def library() -> Any:
    require_extra("heic", "pillow_heif", "HEIC")
    import pillow_heif

    return pillow_heif


def decode(data: bytes) -> Decoded:
    """libheif turns the pixels upright itself, so the EXIF orientation is not applied again."""
    file = library().open_heif(io.BytesIO(data), convert_hdr_to_8bit=False)
    check_size(*file.size)
    info, exif = file.info, Image.Exif()
    exif.load(info.get("exif") or b"")
    profile = info.get("icc_profile")
    if not profile and (codes := info.get("nclx_profile")):
        primaries, curve = codes["color_primaries"], codes["transfer_characteristics"]
        profile = colour.profile_from_codes(primaries, curve)
    embedded = {
        "thumbnail": info.get("thumbnails"),
        "depth map": info.get("depth_images"),
        "extra images": info.get("aux"),
    }
    pixels = np.array(file)
    metadata = Metadata(
        frames=len(file),
        options={"samples": np.atleast_3d(pixels).size, "chroma": info.get("chroma", 420)},
        profile=profile,
        xmp=info.get("xmp") or b"",
        bits=info["bit_depth"] if info["bit_depth"] > 8 else None,
        dropped=frozenset(kind for kind, present in embedded.items() if present),
    )
    return Decoded(pixels, exif, metadata, applied=exif.get(Base.Orientation, 1))


def encode(photo: Photo) -> bytes:
    if own := photo.metadata.options_for("HEIC"):
        return sized_like_its_source(photo, partial(_encoded, chroma=own["chroma"]))
    return _encoded(photo, _QUALITY, 444)


def _encoded(photo: Photo, quality: int, chroma: int) -> bytes:
    metadata, deep = photo.metadata, photo.pixels.dtype == np.uint16
    mode = ("RGBA" if photo.has_alpha else "RGB") + (";16" if deep else "")
    file = library().from_bytes(mode, photo.box.shape[::-1], photo.pixels.tobytes())
    file.info.update(
        icc_profile=metadata.profile, exif=metadata.exif or None, xmp=metadata.xmp or None
    )
    buffer = io.BytesIO()
    file.save(
        buffer, quality=quality, chroma=chroma, bit_depth=(metadata.bits or 12) if deep else 8
    )
    return buffer.getvalue()
