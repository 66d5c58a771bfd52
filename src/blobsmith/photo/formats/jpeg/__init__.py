"""JPEG. Saved as a JPEG again, it keeps every block that the edit didn't touch."""

import re
from dataclasses import replace
from typing import Any, cast

import imagecodecs
import numpy as np
from PIL import JpegImagePlugin

from blobsmith.arrays import Mask, Pixels, from_unit
from blobsmith.notes import note
from blobsmith.parallel import strips
from blobsmith.photo.formats.decoded import Decoded, decode_image, open_image
from blobsmith.photo.formats.encoded import encode_image
from blobsmith.photo.formats.jpeg import gain_maps, headers
from blobsmith.photo.formats.jpeg.segments import END, START, Parts
from blobsmith.photo.gains import redraw_gains
from blobsmith.photo.metadata import Metadata
from blobsmith.photo.orientation import opposite, seen_upright, upright
from blobsmith.photo.photo import Photo

_VIDEO = re.compile(rb"ftyp(mp4|iso|qt|3g|avc)|MotionPhoto_Data")
_DEEP, _CMYK = 12, 4  # Bits, and components.


def decode(data: bytes) -> Decoded:
    parts = Parts.of(data)
    decoded = _decode_deep(data, parts) if parts.bits == _DEEP else _decode_usual(data, parts)
    gain_map, rest = gain_maps.split_off(parts.trailer or b"")
    embedded = {"extra images": START + b"\xff" in rest, "video": _VIDEO.search(rest)}
    decoded.metadata = replace(
        headers.read(parts, decoded.metadata),
        gain_map=gain_map,
        dropped=frozenset(kind for kind, present in embedded.items() if present),
    )
    return decoded


def encode(photo: Photo) -> bytes:
    is_own = photo.metadata.format == "JPEG" and photo.metadata.source
    return (is_own and _spliced(photo)) or _encoded(photo)


def _decode_usual(data: bytes, parts: Parts) -> Decoded:
    image = _opened(data)
    # If bytes that are added change the picture, the decoder still wanted some.
    if parts.trailer is None and _opened(data + b"\xaa" * 64).tobytes() != image.tobytes():
        raise OSError("the picture's end is missing")
    image.info["icc_profile"] = headers.profile_in(parts)
    is_plain = parts.trailer is not None and image.mode != "CMYK"  # Pillow would copy it twice.
    decoded = decode_image(image, imagecodecs.jpeg8_decode(data) if is_plain else None)
    options: dict[str, Any] = {"progressive": "progressive" in image.info}
    if image.mode != "CMYK":
        options |= {"quality": -1, "qtables": image.quantization}
        options["subsampling"] = max(JpegImagePlugin.get_sampling(image), 0)
    decoded.metadata = replace(decoded.metadata, options=options)
    return decoded


def _decode_deep(data: bytes, parts: Parts) -> Decoded:
    """Pillow won't read even the header of such a file."""
    if parts.trailer is None:
        raise OSError("the picture's end is missing")
    info = _opened(data.replace(parts.frame, parts.frame[:4] + b"\x08" + parts.frame[5:])).info
    pixels = from_unit(imagecodecs.jpeg8_decode(data) / np.float32(2**_DEEP - 1), np.uint16)
    metadata = Metadata(profile=headers.profile_in(parts), dpi=info.get("dpi"), bits=_DEEP)
    return Decoded(pixels, metadata)


def _opened(data: bytes) -> JpegImagePlugin.JpegImageFile:
    """A second end marker does no harm, and viewers forgive a missing one."""
    return cast(JpegImagePlugin.JpegImageFile, open_image(data + END, "JPEG"))


def _spliced(photo: Photo) -> bytes | None:
    """None if the source's blocks can't hold it: it is cropped, say, or the source is CMYK."""
    metadata, source = photo.metadata, Parts.of(photo.metadata.source)
    before, way = metadata.as_read, opposite(metadata.orientation)
    if before is None or source.bits != 8 or len(source.ids) == _CMYK:
        return None
    if photo.pixels.shape != before.shape:
        return None
    pixels, changed = (
        seen_upright(one, way) for one in (photo.pixels, _changed(photo.pixels, before))
    )
    drawn = _with_blocks(source, pixels, changed)
    if not metadata.gain_map:
        return drawn.file([*source.colour_marks, *headers.written(metadata)])

    old = Parts.of(metadata.gain_map)
    if metadata.changes is not None:
        changed = changed | seen_upright(metadata.changes, way)
    gains = np.asarray(_opened(metadata.gain_map))
    gains, redrawn = redraw_gains(gains, upright(photo.pixels, way), changed)
    gain_map = _with_blocks(old, gains, redrawn).file([*old.colour_marks, *old.metadata])
    return gain_maps.joined(drawn, source, metadata, gain_map)


def _changed(pixels: Pixels, before: Pixels) -> Mask:
    changed = np.zeros(pixels.shape[:2], bool)
    for rows in strips(pixels.shape):
        if (differs := np.atleast_3d(pixels[rows] != before[rows])).any():
            changed[rows] = np.logical_or.reduce([*np.moveaxis(differs, 2, 0)])
    return changed


def _with_blocks(source: Parts, pixels: Pixels, changed: Mask) -> Parts:
    from blobsmith.photo.formats.jpeg.blocks import with_blocks

    drawn = with_blocks(source.file([]), pixels, changed, source.is_ycc)
    return Parts.of(drawn).with_ids(source.ids)


def _encoded(photo: Photo) -> bytes:
    metadata = photo.metadata.upright(photo.box)
    if metadata.gain_map:
        note("left out the HDR gain map, which no longer fits the picture", "file")
    options = {"quality": 95, "subsampling": 0} | metadata.options_for("JPEG")
    dpi = metadata.dpi if metadata.dpi and max(metadata.dpi) < 2**16 else None  # JFIF's limit.
    bare = Parts.of(encode_image(photo.pixels, "JPEG", Metadata(dpi=dpi), options))
    return bare.file([*bare.colour_marks, *headers.written(metadata)])
