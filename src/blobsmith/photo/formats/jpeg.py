"""JPEG. Saved as a JPEG again, it keeps every block that the edit didn't touch."""

import re
import struct
from dataclasses import replace
from typing import Any, cast

import numpy as np
from PIL import JpegImagePlugin
from PIL.ExifTags import Base

from blobsmith.arrays import Pixels
from blobsmith.notes import note
from blobsmith.photo.exif import as_stored
from blobsmith.photo.formats.decoded import Decoded, decode_image, open_image
from blobsmith.photo.formats.encoded import encode_image
from blobsmith.photo.formats.segments import END, Parts
from blobsmith.photo.metadata import Metadata
from blobsmith.photo.orientation import opposite, upright
from blobsmith.photo.photo import Photo
from blobsmith.photo.xmp import clean_xmp

_IPTC_RESOURCE, _PATH_RESOURCES = 0x0404, range(2000, 2998)
_SEGMENT_BYTES = 65500  # What fits in one marker segment beside its header.
_VIDEO = re.compile(rb"ftyp(mp4|iso|qt|3g|avc)|MotionPhoto_Data")


def decode(data: bytes) -> Decoded:
    image, trailer = _opened(data), Parts.of(data).trailer
    # If bytes that are added change the picture, the decoder still wanted some.
    if trailer is None and _opened(data + b"\xaa" * 64).tobytes() != image.tobytes():
        raise OSError("the picture's end is missing")
    resources = image.info.get("photoshop", {})
    embedded = {
        "extra images": "mp" in image.info,
        "video": _VIDEO.search(trailer or b""),
        "Photoshop paths": any(number in _PATH_RESOURCES for number in resources),
    }
    decoded = decode_image(image)
    options: dict[str, Any] = {
        "progressive": "progressive" in image.info,
        "comment": image.info.get("comment"),
    }
    if image.mode != "CMYK":
        options |= {"quality": -1, "qtables": image.quantization}
        options["subsampling"] = max(JpegImagePlugin.get_sampling(image), 0)
    decoded.metadata = replace(
        decoded.metadata,
        iptc=resources.get(_IPTC_RESOURCE, b""),
        options=options,
        dropped=frozenset(kind for kind, present in embedded.items() if present),
    )
    return decoded


def encode(photo: Photo) -> bytes:
    is_own = photo.metadata.format == "JPEG" and photo.metadata.source
    return (is_own and _spliced(photo)) or _encoded(photo.pixels, photo.metadata)


def _opened(data: bytes) -> JpegImagePlugin.JpegImageFile:
    """A second end marker does no harm, and viewers forgive a missing one."""
    return cast(JpegImagePlugin.JpegImageFile, open_image(data + END, "JPEG"))


def _spliced(photo: Photo) -> bytes | None:
    """None if the source's blocks can't hold it: it is cropped, say, or the source is CMYK."""
    from blobsmith.photo.formats.blocks import with_blocks

    metadata, image = photo.metadata, _opened(photo.metadata.source)
    source, orientation = Parts.of(metadata.source), image.getexif().get(Base.Orientation, 1)
    pixels, before = upright(photo.pixels, opposite(orientation)), np.asarray(image)
    if pixels.shape != before.shape or not source.frame:
        return None
    if orientation != 1:
        exif = as_stored(metadata.exif, orientation, *image.size)
        xmp, _ = clean_xmp(metadata.xmp, opposite(orientation))
        metadata = replace(metadata, exif=exif, xmp=xmp)
    changed = np.logical_or.reduce([*np.moveaxis(np.atleast_3d(pixels != before), 2, 0)])
    drawn = Parts.of(with_blocks(source.file([]), pixels, changed, source.is_ycc))
    stub = Parts.of(_encoded(np.zeros((1, 1), np.uint8), metadata))
    return drawn.with_ids(source.ids).file([*source.colour_marks, *stub.metadata])


def _encoded(pixels: Pixels, metadata: Metadata) -> bytes:
    options = {"quality": 95, "subsampling": 0} | metadata.options_for("JPEG")
    options |= {"exif": _fitting("EXIF", metadata.exif), "xmp": _fitting("XMP", metadata.xmp)}
    if iptc := _fitting("IPTC", metadata.iptc):
        resource = struct.pack(">4sHHL", b"8BIM", _IPTC_RESOURCE, 0, len(iptc)) + iptc
        body = b"Photoshop 3.0\0" + resource + bytes(len(iptc) % 2)
        options["extra"] = b"\xff\xed" + struct.pack(">H", len(body) + 2) + body
    return encode_image(pixels, "JPEG", metadata, options)


def _fitting(name: str, block: bytes) -> bytes:
    if len(block) <= _SEGMENT_BYTES:
        return block
    note(f"left out the {name} metadata, which is too long for a JPEG; TIFF would keep it")
    return b""
