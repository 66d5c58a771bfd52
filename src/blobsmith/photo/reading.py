"""From a file to an upright `Photo`."""

import warnings
from dataclasses import replace
from pathlib import Path

from PIL import Image, UnidentifiedImageError

from blobsmith.errors import BlobsmithError, first_line
from blobsmith.notes import note, taking_notes
from blobsmith.photo import colour, formats
from blobsmith.photo.exif import clean_exif
from blobsmith.photo.formats.decoded import Decoded
from blobsmith.photo.orientation import SIDEWAYS, upright
from blobsmith.photo.photo import Photo
from blobsmith.photo.xmp import clean_xmp

_SIGNATURE_BYTES = 64


def read_photo(path: Path) -> Photo:
    try:
        with path.open("rb") as file:
            start = file.read(_SIGNATURE_BYTES)
            formats.by_content(start)  # Before reading all of what may be a film.
            return decode_photo(start + file.read())
    except (OSError, BlobsmithError) as error:
        raise BlobsmithError(f"cannot read {path}: {first_line(error)}") from error


def decode_photo(data: bytes) -> Photo:
    """The format is told from the content, whatever a name says."""
    format = formats.by_content(data[:_SIGNATURE_BYTES])
    try:
        with warnings.catch_warnings(action="ignore"), taking_notes() as notes:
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
    pixels, metadata = upright(decoded.pixels, decoded.orientation), decoded.metadata
    exif, in_exif = clean_exif(decoded.exif, width=pixels.shape[1], height=pixels.shape[0])
    xmp, in_xmp = clean_xmp(metadata.xmp, max(decoded.orientation, decoded.applied))
    dpi = None
    if metadata.dpi and min(metadata.dpi) > 0:
        across, down = map(float, metadata.dpi)
        dpi = (down, across) if decoded.orientation in SIDEWAYS else (across, down)
    profile = metadata.profile
    if colour.space_of(profile) not in ("rgb", "gray" if Photo(pixels).is_grey else "rgb"):
        note("ignored a colour profile that does not match the pixels")
        profile = None
    if metadata.frames > 1:
        note(f"the file has {metadata.frames} frames; only the first is used")
    if format == "TIFF":
        in_exif -= {"thumbnail"}  # Its second directory is its second page.
    dropped = metadata.dropped | in_exif | in_xmp
    return Photo(
        pixels,
        replace(
            metadata,
            profile=profile,
            exif=exif,
            xmp=xmp,
            dpi=dpi,
            format=format,
            source=source,
            dropped=dropped,
        ),
    )
