"""AVIF. Pillow stops at 8 bits, so other libraries handle the pixels of deeper files."""

import re
from dataclasses import replace
from functools import partial
from typing import Any

import cv2
import imagecodecs
import numpy as np

from blobsmith.arrays import Pixels, from_unit, to_unit
from blobsmith.errors import BlobsmithError
from blobsmith.geometry import Box
from blobsmith.notes import note
from blobsmith.photo.formats import boxes
from blobsmith.photo.formats.decoded import Decoded, decode_image, open_image
from blobsmith.photo.formats.encoded import encode_image
from blobsmith.photo.formats.quality import sized_like_its_source
from blobsmith.photo.photo import Photo
from blobsmith.photo.profiles import profile_from_codes

_QUALITY = 90
_CODES = re.compile(rb"colrnclx\0(.)\0(.)", re.DOTALL)  # Of the primaries and the curve.
# Flags in the third byte of the AV1 configuration.
_HIGH_DEPTH, _TWELVE_BITS, _HALF_CHROMA = 0x40, 0x20, 0x04


def decode(data: bytes) -> Decoded:
    decoded = decode_image(open_image(data, "AVIF"))
    header = data[: data.find(b"mdat")]
    metadata, options = decoded.metadata, dict[str, Any]()
    if not metadata.profile and (codes := _CODES.search(header)):
        options["codes"] = codes[0]
        metadata = replace(metadata, profile=profile_from_codes(codes[1][0], codes[2][0]))
    if b"tmap" in header:
        metadata = replace(metadata, dropped=frozenset({"HDR gain map"}))
    flags = header[header.index(b"av1C") + 6]
    if flags & _HIGH_DEPTH and (deep := _still_picture(data)).dtype == np.uint16:
        bits = 12 if flags & _TWELVE_BITS else 10
        decoded.pixels = from_unit(deep / np.float32(2**bits - 1), np.uint16)
        metadata = replace(metadata, bits=bits)
    options["samples"] = decoded.pixels.size
    options["subsampling"] = "4:2:0" if flags & _HALF_CHROMA else "4:4:4"
    decoded.pixels = decoded.pixels[boxes.shown_part(data, Box.of(decoded.pixels)).slices]
    decoded.metadata = replace(metadata, options=options)
    return decoded


def encode(photo: Photo) -> bytes:
    if photo.pixels.dtype != np.uint8 and not cv2.haveImageWriter(".avif"):
        note(
            "OpenCV can't write AVIF here, so it holds 8 bits; PNG or TIFF would keep all",
            "file",
        )
        photo = Photo(from_unit(to_unit(photo.pixels), np.uint8), photo.metadata)
    if not (own := photo.metadata.options_for("AVIF")):
        return _encoded(photo, _QUALITY, "4:4:4")
    data = sized_like_its_source(photo, partial(_encoded, subsampling=own["subsampling"]))
    # Neither encoder takes the codes, and viewers disagree on what some of them mean.
    return _CODES.sub(lambda ours: own.get("codes", ours[0]), data, count=1)


def _still_picture(data: bytes) -> Pixels:
    """Asking imagecodecs for one frame of several crashes it. This brand makes libavif read one."""
    if not any(boxes.properties(data)):
        raise BlobsmithError("it is a film of over 8 bits with no still picture; export a frame")
    return imagecodecs.avif_decode(data[:8] + b"avif" + data[12:])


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
