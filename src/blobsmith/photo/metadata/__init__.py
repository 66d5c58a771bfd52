"""What a photo carries besides its pixels."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

from blobsmith.arrays import Mask, Pixels
from blobsmith.files import ANYONE
from blobsmith.geometry import Box
from blobsmith.photo.colour import Profile
from blobsmith.photo.metadata import exif, iptc, photoshop, xmp
from blobsmith.photo.metadata.fields import Field, Goes


@dataclass(frozen=True)
class Text:
    """A JPEG's comment, or one of a PNG's text fields."""

    field: Field
    stored: bytes  # The segment or chunk that holds it.


@dataclass(frozen=True, kw_only=True)
class Metadata:
    """The blocks are as the file has them, so they describe the picture as it was stored."""

    profile: Profile = None
    exif: bytes = b""  # With its "Exif\0\0" prefix.
    xmp: bytes = b""
    iptc: bytes = b""
    photoshop: bytes = b""  # Its image resources, other than the IPTC records.
    texts: tuple[Text, ...] = ()
    orientation: int = 1  # How the stored picture was turned to stand upright.
    gain_map: bytes = field(default=b"", repr=False)  # A JPEG's second JPEG, for HDR screens.
    # Where that map is out of date. In a burnt-out sky, the pixels may not show it.
    changes: Mask | None = field(default=None, repr=False, compare=False)
    dpi: tuple[float, float] | None = None  # Of the upright picture.
    bits: int | None = None  # Of a deep file, whose pixels we hold scaled to 16.
    # The source's format, and the options that make its encoder write the same kind of file.
    format: str | None = None
    options: dict[str, Any] = field(default_factory=dict)
    source: bytes = field(default=b"", repr=False, compare=False)  # The file that it was read from.
    # A JPEG's own pixels, upright and read-only. They tell which of its blocks can be kept.
    as_read: Pixels | None = field(default=None, repr=False, compare=False)
    allowed: int = ANYONE  # The permissions that keep a result as private as that file.
    frames: int = 1  # In that file, of which the photo is the first.
    dropped: frozenset[str] = frozenset()  # Embedded pictures, which would show what is removed.

    def options_for(self, format: str) -> dict[str, Any]:
        return self.options if format == self.format else {}

    def sifted(self, goes: Goes) -> Self:
        """Without the fields that `goes` picks, whichever block holds them."""
        records = iptc.sifted(self.iptc, goes)
        return replace(
            self,
            exif=exif.sifted(self.exif, goes),
            xmp=xmp.sifted(self.xmp, goes),
            iptc=records,
            photoshop=photoshop.sifted(self.photoshop, goes, has_same_iptc=records == self.iptc),
            texts=tuple(text for text in self.texts if not goes(text.field)),
        )

    def upright(self, photo: Box) -> Self:
        """For a file that stores the picture upright."""
        return replace(
            self,
            exif=exif.upright(self.exif, photo if self.orientation != 1 else None),
            xmp=xmp.upright(self.xmp, self.orientation, photo),
            orientation=1,
        )
