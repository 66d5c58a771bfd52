"""The user's choice of how much metadata leaves with a photo."""

from dataclasses import replace
from typing import Literal, TypeAlias, get_args

from PIL import Image
from PIL.ExifTags import IFD

from blobsmith.errors import BlobsmithError
from blobsmith.photo.metadata import Metadata

MetadataChoice: TypeAlias = Literal["keep", "no-location", "none"]


def as_chosen(metadata: Metadata, choice: MetadataChoice) -> Metadata:
    if choice not in get_args(MetadataChoice):
        raise BlobsmithError(f"metadata must be keep, no-location or none, got {choice!r}")
    if choice == "none":
        return replace(metadata, exif=b"", xmp=b"", iptc=b"")
    if choice == "no-location" and metadata.exif:
        (exif := Image.Exif()).load(metadata.exif)
        exif.pop(IFD.GPSInfo, None)
        return replace(metadata, exif=exif.tobytes())
    return metadata
