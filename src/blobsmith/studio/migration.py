"""Projects of format 1, in a folder or in a file, open as they were left."""

import re
from dataclasses import replace
from typing import Any

from PIL.ExifTags import Base
from PIL.TiffTags import SHORT

from blobsmith.files import check_format
from blobsmith.filling import PLAIN_FILL
from blobsmith.photo import Photo
from blobsmith.photo.metadata.exif import Exif
from blobsmith.photo.orientation import SIDEWAYS, upright

FORMAT = 2

_XMP_ORIENTATION = re.compile(rb'tiff:Orientation(?:="|>)([2-8])')  # As Pillow finds it.


def migrated(stored: dict[str, Any]) -> dict[str, Any]:
    """A project's record, or its file's manifest. The recipe in it has a migration of its own."""
    check_format("the project", stored.get("format"), FORMAT)
    if stored["format"] == FORMAT or not isinstance(document := stored.get("document"), dict):
        return stored
    document = {"fill": PLAIN_FILL} | document  # The only one, before there was a choice.
    return stored | {"format": FORMAT, "document": document, "turns_by_xmp": True}


def turned_by_xmp(photo: Photo) -> Photo:
    """Format 1's masks lie on the photo as its XMP turns it, if its EXIF has no orientation."""
    metadata, exif = photo.metadata, Exif.of(photo.metadata.exif)
    found = _XMP_ORIENTATION.search(metadata.xmp)
    if not found or Base.Orientation in exif.tags or metadata.format in ("TIFF", "HEIC"):
        return photo
    orientation = int(found[1])
    exif.tags[Base.Orientation] = exif.numbers(SHORT, orientation)  # So exports stand that way too.
    dpi = metadata.dpi[::-1] if metadata.dpi and orientation in SIDEWAYS else metadata.dpi
    pixels = upright(photo.pixels, orientation)
    as_read = None if metadata.as_read is None else pixels
    turned = replace(metadata, exif=exif.block(), orientation=orientation, dpi=dpi, as_read=as_read)
    return replace(photo, pixels=pixels, metadata=turned)
