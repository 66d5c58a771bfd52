"""WebP: lossless, unless the source was a lossy WebP."""

import struct
from dataclasses import replace

from blobsmith.photo.formats.decoded import Decoded, decode_image, open_image
from blobsmith.photo.formats.encoded import encode_image
from blobsmith.photo.photo import Photo


def decode(data: bytes) -> Decoded:
    decoded = decode_image(open_image(data, "WEBP"))
    if _is_lossy(data):
        decoded.metadata = replace(decoded.metadata, options={"lossless": False, "quality": 95})
    return decoded


def encode(photo: Photo) -> bytes:
    # Without `exact`, the encoder changes the colours of transparent pixels.
    options = {"lossless": True, "exact": True} | photo.metadata.options_for("WebP")
    return encode_image(photo.pixels, "WEBP", photo.metadata, options)


def _is_lossy(data: bytes) -> bool:
    start = 12
    while start + 8 <= len(data):
        name, length = struct.unpack_from("<4sL", data, start)
        if name == b"VP8 ":
            return True
        start += 8 + length + length % 2
    return False
