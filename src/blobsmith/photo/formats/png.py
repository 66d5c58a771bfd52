"""PNG. Pillow reads 16-bit colour as 8-bit and can't write it, so libpng handles the pixels."""

import struct
import zlib
from collections.abc import Iterator
from dataclasses import replace

import imagecodecs
import numpy as np

from blobsmith.photo import profiles
from blobsmith.photo.colour import Profile
from blobsmith.photo.formats import png_text
from blobsmith.photo.formats.decoded import Decoded, decode_image, open_image
from blobsmith.photo.formats.encoded import encode_image
from blobsmith.photo.photo import Photo

_BIT_DEPTH_AT, _HEADER_END = 24, 33
_COLOUR_CHUNKS = {b"gAMA": 4, b"cHRM": 32, b"sRGB": 1, b"cICP": 4}  # With their lengths.
_UNIT = 100_000  # Of the numbers in gAMA and cHRM.


def decode(data: bytes) -> Decoded:
    chunks = list(_chunks(data))
    # Pillow would refuse the picture for a text that is long or malformed.
    bare = data[:_HEADER_END] + b"".join(one for one in chunks if one[4:8] not in png_text.NAMES)
    image = open_image(bare, "PNG")
    decoded = decode_image(image)
    if data[_BIT_DEPTH_AT] == 16 or "transparency" in image.info:
        decoded.pixels = imagecodecs.png_decode(bare)
    colours = {
        one[4:8]: one[8:-4] for one in chunks if _COLOUR_CHUNKS.get(one[4:8]) == len(one) - 12
    }
    metadata = png_text.read(
        [one for one in chunks if one[4:8] in png_text.NAMES], decoded.metadata
    )
    profile = _profile(colours, metadata.profile, Photo(decoded.pixels).is_grey)
    decoded.metadata = replace(metadata, profile=profile, options={"colours": colours})
    return decoded


def encode(photo: Photo) -> bytes:
    metadata = photo.metadata
    colours = metadata.options_for("PNG").get("colours", {})
    extras = [_chunk(*one) for one in (*colours.items(), *png_text.written(metadata))]
    extras += [text.stored for text in metadata.texts if metadata.format == "PNG"]
    # Pillow writes the other metadata around one pixel, and its chunks move into the real file.
    stub = encode_image(np.zeros((1, 1), np.uint8), "PNG", metadata, {})
    extras += [one for one in _chunks(stub) if one[4:8] not in (b"IDAT", b"IEND")]
    bare = bytes(imagecodecs.png_encode(photo.pixels, level=3))
    return b"".join([bare[:_HEADER_END], *extras, bare[_HEADER_END:]])


def _profile(colours: dict[bytes, bytes], embedded: Profile, is_grey: bool) -> Profile:
    """The chunks count in the order that the specification gives them."""
    if codes := colours.get(b"cICP"):
        return profiles.profile_from_codes(codes[0], codes[1]) or embedded
    if embedded or b"sRGB" in colours:
        return embedded
    inverse, points = int.from_bytes(colours.get(b"gAMA", b"")), colours.get(b"cHRM", bytes(32))
    given = tuple(one / _UNIT for one in struct.unpack(">8L", points))
    corners = np.reshape(given[2:], (3, 2))
    is_gamut = all(given[1::2]) and abs(np.linalg.det(corners[1:] - corners[0])) > 0.01
    primaries = given if is_gamut else profiles.SRGB
    return profiles.profile_from_gamma(
        _UNIT / inverse if inverse else 2.2, None if is_grey else primaries
    )


def _chunk(name: bytes, body: bytes) -> bytes:
    return len(body).to_bytes(4) + name + body + zlib.crc32(name + body).to_bytes(4)


def _chunks(data: bytes) -> Iterator[bytes]:
    """Those after the header, whole."""
    start, name = _HEADER_END, b""
    while name != b"IEND" and start + 8 <= len(data):
        length, name = struct.unpack_from(">L4s", data, start)
        yield data[start : (start := start + length + 12)]
