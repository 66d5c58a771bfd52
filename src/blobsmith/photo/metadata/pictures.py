"""Telling from a value's content whether it may hold a picture."""

import binascii
import io
import re
import struct
from collections.abc import Iterator
from contextlib import suppress

from PIL import Image

from blobsmith.photo.metadata.fields import Field

# Data that we can't read might be bare pixels, or compressed ones. This many make a small face.
_OPAQUE_BYTES = 1000
_FEWEST_SYMBOLS = 10  # In encoded data. Padding has fewer.
_ENCODED = re.compile(rb"(?:[!#-~]{60,}+\s*+)+")  # Words are shorter, and JSON has quotes.
_CONTROL = re.compile(rb"[\1-\x08\x0e-\x1a]")
_BASE64, _HEX = re.compile(rb"[\w+/-]{40,}"), re.compile(rb"(?:[0-9a-fA-F]{2}){20,}")
_JPEG = re.compile(rb"\xd8\xff[\xc0-\xfe]")  # Minolta and Sony spoil the byte before it.
_SCAN, _END = 0xDA, b"\xff\xd9"
_TIFF = re.compile(rb"II\*\0|MM\0\*")
_OTHERS = re.compile(
    rb"\x89PNG\r\n|GIF8[79]a|RIFF....WEBP|\0\0\0.ftyp|\0\0\0\x0c(jP  |JXL )|\xff\x4f\xff\x51\0"
    rb"|BM....\0\0\0\0..\0\0[\x0c\x28\x6c\x7c]\0\0\0|8BPS\0[\1\2]\0\0|P[56]\s\d+\s\d+\s\d+\s|%PDF-\d|<svg\b",
    re.DOTALL,
)
_COLOUR_TABLES = b"curv", b"mft1", b"mft2", b"mAB ", b"mBA ", b"mpet", b"vcgt"
_ICC_ID, _ICC_TAGS = slice(84, 100), 128


def may_hold_picture(field: Field) -> bool:
    value = field.value
    is_binary = field.is_binary or len(_CONTROL.findall(value)) > len(value) / 100
    if is_binary and len(value) - value.count(0) > _OPAQUE_BYTES:
        return True
    return holds_picture(value) or any(
        len(run) > _OPAQUE_BYTES and len(set(run)) > _FEWEST_SYMBOLS
        for run in _ENCODED.findall(value)
    )


def holds_picture(data: bytes) -> bool:
    """In a format that we know, as it is or spelt in base64 or hexadecimal."""
    return any(map(_has_signature, (data, *_decoded(data))))


def without_jpegs(data: bytes) -> bytes:
    """Zeros stand in their place, so that everything else stays where it is."""
    blanked = bytearray(data)
    for start, end in _jpegs_in(data):
        blanked[start:end] = bytes(end - start)
    return bytes(blanked)


def profile_without_pictures(profile: bytes) -> bytes:
    """An ICC profile may have any private tags beside those that describe colours."""
    blanked = bytearray(profile)
    with suppress(struct.error):
        for index in range(*struct.unpack_from(">L", profile, _ICC_TAGS)):
            start, length = struct.unpack_from(">4xLL", profile, _ICC_TAGS + 4 + 12 * index)
            tag = profile[start : start + length]
            if not tag.startswith(_COLOUR_TABLES) and holds_picture(tag):
                blanked[start + 8 : start + len(tag)] = bytes(len(tag) - 8)  # Its type stays.
                blanked[_ICC_ID] = bytes(16)
    return bytes(blanked)


def _has_signature(data: bytes) -> bool:
    tiffs = (_is_picture(data[found.start() :]) for found in _TIFF.finditer(data))
    return bool(_OTHERS.search(data)) or any(_jpegs_in(data)) or any(tiffs)


def _is_picture(tiff: bytes) -> bool:
    """Maker notes have TIFF's layout too."""
    try:
        Image.open(io.BytesIO(tiff), formats=["TIFF"])
    except (OSError, ValueError, Image.DecompressionBombError):
        return False
    return True


def _jpegs_in(data: bytes) -> Iterator[tuple[int, int]]:
    """Where each starts and ends. Three bytes may match by chance, but no chain of segments."""
    for found in _JPEG.finditer(data):
        at = found.start() + 1
        while at + 1 < len(data) and data[at] == 0xFF and data[at + 1] != _SCAN:
            at += 2 + int.from_bytes(data[at + 2 : at + 4])
        if at > found.end() and data[at : at + 2] == bytes([0xFF, _SCAN]):
            end = data.find(_END, at)
            yield max(found.start() - 1, 0), len(data) if end < 0 else end + len(_END)


def _decoded(text: bytes) -> Iterator[bytes]:
    text = re.sub(rb"\\[nr]|[\r\n\\]", b"", text)
    for run in _HEX.findall(text.replace(b" ", b"")):
        yield binascii.unhexlify(run)
    for run in _BASE64.findall(text):
        run = run.translate(bytes.maketrans(b"-_", b"+/"))
        for skipped in range(4):  # Whatever stands before it may run into it.
            yield binascii.a2b_base64(run[skipped:][: (len(run) - skipped) // 4 * 4])
