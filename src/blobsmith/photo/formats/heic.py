"""HEIC, through the optional pillow-heif."""

import io
from typing import Any

import numpy as np
from PIL import Image

from blobsmith.errors import require_extra
from blobsmith.photo import colour
from blobsmith.photo.formats.decoded import Decoded
from blobsmith.photo.metadata import Metadata
from blobsmith.photo.photo import Photo, check_size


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
        "extra images": info.get("aux") or len(file) > 1,
    }
    metadata = Metadata(
        profile=profile,
        xmp=info.get("xmp") or b"",
        bits=info["bit_depth"] if info["bit_depth"] > 8 else None,
        dropped=frozenset(kind for kind, present in embedded.items() if present),
    )
    return Decoded(np.array(file), exif, metadata)


def encode(photo: Photo) -> bytes:
    metadata, deep = photo.metadata, photo.pixels.dtype == np.uint16
    mode = ("RGBA" if photo.has_alpha else "RGB") + (";16" if deep else "")
    file = library().from_bytes(mode, photo.box.shape[::-1], photo.pixels.tobytes())
    file.info.update(
        icc_profile=metadata.profile, exif=metadata.exif or None, xmp=metadata.xmp or None
    )
    buffer = io.BytesIO()
    file.save(buffer, quality=90, chroma=444, bit_depth=(metadata.bits or 12) if deep else 8)
    return buffer.getvalue()
