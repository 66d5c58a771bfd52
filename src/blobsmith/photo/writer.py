"""From a `Photo` to a file, saying so whenever the format can't hold something."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from blobsmith.arrays import Mask, from_unit, to_unit
from blobsmith.errors import BlobsmithError, first_line, memory_errors
from blobsmith.files import check_writable, write_atomically
from blobsmith.geometry import Box
from blobsmith.notes import detail, note
from blobsmith.photo import colour, formats
from blobsmith.photo.formats import FORMATS, Format, heic
from blobsmith.photo.metadata.privacy import MetadataChoice, as_chosen
from blobsmith.photo.photo import Photo

_CREDENTIALS = b"jumdc2pa"  # How C2PA's box starts, in every format.
# Nobody misses a thumbnail.
_MISSED = {
    "depth map",
    "extra images",
    "HDR gain map",
    "Photoshop layers",
    "Photoshop paths",
    "video",
}


def check_output(
    path: Path, size: Box, *, overwrite: bool, among: Sequence[Format] = FORMATS
) -> Format:
    """Refuse, before any work is done, an output that couldn't be written."""
    check_writable(path, overwrite=overwrite)
    check_fits(size, format := formats.by_suffix(path, among), path)
    return format


def check_fits(size: Box, format: Format, target: object) -> None:
    if max(size.shape) > format.longest_side:
        limit = f"{format.name} holds at most {format.longest_side} pixels a side"
        others = ".psb or .ora" if format.name == "PSD" else ".png or .tif"
        raise BlobsmithError(f"cannot write {target}: {limit}; use {others}")
    if format.name == "HEIC":
        heic.library()


def write_photo(
    photo: Photo,
    path: Path,
    *,
    overwrite: bool = False,
    metadata: MetadataChoice = "keep",
    among: Sequence[Format] = FORMATS,
) -> None:
    """The name's suffix chooses the format."""
    format = check_output(path, photo.box, overwrite=overwrite, among=among)
    check_no_frames_lost(photo, path)
    try:
        data = encode_photo(photo, format, metadata)
    except BlobsmithError as error:
        raise BlobsmithError(f"cannot write {path}: {error}") from error
    write_atomically(path, data, overwrite=overwrite, allowed=photo.metadata.allowed)


def encode_photo(photo: Photo, format: Format, metadata: MetadataChoice = "keep") -> bytes:
    photo = replace(photo, metadata=as_chosen(photo.metadata, metadata))
    try:
        with memory_errors():
            data = format.encode(_fit(photo, format))
    except (OSError, ValueError, RuntimeError) as error:
        raise BlobsmithError(first_line(error)) from error
    if lost := photo.metadata.dropped & _MISSED:
        note(f"left out what would still show the original: {', '.join(sorted(lost))}", "file")
    if previews := photo.metadata.dropped - _MISSED:
        detail(f"left out what would still show the original: {', '.join(sorted(previews))}")
    if _CREDENTIALS in photo.metadata.source:
        note("left out the content credentials, whose signature no edited file would match", "file")
    return data


def check_no_frames_lost(photo: Photo, path: Path) -> None:
    source, frames = photo.metadata.source, photo.metadata.frames
    may_be_source = frames > 1 and path.is_file() and path.stat().st_size == len(source)
    if may_be_source and path.read_bytes() == source:
        raise BlobsmithError(
            f"{path} has {frames} frames, and saving over it would lose all but the first;"
            " choose another name"
        )


def write_mask(mask: Mask, path: Path, *, overwrite: bool = False) -> None:
    """White on black."""
    write_photo(Photo(mask * np.uint8(255)), path, overwrite=overwrite)


def _fit(photo: Photo, format: Format) -> Photo:
    """The photo with only the depth and channels that the format holds."""
    pixels, metadata = photo.pixels, photo.metadata
    bits = metadata.bits or min(8 * pixels.itemsize, 16)
    if bits > format.bits:
        note(f"{format.name} holds {format.bits} bits, not {bits}; PNG or TIFF would", "file")
    dtype = np.uint8 if min(bits, format.bits) == 8 else np.uint16

    if not format.stays_turned:
        metadata = metadata.upright(photo.box)
    if metadata.texts and format.name != metadata.format:
        note(f"{format.name} has no place for the {metadata.format}'s text fields", "file")
    if metadata.gain_map and format.name != metadata.format:
        note(f"{format.name} has no place for the HDR gain map; JPEG would keep it", "file")
    if metadata.iptc and not format.iptc:
        note(
            f"{format.name} has no place for IPTC records; JPEG, PNG or TIFF would keep them",
            "file",
        )

    if (photo.is_grey and not format.grey) or (metadata.profile and not format.profile):
        rgba = photo.rgba(photo.box)
        if colour.space_of(metadata.profile) == "gray" or not format.profile:
            rgba = colour.convert(rgba, metadata.profile, None)
            metadata = replace(metadata, profile=None)
        pixels = rgba if photo.has_alpha else rgba[..., :3]
    if photo.has_alpha and not format.alpha:
        if photo.alpha is not None:
            note(f"{format.name} has no transparency, so the photo was laid on white", "file")
        pixels = colour.on_white(to_unit(pixels))
    if pixels.dtype != dtype:
        pixels = from_unit(to_unit(pixels), dtype)
    if pixels.shape[2:] == (1,):
        pixels = pixels[..., 0]
    return Photo(np.ascontiguousarray(pixels), metadata)
