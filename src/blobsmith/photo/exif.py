"""EXIF as an edited, upright photo should carry it."""

import struct
from typing import Any

from PIL import Image, TiffTags
from PIL.ExifTags import IFD, Base

from blobsmith.notes import note

# The first directory's tags that describe the photo. Its others describe the old file's layout.
_DESCRIPTIVE = {
    *(Base.DocumentName, Base.ImageDescription, Base.Make, Base.Model, Base.Software),
    *(Base.DateTime, Base.Artist, Base.HostComputer, Base.Copyright),
    *(Base.XResolution, Base.YResolution, Base.ResolutionUnit),
    *(Base.WhitePoint, Base.PrimaryChromaticities, Base.YCbCrPositioning),
    *(Base.Rating, Base.RatingPercent),
    *(Base.XPTitle, Base.XPComment, Base.XPAuthor, Base.XPKeywords, Base.XPSubject),
}
_JPEG_START = b"\xff\xd8\xff"

# Pillow guesses the type of a tag that it doesn't know from its value, and gets these wrong.
_TYPES = {
    TiffTags.UNDEFINED: (
        *(Base.UserComment, Base.MakerNote, Base.ComponentsConfiguration),
        *(Base.FileSource, Base.SceneType, Base.CFAPattern),
    ),
    TiffTags.SIGNED_RATIONAL: (
        Base.ShutterSpeedValue,
        Base.BrightnessValue,
        Base.ExposureBiasValue,
    ),
}
for _type, _tags in _TYPES.items():
    for _tag in _tags:
        TiffTags.TAGS_V2_GROUPS[IFD.Exif].setdefault(
            _tag, TiffTags.TagInfo(_tag, _tag.name, _type, 1)
        )


def clean_exif(exif: Image.Exif, width: int, height: int) -> tuple[bytes, set[str]]:
    """The block to write, without orientation or previews, and the previews that it had."""
    dropped = {"thumbnail"} if exif.get_ifd(IFD.IFD1) else set()
    tags = directories(exif)
    camera = tags.get(IFD.Exif, {})
    if isinstance(note := camera.get(Base.MakerNote), bytes) and _JPEG_START in note:
        del camera[Base.MakerNote]
        dropped.add("maker note with its preview")
    _set_size(tags, width, height)
    return (_serialise(tags) if tags else b""), dropped


def as_stored(block: bytes, orientation: int, width: int, height: int) -> bytes:
    """A cleaned block, for a picture that stays turned as its source was."""
    exif = Image.Exif()
    exif.load(block)
    tags = directories(exif) | {Base.Orientation: orientation}
    _set_size(tags, width, height)
    return _serialise(tags)


def directories(exif: Image.Exif) -> dict[int, Any]:
    """The descriptive tags as nested dictionaries, in a form that Pillow writes unharmed."""
    tags = _writable({tag: exif[tag] for tag in _DESCRIPTIVE if tag in exif})
    for group in (IFD.Exif, IFD.GPSInfo):
        if group in exif and (found := dict(exif.get_ifd(group))):
            if IFD.Interop in found:
                found[IFD.Interop] = exif.get_ifd(IFD.Interop)
            tags[group] = _writable(found, group)
    return tags


def _set_size(tags: dict[int, Any], width: int, height: int) -> None:
    camera = tags.get(IFD.Exif, {})
    for tag, side in ((Base.ExifImageWidth, width), (Base.ExifImageHeight, height)):
        if tag in camera:
            camera[tag] = side


def _writable(tags: dict[int, Any], group: int | None = None) -> dict[int, Any]:
    kept = {}
    for tag, value in tags.items():
        # Pillow reads text as Latin-1 but writes it as ASCII, which would turn © into ?.
        raw = value.encode("latin-1") if isinstance(value, str) and not value.isascii() else value
        try:
            _serialise({group: {tag: raw}} if group else {tag: raw})
        except (struct.error, TypeError, ValueError, AttributeError, OverflowError):
            note(f"left out the malformed EXIF tag {tag:#06x}")
        else:
            kept[tag] = raw
    return kept


def _serialise(tags: dict[int, Any]) -> bytes:
    exif = Image.Exif()
    exif.update(tags)
    return exif.tobytes()
