"""What a photo carries besides its pixels."""

from dataclasses import dataclass, field
from typing import Any

from blobsmith.photo.colour import Profile


@dataclass(frozen=True, kw_only=True)
class Metadata:
    profile: Profile = None
    exif: bytes = b""  # With its "Exif\0\0" prefix.
    xmp: bytes = b""
    iptc: bytes = b""
    dpi: tuple[float, float] | None = None
    bits: int | None = None  # Of a deep AVIF or HEIC, whose pixels we hold scaled to 16.
    # The source's format, and the options that make its encoder write the same kind of file.
    format: str | None = None
    options: dict[str, Any] = field(default_factory=dict)
    source: bytes = field(default=b"", repr=False, compare=False)  # The file that it was read from.
    frames: int = 1  # In that file, of which the photo is the first.
    # Embedded copies of the picture. They would still show what an edit removes.
    dropped: frozenset[str] = frozenset()

    def options_for(self, format: str) -> dict[str, Any]:
        return self.options if format == self.format else {}
