"""EXIF's directories. Values stay the bytes that they were, in the byte order that they had.

Pillow's own writer guesses types, and moves the maker note away from the offsets inside it.
"""

import struct
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self, TypeAlias

from PIL.ExifTags import GPSTAGS, IFD, TAGS, Base, Interop
from PIL.TiffTags import ASCII, BYTE, LONG, SHORT, UNDEFINED

from blobsmith.geometry import Box
from blobsmith.notes import note
from blobsmith.photo.metadata.fields import Field, Goes

PREFIX = b"Exif\0\0"
_SIZES = dict(enumerate([1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8], 1)) | {129: 1}  # By type.
_INTEGERS = {1: "B", 3: "H", 4: "L", 13: "L", 16: "Q", 18: "Q"}
_TEXT_TYPES = ASCII, 129  # The second is EXIF 3's UTF-8.
_GROUPS: dict[int | None, tuple[int, ...]] = {
    None: (IFD.Exif, IFD.GPSInfo),
    IFD.Exif: (IFD.Interop,),
}
_ORDERS: dict[bytes, Literal["<", ">"]] = {b"II": "<", b"MM": ">"}
_BIG_TIFF = 43
_FARTHEST_NOTE = 2**16  # Only a TIFF's can lie further in, behind all its pixels.
# These point into the old file, or hold whole blocks that are read in their own right.
_FOREIGN = {
    *(Base.StripOffsets, Base.StripByteCounts, Base.TileOffsets, Base.TileByteCounts),
    *(Base.FreeOffsets, Base.FreeByteCounts, Base.SubIFDs, Base.DNGPrivateData),
    *(Base.JpegIFOffset, Base.JpegIFByteCount, IFD.Exif, IFD.GPSInfo, IFD.Interop),
    *(Base.XMLPacket, Base.IPTCNAA, Base.ImageResources, Base.InterColorProfile),
}
_GEOTIFF = 33550, 33922, 34264, 34735, 34736, 34737, 42112, 50844
_NAMES = TAGS | dict.fromkeys(_GEOTIFF, "GeoTiff")
_WIDTHS, _HEIGHTS = (Base.ImageWidth, Base.ExifImageWidth), (Base.ImageLength, Base.ExifImageHeight)


@dataclass(frozen=True)
class Entry:
    type: int
    data: bytes


Directory: TypeAlias = dict[int, "Entry | Directory"]


@dataclass
class Exif:
    order: Literal["<", ">"] = "<"  # As `struct` spells it.
    tags: Directory = field(default_factory=dict)
    note_at: int = 0  # Where the maker note lay.
    has_thumbnail: bool = False

    @classmethod
    def of(cls, block: bytes) -> Self:
        """From a block, which may have its prefix twice, or a TIFF. It reads what it can."""
        exif = cls()
        if data := block.removeprefix(PREFIX).removeprefix(PREFIX):
            try:
                exif.order = _ORDERS[data[:2]]
                is_big = exif._unpack("H", data, 2) == (_BIG_TIFF,)
                [first] = exif._unpack("Q" if is_big else "L", data, 8 if is_big else 4)
                exif.tags = exif._read(data, first, None, is_big)
            except (KeyError, struct.error, OverflowError):
                note("left out malformed EXIF metadata", "file")
        return exif

    @property
    def orientation(self) -> int:
        entry = self.tags.get(Base.Orientation)
        value = self._integer(entry) if isinstance(entry, Entry) else None
        return value if value and value <= 8 else 1

    @property
    def is_adobe_rgb(self) -> bool:
        """Cameras say so by a mark, which editors leave when they convert to sRGB."""
        is_srgb = self.find(IFD.Exif, Base.ColorSpace) == self.numbers(SHORT, 1).data
        return self.find(IFD.Exif, IFD.Interop, Interop.InteropIndex)[:3] == b"R03" and not is_srgb

    def find(self, *path: int) -> bytes:
        found: Entry | Directory = self.tags
        for tag in path:
            found = found.get(tag, {}) if isinstance(found, dict) else {}
        return found.data if isinstance(found, Entry) else b""

    def numbers(self, type: int, *values: int) -> Entry:
        """A rational takes two."""
        code = _INTEGERS.get(type, "L")
        return Entry(type, struct.pack(f"{self.order}{len(values)}{code}", *values))

    def directories(self) -> Iterator[Directory]:
        """The first directory, and the camera's."""
        yield self.tags
        if isinstance(camera := self.tags.get(IFD.Exif), dict):
            yield camera

    def block(self) -> bytes:
        return PREFIX + self.tiff() if self.tags else b""

    def tiff(self) -> bytes:
        data = bytearray(b"II*\0" if self.order == "<" else b"MM\0*") + bytes(4)
        maker_note = self.find(IFD.Exif, Base.MakerNote)
        is_pinned = len(data) <= self.note_at < _FARTHEST_NOTE and len(maker_note) > 4
        pinned = range(self.note_at, self.note_at + len(maker_note)) if is_pinned else range(0)

        def place(value: bytes) -> int:
            at = len(data) + len(data) % 2
            if at < pinned.stop and at + len(value) > pinned.start:
                at = pinned.stop + pinned.stop % 2
            data.extend(bytes(at - len(data)) + value)
            return at

        def write(tags: Directory) -> int:
            start = place(struct.pack(f"{self.order}H{12 * len(tags) + 4}x", len(tags)))
            for index, (tag, value) in enumerate(sorted(tags.items())):
                entry = self.numbers(LONG, write(value)) if isinstance(value, dict) else value
                slot = entry.data
                if len(slot) > 4:
                    at = pinned.start if pinned and slot is maker_note else place(slot)
                    slot = self.numbers(LONG, at).data
                row = tag, entry.type, len(entry.data) // _SIZES[entry.type], slot
                struct.pack_into(f"{self.order}HHL4s", data, start + 2 + 12 * index, *row)
            return start

        struct.pack_into(f"{self.order}L", data, 4, write(self.tags))
        if pinned:
            data.extend(bytes(max(pinned.stop - len(data), 0)))
            data[pinned.start : pinned.stop] = maker_note
        return bytes(data)

    def sifted(self, goes: Goes) -> Self:
        def sift(tags: Directory, group: int | None) -> Directory:
            kept: Directory = {}
            for tag, value in tags.items():
                if isinstance(value, dict):
                    kept |= {tag: inner} if (inner := sift(value, tag)) else {}
                elif not goes(self._field(group, tag, value)):
                    kept[tag] = value
            return kept

        return replace(self, tags=sift(self.tags, None))

    def _field(self, group: int | None, tag: int, entry: Entry) -> Field:
        name = GPSTAGS.get(tag, "GPS") if group == IFD.GPSInfo else _NAMES.get(tag, f"{tag:#06x}")
        data, is_comment = entry.data, name in ("UserComment", "GPSAreaInformation")
        if name.startswith("XP"):
            data = data.decode("utf-16-le", "replace").encode()
        elif is_comment and data.startswith(b"UNICODE"):  # Writers disagree on its byte order.
            data = "\n".join(
                data[8:].decode(f"utf-16-{end}", "replace") for end in ("le", "be")
            ).encode()
        elif is_comment:
            data = data.removeprefix(b"ASCII\0\0\0")
        is_text = entry.type in _TEXT_TYPES or is_comment or name.startswith("XP")
        return Field(name, data, is_binary=not is_text and entry.type in (BYTE, UNDEFINED))

    def _read(self, data: bytes, at: int, group: int | None, is_big: bool) -> Directory:
        count_code, row_code, offset_code = ("Q", "HHQ8s", "Q") if is_big else ("H", "HHL4s", "L")
        [count], row_size = self._unpack(count_code, data, at), 20 if is_big else 12
        start, room = at + (8 if is_big else 2), 2 * len(data)  # Entries might all share one value.
        end = start + count * row_size
        tags: Directory = {}
        for row in range(start, min(end, len(data) - row_size + 1), row_size):
            tag, type, number, slot = self._unpack(row_code, data, row)
            [offset], size = self._unpack(offset_code, slot, 0), number * _SIZES.get(type, 0)
            if tag in _GROUPS.get(group, ()):
                with suppress(struct.error, OverflowError):
                    if inner := self._integer(Entry(type, slot)):
                        tags[tag] = self._read(data, inner, tag, is_big)
            elif type in _SIZES and tag not in _FOREIGN and size <= room:
                value = slot[:size] if size <= len(slot) else data[offset : offset + size]
                if len(value) == size:
                    tags[tag], room = Entry(type, value), room - size
                    self.note_at = offset if tag == Base.MakerNote else self.note_at
        if group is None:
            self.has_thumbnail = any(data[end : end + 4])
        return tags

    def _integer(self, entry: Entry) -> int | None:
        with suppress(KeyError, struct.error):
            return self._unpack(_INTEGERS[entry.type], entry.data, 0)[0]
        return None

    def _unpack(self, code: str, data: bytes, at: int) -> tuple[Any, ...]:
        return struct.unpack_from(self.order + code, data, at)


def sifted(block: bytes, goes: Goes) -> bytes:
    return Exif.of(block).sifted(goes).block()


def upright(block: bytes, turned: Box | None) -> bytes:
    """Without its orientation, and with the size of a picture that was `turned`."""
    exif = Exif.of(block)
    exif.tags.pop(Base.Orientation, None)
    if turned:
        for tags in exif.directories():
            for tag in tags.keys() & {*_WIDTHS, *_HEIGHTS}:
                tags[tag] = exif.numbers(LONG, turned.width if tag in _WIDTHS else turned.height)
    return exif.block()
