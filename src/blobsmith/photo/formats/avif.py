"""AVIF. Pillow stops at 8 bits, so other libraries handle the pixels of deeper files."""

import re
from dataclasses import replace

import cv2
import imagecodecs
import numpy as np

from blobsmith.arrays import from_unit, to_unit
from blobsmith.photo import colour
from blobsmith.photo.formats.decoded import Decoded, decode_image, open_image
from blobsmith.photo.formats.encoded import encode_image
from blobsmith.photo.photo import Photo

_QUALITY = 90
_HIGH_DEPTH, _TWELVE_BITS = 0x40, 0x20  # Flags in the third byte of the AV1 configuration.


def decode(data: bytes) -> Decoded:
    decoded = decode_image(open_image(data, "AVIF"))
    header = data[: data.find(b"mdat")]
    metadata = decoded.metadata
    if not metadata.profile and (codes := re.search(rb"colrnclx\0(.)\0(.)", header, re.DOTALL)):
        metadata = replace(metadata, profile=colour.profile_from_codes(codes[1][0], codes[2][0]))
    if b"tmap" in header:
        metadata = replace(metadata, dropped=frozenset({"HDR gain map"}))
    flags = header[header.index(b"av1C") + 6]
    if flags & _HIGH_DEPTH and (deep := imagecodecs.avif_decode(data, index=0)).dtype == np.uint16:
        bits = 12 if flags & _TWELVE_BITS else 10
        decoded.pixels = from_unit(deep / np.float32(2**bits - 1), np.uint16)
        metadata = replace(metadata, bits=bits)
    decoded.metadata = metadata
    return decoded


def encode(photo: Photo) -> bytes:
    metadata = photo.metadata
    if photo.pixels.dtype == np.uint8:
        options = {"quality": _QUALITY, "subsampling": "4:4:4", "speed": 8}
        return encode_image(photo.pixels, "AVIF", metadata, options)

    bits = metadata.bits or 12
    bgra = np.rint(to_unit(photo.pixels) * (2**bits - 1)).astype(np.uint16)
    bgra[..., :3] = bgra[..., 2::-1].copy()
    blocks = {
        cv2.IMAGE_METADATA_ICCP: metadata.profile,
        cv2.IMAGE_METADATA_EXIF: metadata.exif.removeprefix(b"Exif\0\0"),
        cv2.IMAGE_METADATA_XMP: metadata.xmp,
    }
    given = {kind: np.frombuffer(block, np.uint8) for kind, block in blocks.items() if block}
    settings = [cv2.IMWRITE_AVIF_DEPTH, bits, cv2.IMWRITE_AVIF_QUALITY, _QUALITY]
    done, data = cv2.imencodeWithMetadata(
        ".avif", bgra, list(given), list(given.values()), settings
    )
    if not done:
        raise OSError("OpenCV could not encode it")
    return data.tobytes()
