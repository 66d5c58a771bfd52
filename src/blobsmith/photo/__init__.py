"""Reading and writing photos so that users get their own file back."""

from blobsmith.photo.metadata import Metadata
from blobsmith.photo.metadata.privacy import MetadataChoice
from blobsmith.photo.photo import Photo
from blobsmith.photo.reader import read_photo
from blobsmith.photo.writer import check_output, write_mask, write_photo

__all__ = [
    "Metadata",
    "MetadataChoice",
    "Photo",
    "check_output",
    "read_photo",
    "write_mask",
    "write_photo",
]
