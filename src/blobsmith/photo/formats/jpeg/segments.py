"""The parts of a JPEG file: segments of tables and metadata, the scans, and what trails them."""

import re
import struct
from dataclasses import dataclass, replace
from itertools import filterfalse
from typing import Self

START, END = b"\xff\xd8", b"\xff\xd9"
APP1, APP2, APP13, COMMENT = 0xE1, 0xE2, 0xED, 0xFE
LONGEST_BODY = 2**16 - 3
_JFIF, _ADOBE, _SCAN, _FILL = 0xE0, 0xEE, 0xDA, 0xFF
_USUAL_FRAMES = 0xC0, 0xC1, 0xC2  # Baseline, extended and progressive.
_IDS = slice(10, None, 3)  # Of the components, in a frame's header.


@dataclass(frozen=True)
class Parts:
    segments: list[bytes]  # Those before the first scan, each with its marker.
    scans: bytes
    trailer: bytes | None  # None if the end marker is missing.

    @classmethod
    def of(cls, data: bytes) -> Self:
        segments, at = [], len(START)
        while data[(at := data.index(_FILL, at)) + 1] != _SCAN:
            if data[at + 1] in (_FILL, 0):
                at += 1
                continue
            segments.append(data[at : (at := at + 2 + struct.unpack_from(">H", data, at + 2)[0])])
        scans, end, trailer = data[at:].partition(END)
        return cls(segments, scans, trailer if end else None)

    @property
    def frame(self) -> bytes:
        """Its header. Empty for the rare lossless and arithmetic kinds."""
        return next((one for one in self.segments if one[1] in _USUAL_FRAMES), b"")

    @property
    def bits(self) -> int | None:
        return self.frame[4] if self.frame else None

    @property
    def ids(self) -> bytes:
        return self.frame[_IDS]

    @property
    def metadata(self) -> list[bytes]:
        return [one for one in self.segments if _is_extra(one) and one[1] not in (_JFIF, _ADOBE)]

    @property
    def colour_marks(self) -> list[bytes]:
        """The segments that say what the components stand for. JFIF's loses its thumbnail."""
        jfif = (b"\xff\xe0\0\x10" + one[4:16] + bytes(2) for one in self._named(_JFIF, b"JFIF\0"))
        return [*jfif, *self._named(_ADOBE, b"Adobe")]

    @property
    def is_ycc(self) -> bool:
        """Or else grey or RGB. These are libjpeg's rules."""
        if len(self.ids) != 3 or self._named(_JFIF, b"JFIF\0"):
            return len(self.ids) == 3
        return adobe[0][15] != 0 if (adobe := self._named(_ADOBE, b"Adobe")) else self.ids != b"RGB"

    def with_ids(self, ids: bytes) -> Self:
        """jpeglib numbers the components from 0, which JFIF doesn't allow."""
        table, frame, scans = (
            bytes.maketrans(self.ids, ids),
            *map(bytearray, (self.frame, self.scans)),
        )
        frame[_IDS] = ids
        for start in (found.start() for found in re.finditer(b"\xff\xda", self.scans)):
            named = slice(start + 5, start + 5 + 2 * scans[start + 4], 2)
            scans[named] = scans[named].translate(table)
        segments = [bytes(frame) if one == self.frame else one for one in self.segments]
        return replace(self, segments=segments, scans=bytes(scans))

    def file(self, extras: list[bytes]) -> bytes:
        """The picture, with no other segments of metadata than these."""
        return b"".join([START, *extras, *filterfalse(_is_extra, self.segments), self.scans, END])

    def bodies(self, marker: int, name: bytes) -> list[bytes]:
        """What follows the name, in each segment of that kind."""
        return [one[4 + len(name) :] for one in self._named(marker, name)]

    def _named(self, marker: int, name: bytes) -> list[bytes]:
        return [one for one in self.segments if one[1] == marker and one.startswith(name, 4)]


def segment(marker: int, body: bytes) -> bytes:
    return struct.pack(">BBH", _FILL, marker, len(body) + 2) + body


def _is_extra(segment: bytes) -> bool:
    return segment[1] == COMMENT or segment[1] >> 4 == 0xE
