"""The properties of the main picture in an AVIF or HEIC file (ISO/IEC 23008-12)."""

import struct
from collections.abc import Iterator
from fractions import Fraction

from blobsmith.geometry import Box

_VERSIONED = 4  # The bytes of version and flags with which some boxes start.


def properties(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Each one's name and content. There are none in a film that has no still picture."""
    meta = dict(_boxes(dict(_boxes(data)).get(b"meta", b"")[_VERSIONED:]))
    if b"pitm" in meta:
        main, groups = int.from_bytes(meta[b"pitm"][_VERSIONED:]), dict(_boxes(meta[b"iprp"]))
        known = list(_boxes(groups[b"ipco"]))
        yield from (known[number - 1] for number in _numbers(groups[b"ipma"], main) if number)


def shown_part(data: bytes, stored: Box) -> Box:
    """The clean aperture, which is a size and the offset of its middle."""
    if not (aperture := dict(properties(data)).get(b"clap")):
        return stored
    width, height, dx, dy = (Fraction(*one) for one in struct.iter_unpack(">lL", aperture))
    x, y = int((stored.width - width) / 2 + dx), int((stored.height - height) / 2 + dy)
    return Box(x, y, x + int(width), y + int(height)) & stored or stored


def _numbers(table: bytes, item: int) -> Iterator[int]:
    """Of an item's properties, from 1. Their top bit says whether they are essential."""
    id_size, size, at = 4 if table[0] else 2, 2 if table[3] & 1 else 1, _VERSIONED + 4
    while at < len(table):
        start, count = at + id_size + 1, table[at + id_size]
        if int.from_bytes(table[at : at + id_size]) == item:
            for place in range(start, start + count * size, size):
                yield int.from_bytes(table[place : place + size]) % 2 ** (8 * size - 1)
        at = start + count * size


def _boxes(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    at = 0
    while at + 8 <= len(data):
        (size, name), start = struct.unpack_from(">L4s", data, at), at + 8
        if size == 1:  # The true size follows, in 64 bits.
            size, start = int.from_bytes(data[start : start + 8]), start + 8
        at = max(at + size, start) if size else len(data)
        yield name, data[start:at]
