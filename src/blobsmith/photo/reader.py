"""From a file to an upright `Photo`."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from PIL import Image, UnidentifiedImageError

from blobsmith.errors import BlobsmithError, first_line, memory_errors
from blobsmith.files import allowed_by
from blobsmith.notes import note, taking_notes
from blobsmith.photo import colour, formats, profiles
from blobsmith.photo.formats.decoded import Decoded
from blobsmith.photo.metadata.exif import Exif
from blobsmith.photo.metadata.privacy import without_pictures
from blobsmith.photo.orientation import SIDEWAYS, upright
from blobsmith.photo.photo import Photo

_SIGNATURE_BYTES = 64


def read_photo(path: Path) -> Photo:
    try:
        with path.open("rb") as file:
            photo = photo_in(file)
        return replace(photo, metadata=replace(photo.metadata, allowed=allowed_by(path)))
    except (OSError, BlobsmithError) as error:
        raise BlobsmithError(f"cannot read {path}: {first_line(error)}") from error


def photo_in(file: BinaryIO) -> Photo:
    start = file.read(_SIGNATURE_BYTES)
    formats.by_content(start)  # Before reading all of what may be a film.
    return decode_photo(start + file.read())


def decode_photo(data: bytes) -> Photo:
    """The format is told from the content, whatever a name says."""
    format = formats.by_content(data[:_SIGNATURE_BYTES])
    try:
        with memory_errors(), warnings.catch_warnings(action="ignore"), taking_notes() as notes:
            photo = _upright(format.decode(data), format.name, data)
        return replace(photo, notes=tuple(notes))
    except (BlobsmithError, MemoryError):
        raise
    except Image.DecompressionBombError as error:
        raise BlobsmithError("it is above the limit of 200 megapixels") from error
    except Exception as error:  # Decoders report a damaged file with every type of exception.
        detail = "bad header" if isinstance(error, UnidentifiedImageError) else first_line(error)
        raise BlobsmithError(f"the {format.name} is damaged or truncated ({detail})") from error


def _upright(decoded: Decoded, format: str, source: bytes) -> Photo:
    metadata, exif = decoded.metadata, Exif.of(decoded.metadata.exif)
    pixels = upright(decoded.pixels, 1 if decoded.is_upright else exif.orientation)
    dpi = None
    if metadata.dpi and min(metadata.dpi) > 0:
        across, down = map(float, metadata.dpi)
        dpi = (down, across) if exif.orientation in SIDEWAYS else (across, down)
    profile, is_grey = metadata.profile, Photo(pixels).is_grey
    if colour.space_of(profile) not in ("rgb", "gray" if is_grey else "rgb"):
        note("ignored a colour profile that does not match the pixels", "file")
        profile = None
    if not (profile or is_grey) and exif.is_adobe_rgb:
        profile = profiles.adobe_rgb()
    if metadata.frames > 1:
        note(f"the file has {metadata.frames} frames; only the first is used", "file")
    metadata = replace(metadata, profile=profile, dpi=dpi, orientation=exif.orientation)
    if format == "JPEG":
        pixels.flags.writeable, metadata = False, replace(metadata, as_read=pixels)
    return Photo(pixels, replace(without_pictures(metadata), format=format, source=source))
