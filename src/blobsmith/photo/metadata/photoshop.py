"""Photoshop's image resources, in which a JPEG also keeps its IPTC records."""

import struct
from collections.abc import Iterator

from blobsmith.photo.metadata.fields import Field, Goes

_SIGNATURE = b"8BIM"
_IPTC, _IPTC_DIGEST = 0x0404, 0x0425
_COPIES = _IPTC, 0x040F, 0x0422, 0x0423, 0x0424  # Of the IPTC, profile, EXIF and XMP blocks.
_NAMES = {0x0409: "Thumbnail", 0x040C: "Thumbnail"} | dict.fromkeys(
    (0x0401, *range(2000, 3001)), "Photoshop paths"
)


def iptc_in(resources: bytes) -> bytes:
    return next((value for number, value, _ in _resources(resources) if number == _IPTC), b"")


def with_iptc(resources: bytes, records: bytes) -> bytes:
    header = struct.pack(">4sH2xL", _SIGNATURE, _IPTC, len(records))
    return (records and header + records + bytes(len(records) % 2)) + resources


def sifted(resources: bytes, goes: Goes, *, has_same_iptc: bool) -> bytes:
    """A digest that doesn't match would tell readers to distrust the XMP."""
    stale = _COPIES if has_same_iptc else (*_COPIES, _IPTC_DIGEST)
    return b"".join(
        stored
        for number, _, stored in _resources(resources)
        if number not in stale
        and not goes(Field(_NAMES.get(number, f"Photoshop resource {number}"), stored, True))
    )


def _resources(data: bytes) -> Iterator[tuple[int, bytes, bytes]]:
    """Each one's number, its value, and all its bytes."""
    at = 0
    while data.startswith(_SIGNATURE, at) and at + 12 <= len(data):
        start = at + 12 + data[at + 6] // 2 * 2  # After a name that is padded to an even length.
        length = int.from_bytes(data[start - 4 : start])
        end, padding = start + length, bytes(length % 2)
        yield int.from_bytes(data[at + 4 : at + 6]), data[start:end], data[at:end] + padding
        at = end + len(padding)
