"""Metadata in a JPEG's segments. A block that is too long for one runs on in the next."""

import hashlib
import re
import struct
from collections.abc import Iterator
from dataclasses import replace

from blobsmith.photo.formats.jpeg.segments import (
    APP1,
    APP2,
    APP13,
    COMMENT,
    LONGEST_BODY,
    Parts,
    segment,
)
from blobsmith.photo.metadata import Metadata, Text, exif, photoshop, xmp
from blobsmith.photo.metadata.fields import Field

XMP = b"http://ns.adobe.com/xap/1.0/\0"
_XMP_NAME = re.compile(rb"(http|XMP\0)://ns.adobe.com/xap/1.0/\0")  # Many files spoil its start.
_MORE_XMP = b"http://ns.adobe.com/xmp/extension/\0"
PROFILE, _PHOTOSHOP = b"ICC_PROFILE\0", b"Photoshop 3.0\0"
_PIECE = struct.Struct(">32sLL")  # Of extended XMP: the whole's digest and length, and the offset.
_FIRST_XMP_BYTES = 60_000  # Leaves room for the digest.


def profile_in(parts: Parts) -> bytes | None:
    """Pillow misses one that follows the frame's header."""
    return b"".join(one[2:] for one in sorted(parts.bodies(APP2, PROFILE))) or None


def read(parts: Parts, metadata: Metadata) -> Metadata:
    tiff, packet = b"".join(parts.bodies(APP1, exif.PREFIX)), b""
    for one in parts.bodies(APP1, b""):
        if name := _XMP_NAME.match(one):
            packet = xmp.merged(packet, one[name.end() :])
    pieces = sorted(one for one in parts.bodies(APP1, _MORE_XMP) if one[:32] in packet)
    resources = b"".join(parts.bodies(APP13, _PHOTOSHOP))
    comments = parts.bodies(COMMENT, b"")
    return replace(
        metadata,
        exif=tiff and exif.PREFIX + tiff,
        xmp=xmp.merged(packet, b"".join(one[_PIECE.size :] for one in pieces)),
        iptc=photoshop.iptc_in(resources),
        photoshop=resources,
        texts=tuple(Text(Field("Comment", one), segment(COMMENT, one)) for one in comments),
    )


def written(metadata: Metadata) -> Iterator[bytes]:
    yield from _run_on(APP1, exif.PREFIX, metadata.exif.removeprefix(exif.PREFIX))
    yield from _xmp_segments(metadata.xmp)
    pieces = _pieces(metadata.profile or b"", len(PROFILE) + 2)
    for number, piece in enumerate(pieces.values(), 1):
        yield segment(APP2, PROFILE + bytes([number, len(pieces)]) + piece)
    yield from _run_on(APP13, _PHOTOSHOP, photoshop.with_iptc(metadata.photoshop, metadata.iptc))
    if metadata.format == "JPEG":
        yield from (text.stored for text in metadata.texts)


def _xmp_segments(packet: bytes) -> Iterator[bytes]:
    """As part 3 of the XMP specification extends it, in section 1.1.3.1."""
    if len(XMP + packet) <= LONGEST_BODY:
        yield from _run_on(APP1, XMP, packet)
        return
    first, rest = xmp.split(packet, _FIRST_XMP_BYTES)
    digest = hashlib.md5(rest, usedforsecurity=False).hexdigest().upper()
    pointer = f'xmlns:xmpNote="http://ns.adobe.com/xmp/note/" xmpNote:HasExtendedXMP="{digest}"'
    yield segment(APP1, XMP + xmp.merged(first, xmp.packet_of(pointer) if rest else b""))
    for at, piece in _pieces(rest, len(_MORE_XMP) + _PIECE.size).items():
        yield segment(APP1, _MORE_XMP + _PIECE.pack(digest.encode(), len(rest), at) + piece)


def _run_on(marker: int, name: bytes, block: bytes) -> Iterator[bytes]:
    return (segment(marker, name + piece) for piece in _pieces(block, len(name)).values())


def _pieces(block: bytes, header_bytes: int) -> dict[int, bytes]:
    """By their offsets."""
    room = LONGEST_BODY - header_bytes
    return {at: block[at : at + room] for at in range(0, len(block), room)}
