"""IPTC's records, as its Information Interchange Model 4.2 lays them out."""

from collections.abc import Iterator
from typing import NamedTuple

from blobsmith.photo.metadata.fields import Field, Goes

_MARKER, _EXTENDED = 0x1C, 0x8000
_APPLICATION, _FIRST_BINARY = 2, 200
_DIGITS = {(1, 0), (1, 90), (2, 0)}  # Versions and the character set, which say nothing alone.
# The datasets that a rule or a note names.
_NAMES = {
    25: "Keywords",
    26: "LocationCode",
    27: "LocationName",
    80: "creator",
    90: "City",
    92: "Location",
    95: "State",
    100: "CountryCode",
    101: "Country",
    110: "Credit",
    116: "rights",
    120: "Caption",
    122: "CaptionWriter",
    200: "Preview",
    201: "Preview",
    202: "Preview",
}


class _Dataset(NamedTuple):
    number: tuple[int, int]  # Of its record, and within that.
    value: bytes
    stored: bytes

    @property
    def field(self) -> Field:
        record, dataset = self.number
        name = _NAMES.get(dataset) if record == _APPLICATION else None
        is_binary = record > _APPLICATION or dataset >= _FIRST_BINARY
        return Field(name or f"IPTC {record}:{dataset}", self.value, is_binary)


def sifted(records: bytes, goes: Goes) -> bytes:
    datasets = list(_datasets(records))
    kept = [one for one in datasets if one.number in _DIGITS or not goes(one.field)]
    if kept != datasets and all(one.number in _DIGITS for one in kept):
        return b""
    joined = b"".join(one.stored for one in kept)
    is_padded = records.startswith(joined) and not any(records[len(joined) :])
    return records if is_padded else joined


def _datasets(records: bytes) -> Iterator[_Dataset]:
    at = 0
    while at + 5 <= len(records) and records[at] == _MARKER:
        start, length = at + 5, int.from_bytes(records[at + 3 : at + 5])
        if length & _EXTENDED:  # Then it is the length of the length.
            start += length - _EXTENDED
            length = int.from_bytes(records[at + 5 : start])
        end = start + length
        yield _Dataset((records[at + 1], records[at + 2]), records[start:end], records[at:end])
        at = end
