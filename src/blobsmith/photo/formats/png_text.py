"""A PNG's text chunks, in which programs also keep whole blocks of metadata."""

import re
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace

from blobsmith.notes import note
from blobsmith.photo.metadata import Metadata, Text, exif, photoshop
from blobsmith.photo.metadata.fields import Field

NAMES = b"tEXt", b"zTXt", b"iTXt"
_XMP, _RAW_PROFILE = "XML:com.adobe.xmp", "Raw profile type "
_COPIES = "exif:", "tiff:"  # ImageMagick's, of tags that we rewrite.
_LONGEST = 2**26  # All the texts together, unpacked.
_HEX_DUMP = re.compile(rb"\s*(?:\D.*\n)?\s*\d+\s+([\s0-9a-fA-F]*)")  # Name, length and data.


def read(chunks: Iterable[bytes], metadata: Metadata) -> Metadata:
    room = _LONGEST
    for chunk in chunks:
        keyword, _, body = chunk[8:-4].partition(b"\0")
        name = keyword.decode("latin-1")
        try:
            text = _unpacked(chunk[4:8], body, room)
        except (zlib.error, ValueError):
            note(f"left out the PNG's text {name!r}, which is malformed or above 64 MB", "file")
            continue
        room -= len(text)
        if name == _XMP:
            metadata = replace(metadata, xmp=text)
        elif name.startswith(_RAW_PROFILE):
            metadata = _with_raw_profile(metadata, Text(Field(name, text), chunk))
        elif not name.startswith(_COPIES):
            metadata = replace(metadata, texts=(*metadata.texts, Text(Field(name, text), chunk)))
    return metadata


def written(metadata: Metadata) -> Iterator[tuple[bytes, bytes]]:
    """The chunks for the blocks that PNG has no other place for."""
    if metadata.xmp:
        yield b"iTXt", _XMP.encode() + bytes(5) + metadata.xmp
    if block := photoshop.with_iptc(metadata.photoshop, metadata.iptc):
        dump = f"\nIPTC profile\n{len(block):8}\n{block.hex(chr(10), -36)}\n"
        yield b"zTXt", f"{_RAW_PROFILE}iptc\0\0".encode() + zlib.compress(dump.encode())


def _unpacked(kind: bytes, body: bytes, limit: int) -> bytes:
    if kind == b"iTXt":
        _language, _translated_name, text = body[2:].split(b"\0", 2)
    else:
        text = body if kind == b"tEXt" else body[1:]
    if kind == b"zTXt" or (kind == b"iTXt" and body[0]):
        text = (stream := zlib.decompressobj()).decompress(text, max(limit, 1))
        if not stream.eof:
            raise ValueError
    return text


def _with_raw_profile(metadata: Metadata, text: Text) -> Metadata:
    """ImageMagick stores blocks as hexadecimal text, whose declared length may be wrong."""
    kind, dump = (
        text.field.name.removeprefix(_RAW_PROFILE).lower(),
        _HEX_DUMP.match(text.field.value),
    )
    digits = b"".join(dump[1].split()).decode() if dump else ""
    block = bytes.fromhex(digits[: len(digits) // 2 * 2])
    if kind == "exif" or block.startswith(exif.PREFIX):
        return replace(metadata, exif=metadata.exif or block)
    if kind == "xmp":
        return replace(metadata, xmp=metadata.xmp or block)
    if kind in ("icc", "icm"):
        return replace(metadata, profile=metadata.profile or block or None)
    if block.startswith(b"8BIM"):
        return replace(metadata, photoshop=block, iptc=photoshop.iptc_in(block) or metadata.iptc)
    if block.startswith(b"\x1c"):
        return replace(metadata, iptc=block)
    return replace(metadata, texts=(*metadata.texts, text))
