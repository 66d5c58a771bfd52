"""WebP: lossless, unless the source was a lossy WebP."""

import struct
from dataclasses import replace

from blobsmith.photo.formats.decoded import Decoded, decode_image, open_image
from blobsmith.photo.formats.encoded import encode_image
from blobsmith.photo.formats.quality import sized_like_its_source
from blobsmith.photo.photo import Photo


def decode(data: bytes) -> Decoded:
    decoded = decode_image(open_image(data, "WEBP"))
    if _is_lossy(data):
        decoded.metadata = replace(decoded.metadata, options={"samples": decoded.pixels.size})
    return decoded


def encode(photo: Photo) -> bytes:
    if photo.metadata.options_for("WebP"):
        return sized_like_its_source(photo, _lossy)
    # Without `exact`, the encoder changes the colours of transparent pixels.
    return encode_image(photo.pixels, "WEBP", photo.metadata, {"lossless": True, "exact": True})


def _lossy(photo: Photo, quality: int) -> bytes:
    return encode_image(photo.pixels, "WEBP", photo.metadata, {"quality": quality, "exact": True})


def _is_lossy(data: bytes) -> bool:
    start = 12
    while start + 8 <= len(data):
        name, length = struct.unpack_from("<4sL", data, start)
        if name == b"VP8 ":
            return True
        start += 8 + length + length % 2
    return False
