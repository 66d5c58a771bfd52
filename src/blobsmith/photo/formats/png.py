"""PNG. Pillow reads 16-bit colour as 8-bit and can't write it, so libpng handles the pixels."""

import struct
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import imagecodecs
import numpy as np
from PIL.ExifTags import Base
from PIL.PngImagePlugin import PngInfo

from blobsmith.photo import colour
from blobsmith.photo.formats.decoded import Decoded, decode_image, open_image
from blobsmith.photo.formats.encoded import encode_image
from blobsmith.photo.metadata import Metadata
from blobsmith.photo.photo import Photo

_BIT_DEPTH_AT, _HEADER_END = 24, 33
_RAW_PROFILE = "Raw profile type "
_TEXT = (b"tEXt", b"zTXt", b"iTXt")
_KEPT = (b"gAMA", b"cHRM", b"sRGB", b"cICP", *_TEXT)
_REWRITTEN = (b"XML:com.adobe.xmp\0", _RAW_PROFILE.encode(), b"exif:", b"tiff:")


def decode(data: bytes) -> Decoded:
    image = open_image(data, "PNG")
    decoded = decode_image(image)
    if data[_BIT_DEPTH_AT] == 16 or "transparency" in image.info:
        decoded.pixels = imagecodecs.png_decode(data)
    chunks = [
        (n, body) for n, body in _chunks(data) if n in _KEPT and not body.startswith(_REWRITTEN)
    ]
    chunks += _read_raw_profiles(image.info, decoded)
    profile = decoded.metadata.profile
    if codes := dict(chunks).get(b"cICP"):
        profile = colour.profile_from_codes(codes[0], codes[1]) or profile
    decoded.metadata = replace(decoded.metadata, profile=profile, options={"chunks": chunks})
    return decoded


def encode(photo: Photo) -> bytes:
    metadata, extras = photo.metadata, PngInfo()
    for name, body in metadata.options_for("PNG").get("chunks", ()):
        extras.add(name, body)
    if metadata.xmp:
        extras.add(b"iTXt", b"XML:com.adobe.xmp" + bytes(5) + metadata.xmp)
    # Pillow writes the metadata around one pixel, and its chunks move into the real file.
    stub = encode_image(np.zeros((1, 1), np.uint8), "PNG", metadata, {"pnginfo": extras})
    bare = bytes(imagecodecs.png_encode(photo.pixels, level=3))
    return bare[:_HEADER_END] + stub[_HEADER_END : stub.rindex(b"IDAT") - 4] + bare[_HEADER_END:]


def has_text(metadata: Metadata) -> bool:
    return any(name in _TEXT for name, _ in metadata.options_for("PNG").get("chunks", ()))


def _read_raw_profiles(info: dict[Any, Any], decoded: Decoded) -> Iterator[tuple[bytes, bytes]]:
    """ImageMagick stores metadata as hexadecimal text. Gives the chunks that may stay."""
    for key, text in info.items():
        if not (isinstance(key, str) and key.startswith(_RAW_PROFILE)):
            continue
        kind, metadata = key.removeprefix(_RAW_PROFILE).lower(), decoded.metadata
        block = bytes.fromhex("".join(text.split()[2:]))  # After its name and its length.
        if kind in ("exif", "app1") and block.startswith(b"Exif\0\0"):
            decoded.exif.load(block)
            decoded.orientation = decoded.exif.get(Base.Orientation, 1)
        elif kind == "xmp":
            decoded.metadata = replace(metadata, xmp=metadata.xmp or block)
        elif kind in ("icc", "icm"):
            decoded.metadata = replace(metadata, profile=metadata.profile or block)
        elif b"\xff\xd8\xff" in block:
            decoded.metadata = replace(
                metadata, dropped=metadata.dropped | {f"the {kind} block with its preview"}
            )
        elif kind != "exif":
            yield b"tEXt", f"{key}\0{text}".encode("latin-1")


def _chunks(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    start, name = _HEADER_END, b""
    while name != b"IEND":
        length, name = struct.unpack_from(">L4s", data, start)
        yield name, data[start + 8 : start + 8 + length]
        start += length + 12
