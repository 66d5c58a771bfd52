"""What is taken out of metadata: pictures, people who are gone, and what the user chooses."""

import re
from collections.abc import Collection
from dataclasses import replace
from typing import Literal, TypeAlias, get_args
from unicodedata import normalize

from PIL.ExifTags import Base

from blobsmith.errors import BlobsmithError
from blobsmith.notes import note
from blobsmith.photo.metadata import Metadata, xmp
from blobsmith.photo.metadata.exif import Entry, Exif
from blobsmith.photo.metadata.fields import Field, Goes
from blobsmith.photo.metadata.pictures import (
    holds_picture,
    may_hold_picture,
    profile_without_pictures,
    without_jpegs,
)

MetadataChoice: TypeAlias = Literal["keep", "no-location", "none"]

# However small they are. A path outlines the thing that it was drawn around.
_PICTURES = re.compile(r"^(Thumbnails?(/|$)|Preview$|Photoshop paths)")
_PLACES = re.compile(
    r"GPS|Geo(Tiff|tag|loc|det|graph)|(?<!Subject)Location|Locality|Latitude|Longt?itude|Altitude"
    r"|(^|/)(City|State|Province|ProvinceState|County|Country\w*|Landmark|Lat|Lon|Lng)$",
    re.IGNORECASE,
)
_COORDINATES = re.compile(
    r"\bgeo:|\b(lat|latitude|GPS\w*)\W{1,4}\d+\.\d|\d°.{0,20}\b[NS]\b|\b[NS] ?\d+°"
    r"|(?<![\d.-])(?<!\d,)(?<!\d, )-?\d\d?\.\d{3,}(,|\W?[NS],?) ?-?\d{1,3}\.\d{3,}+(?!, ?-?\d)",
    re.IGNORECASE,
)
_FOCUS = "SubjectArea", "SubjectLocation"  # A camera puts these on a face.
# A photographer may remove themself, and a Mark may be photographed with a Mark IV.
_CREDITS_AND_GEAR = re.compile(
    r"artist|author|creator|credit|rights|copyright|owner|licensor|writer|^make$|model$|lens"
    r"|software",
    re.IGNORECASE,
)
_SHORTEST_NAME = 3  # Bytes.


def without_pictures(metadata: Metadata) -> Metadata:
    """Any of them would still show what an edit removes."""
    exif, dropped = Exif.of(metadata.exif), set(metadata.dropped)
    dropped |= {"thumbnail"} if exif.has_thumbnail else set()
    for tags in exif.directories():
        if isinstance(entry := tags.get(Base.MakerNote), Entry):
            tags[Base.MakerNote] = blanked = replace(entry, data=without_jpegs(entry.data))
            dropped |= {"the maker note's preview"} if blanked != entry else set()
    profile = metadata.profile and profile_without_pictures(metadata.profile)
    dropped |= {"a picture in the colour profile"} if profile != metadata.profile else set()

    def goes(field: Field) -> bool:
        if field.name == "MakerNote":  # Unreadable, but it names the lens and the settings.
            return holds_picture(field.value)
        return bool(_PICTURES.search(field.name)) or may_hold_picture(field)

    metadata, names = _sifted(
        replace(metadata, exif=exif.block(), xmp=xmp.tidied(metadata.xmp), profile=profile), goes
    )
    return replace(
        metadata, xmp=xmp.without_pointers(metadata.xmp), dropped=frozenset(dropped | names)
    )


def without_people(metadata: Metadata, gone: Collection[str], staying: Collection[str]) -> Metadata:
    """Without any field that names those who are `gone`, or may mark where they were."""
    names_them = _mentioning({*gone, *_words(gone) - _words(staying)}, sparing=staying)
    metadata, names = _sifted(
        metadata, lambda field: field.name in _FOCUS or _is_unread(field) or names_them(field)
    )
    if names:
        note(
            f"left out what names or marks a person who is gone: {', '.join(sorted(names))}", "file"
        )
    return metadata


def as_chosen(metadata: Metadata, choice: MetadataChoice) -> Metadata:
    """What makes the picture look right is no choice: its profile, orientation and gain map."""
    if choice not in get_args(MetadataChoice):
        raise BlobsmithError(f"metadata must be keep, no-location or none, got {choice!r}")
    if choice == "keep":
        return metadata
    if choice == "no-location":
        return _without_location(metadata)
    is_turned = metadata.orientation != 1
    bare = replace(metadata, xmp=b"", iptc=b"", dropped=frozenset())
    return bare.sifted(lambda field: not (is_turned and field.name == "Orientation"))


def _without_location(metadata: Metadata) -> Metadata:
    places = set[str]()

    def is_place(field: Field) -> bool:
        if not _PLACES.search(field.name):
            return _is_unread(field) or bool(_COORDINATES.search(field.text))
        if not field.name.startswith("GPS") or field.name == "GPSAreaInformation":
            # Codes such as CAN and IN are also words.
            names = (one.strip() for one in field.text.splitlines())
            places.update(one for one in names if len(one) > _SHORTEST_NAME or not one.isupper())
        return True

    return metadata.sifted(is_place).sifted(_mentioning(places))


def _is_unread(field: Field) -> bool:
    """Cameras keep places and faces in maker notes. Apple's has neither, and HDR needs it."""
    return field.name == "MakerNote" and not field.value.startswith(b"Apple iOS")


def _words(names: Collection[str]) -> set[str]:
    words = (word for name in names for word in re.findall(r"[^\W_]+", name))
    return {word for word in words if len(word.encode()) >= _SHORTEST_NAME}


def _mentioning(names: Collection[str], sparing: Collection[str] = ()) -> Goes:
    """`sparing` are other names, of which one of these may be a part."""
    wanted = {normalize("NFC", name).casefold() for name in names if name}
    known = sorted({*wanted, *(name.casefold() for name in sparing if name)}, key=len, reverse=True)
    pattern = re.compile(rf"(?<![a-z0-9])({'|'.join(map(re.escape, known))})(?![a-z0-9])")
    is_foreign = any(len(name.encode("cp1252", "ignore")) < len(name) for name in wanted)

    def goes(field: Field) -> bool:
        if _CREDITS_AND_GEAR.search(field.name):
            return False
        if is_foreign and not (field.is_utf8 or field.is_binary):  # It can't be read for them.
            return True
        return not wanted.isdisjoint(pattern.findall(field.text.casefold()))

    return goes


def _sifted(metadata: Metadata, goes: Goes) -> tuple[Metadata, set[str]]:
    """And the names of the fields that went."""
    names = set[str]()

    def goes_noted(field: Field) -> bool:
        if is_going := goes(field):
            names.add(field.name.partition("/")[0] or "a comment")
        return is_going

    return metadata.sifted(goes_noted), names
