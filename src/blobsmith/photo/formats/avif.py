"""AVIF. Pillow stops at 8 bits, so other libraries handle the pixels of deeper files."""

import re
from dataclasses import replace
from functools import partial

import cv2
import imagecodecs
import numpy as np

from blobsmith.arrays import from_unit, to_unit
from blobsmith.notes import note
from blobsmith.photo import colour
from blobsmith.photo.formats.decoded import Decoded, decode_image, open_image
from blobsmith.photo.formats.encoded import encode_image
from blobsmith.photo.formats.sizing import sized_like_its_source
from blobsmith.photo.photo import Photo

_QUALITY = 90
# Flags in the third byte of the AV1 configuration.
_HIGH_DEPTH, _TWELVE_BITS, _HALF_CHROMA = 0x40, 0x20, 0x04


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
    sampling = "4:2:0" if flags & _HALF_CHROMA else "4:4:4"
    options = {"samples": decoded.pixels.size, "subsampling": sampling}
    decoded.metadata = replace(metadata, options=options)
    return decoded


def encode(photo: Photo) -> bytes:
    if photo.pixels.dtype != np.uint8 and not cv2.haveImageWriter(".avif"):
        note(
            "OpenCV can't write AVIF on this system, so it holds 8 bits; PNG or TIFF would keep all"
        )
        photo = Photo(from_unit(to_unit(photo.pixels), np.uint8), photo.metadata)
    if own := photo.metadata.options_for("AVIF"):
        return sized_like_its_source(photo, partial(_encoded, subsampling=own["subsampling"]))
    return _encoded(photo, _QUALITY, "4:4:4")


def _encoded(photo: Photo, quality: int, subsampling: str) -> bytes:
    metadata = photo.metadata
    if photo.pixels.dtype == np.uint8:
        options = {"quality": quality, "subsampling": subsampling, "speed": 8}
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
    settings = [cv2.IMWRITE_AVIF_DEPTH, bits, cv2.IMWRITE_AVIF_QUALITY, quality]
    done, data = cv2.imencodeWithMetadata(
        ".avif", bgra, list(given), list(given.values()), settings
    )
    if not done:
        raise OSError("OpenCV could not encode it")
    return data.tobytes()
