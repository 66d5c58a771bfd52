"""The second JPEG in a phone's file, which says how much brighter each place is on an HDR screen.

Ultra HDR, ISO 21496-1 and Apple describe it differently.
"""

import re
import struct
from contextlib import suppress
from dataclasses import replace

from PIL.TiffTags import LONG, UNDEFINED

from blobsmith.photo.formats.jpeg import headers
from blobsmith.photo.formats.jpeg.segments import APP1, APP2, START, Parts, segment
from blobsmith.photo.metadata import Metadata, xmp
from blobsmith.photo.metadata.exif import Entry, Exif
from blobsmith.photo.metadata.pictures import holds_picture, may_hold_picture

_ISO, _INDEX = b"urn:iso:std:iso:ts:21496:-1\0", b"MPF\0"
_APPLE = "http://ns.apple.com/HDRGainMap/1.0/", "http://ns.apple.com/pixeldatainfo/1.0/"
_VERSION, _COUNT, _ENTRIES = 0xB000, 0xB001, 0xB002  # The index's tags, from CIPA DC-007.
_PRIMARY = 0x030000
_CONTAINER = "http://ns.google.com/photos/1.0/container/"


def split_off(trailer: bytes) -> tuple[bytes, bytes]:
    """The gain map, with no metadata but its own, and the rest of the trailer."""
    for start in (found.start() for found in re.finditer(START + b"\xff", trailer)):
        with suppress(ValueError, IndexError, struct.error):
            parts = Parts.of(trailer[start:])
            if parts.bits == 8 and parts.trailer is not None and (own := _own_segments(parts)):
                return parts.file([*parts.colour_marks, *own]), trailer[:start] + parts.trailer
    return b"", trailer


def joined(picture: Parts, source: Parts, metadata: Metadata, gain_map: bytes) -> bytes:
    """One file, which announces its map in the ways that `source` did."""
    if any(xmp.GAIN_MAP.encode() in one for one in source.bodies(APP1, headers.XMP)):
        metadata = replace(metadata, xmp=xmp.merged(metadata.xmp, _directory(len(gain_map))))
    versions = (segment(APP2, _ISO + one[:4]) for one in source.bodies(APP2, _ISO))
    extras = [*source.colour_marks, *headers.written(metadata), *versions]

    def index(length: int, distance: int) -> bytes:
        tags = Exif(">")
        entries = struct.pack(">LLL4xLLL4x", _PRIMARY, length, 0, 0, len(gain_map), distance)
        tags.tags = {
            _VERSION: Entry(UNDEFINED, b"0100"),
            _COUNT: tags.numbers(LONG, 2),
            _ENTRIES: Entry(UNDEFINED, entries),
        }
        return segment(APP2, _INDEX + tags.tiff())

    length = len(picture.file([*extras, index(0, 0)]))
    index_at = len(START) + sum(map(len, extras)) + 4 + len(_INDEX)  # Offsets count from there.
    return picture.file([*extras, index(length, length - index_at)]) + gain_map


def _own_segments(parts: Parts) -> list[bytes]:
    """Those that say how to apply it. Empty for any other picture."""
    own = [segment(APP2, _ISO + one) for one in parts.bodies(APP2, _ISO) if len(one) > 4]
    for packet in parts.bodies(APP1, headers.XMP):
        described = xmp.only(xmp.sifted(packet, may_hold_picture), (xmp.GAIN_MAP, *_APPLE))
        if re.search(rb"GainMapMax|(?i:hdrgainmap)", described):
            own.insert(0, segment(APP1, headers.XMP + described))
    profiles = [segment(APP2, headers.PROFILE + one) for one in parts.bodies(APP2, headers.PROFILE)]
    return own and [one for one in (*own, *profiles) if not holds_picture(one)]


def _directory(length: int) -> bytes:
    items = "".join(
        '<rdf:li rdf:parseType="Resource">'
        f'<Container:Item Item:Mime="image/jpeg" Item:Semantic={role}/></rdf:li>'
        for role in ('"Primary"', f'"GainMap" Item:Length="{length}"')
    )
    return xmp.packet_of(
        f'xmlns:hdrgm="{xmp.GAIN_MAP}" xmlns:Container="{_CONTAINER}"'
        f' xmlns:Item="{_CONTAINER}item/" hdrgm:Version="1.0"',
        f"<Container:Directory><rdf:Seq>{items}</rdf:Seq></Container:Directory>",
    )
