"""HEIC, through the optional pillow-heif."""

import io
from functools import partial
from typing import Any

import numpy as np

from blobsmith.arrays import from_unit, to_unit, unpremultiply
from blobsmith.errors import require_extra
from blobsmith.photo.formats.decoded import Decoded
from blobsmith.photo.formats.quality import sized_like_its_source
from blobsmith.photo.metadata import Metadata, xmp
from blobsmith.photo.photo import Photo, check_size
from blobsmith.photo.profiles import profile_from_codes

_QUALITY = 90
_CODES = "color_primaries", "transfer_characteristics"


def library() -> Any:
    require_extra("heic", "pillow_heif", "HEIC")
    import pillow_heif

    return pillow_heif


def decode(data: bytes) -> Decoded:
    """libheif turns the pixels upright itself, so the EXIF orientation is not applied again."""
    file = library().open_heif(io.BytesIO(data), convert_hdr_to_8bit=False)
    check_size(*file.size)
    info, profile, codes = file.info, file.info.get("icc_profile"), {}
    if not profile and "nclx_profile" in info:
        codes = {name: info["nclx_profile"][name] for name in _CODES}
        profile = profile_from_codes(*codes.values())
    embedded = {
        "thumbnail": info.get("thumbnails"),
        "depth map": info.get("depth_images"),
        **{"HDR gain map" if "gainmap" in kind else "extra images": True for kind in info["aux"]},
    }
    pixels = np.array(file)
    if file.premultiplied_alpha:
        pixels = from_unit(unpremultiply(to_unit(pixels)), pixels.dtype)
    encoding = {"chroma": info.get("chroma", 420), **codes}
    metadata = Metadata(
        frames=len(file),
        options={"samples": np.atleast_3d(pixels).size, "encoding": encoding},
        profile=profile,
        exif=info.get("exif") or b"",
        xmp=info.get("xmp") or b"",
        bits=info["bit_depth"] if info["bit_depth"] > 8 else None,
        dropped=frozenset(kind for kind, present in embedded.items() if present),
    )
    return Decoded(pixels, metadata, is_upright=True)


def encode(photo: Photo) -> bytes:
    if own := photo.metadata.options_for("HEIC"):
        return sized_like_its_source(photo, partial(_encoded, encoding=own["encoding"]))
    return _encoded(photo, _QUALITY, {"chroma": 444})


def _encoded(photo: Photo, quality: int, encoding: dict[str, int]) -> bytes:
    metadata, deep = photo.metadata, photo.pixels.dtype == np.uint16
    mode = ("RGBA" if photo.has_alpha else "RGB") + (";16" if deep else "")
    file = library().from_bytes(mode, photo.box.shape[::-1], photo.pixels.tobytes())
    packet = xmp.without_orientation(metadata.xmp)  # The library would turn the picture by it.
    file.info.update(icc_profile=metadata.profile, exif=metadata.exif or None, xmp=packet or None)
    buffer = io.BytesIO()
    file.save(buffer, quality=quality, bit_depth=(metadata.bits or 12) if deep else 8, **encoding)
    return buffer.getvalue()
