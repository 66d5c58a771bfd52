"""JPEG, saved again with its own quantisation tables and subsampling so that it loses least."""

import struct
from dataclasses import replace
from typing import Any, cast

from PIL import JpegImagePlugin

from blobsmith.notes import note
from blobsmith.photo.formats.decoded import Decoded, decode_image, open_image
from blobsmith.photo.formats.encoded import encode_image
from blobsmith.photo.photo import Photo

_IPTC_RESOURCE = 0x0404
_SEGMENT_BYTES = 65500  # What fits in one marker segment beside its header.


def decode(data: bytes) -> Decoded:
    image = cast(JpegImagePlugin.JpegImageFile, open_image(data, "JPEG"))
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
        iptc=image.info.get("photoshop", {}).get(_IPTC_RESOURCE, b""),
        options=options,
        dropped=frozenset({"extra images"} if "mp" in image.info else ()),
    )
    return decoded


def encode(photo: Photo) -> bytes:
    metadata = photo.metadata
    options = {"quality": 95, "subsampling": 0} | metadata.options_for("JPEG")
    options |= {"exif": _fitting("EXIF", metadata.exif), "xmp": _fitting("XMP", metadata.xmp)}
    if iptc := _fitting("IPTC", metadata.iptc):
        resource = struct.pack(">4sHHL", b"8BIM", _IPTC_RESOURCE, 0, len(iptc)) + iptc
        body = b"Photoshop 3.0\0" + resource + bytes(len(iptc) % 2)
        options["extra"] = b"\xff\xed" + struct.pack(">H", len(body) + 2) + body
    return encode_image(photo.pixels, "JPEG", metadata, options)


def _fitting(name: str, block: bytes) -> bytes:
    if len(block) <= _SEGMENT_BYTES:
        return block
    note(f"left out the {name} metadata, which is too long for a JPEG; TIFF would keep it")
    return b""
