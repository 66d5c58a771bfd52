"""What a render gives."""

from dataclasses import dataclass, field
from pathlib import Path

from blobsmith.arrays import Mask, Pixels
from blobsmith.notes import Notes, taking_notes
from blobsmith.photo import MetadataChoice, Photo, write_photo
from blobsmith.photo.formats import Format, by_suffix
from blobsmith.photo.writer import check_fits, encode_photo
from blobsmith.rendering.layered_files import result_formats
from blobsmith.rendering.steps import Buildup


@dataclass(frozen=True, eq=False)
class Result:
    """Outside the mask `changes`, `pixels` are the original's."""

    photo: Photo
    changes: Mask
    notes: Notes = ()
    buildup: Buildup = field(default_factory=Buildup, repr=False)

    @property
    def pixels(self) -> Pixels:
        """In the original's depth and channels."""
        return self.photo.pixels

    @property
    def formats(self) -> tuple[Format, ...]:
        return result_formats(self.buildup)

    def save(
        self, path: str | Path, *, overwrite: bool = False, metadata: MetadataChoice = "keep"
    ) -> Notes:
        """Write in the format that the suffix names, with the original's profile and metadata.

        A .psd, .psb or .ora file has layers. Returns a note on each thing that it couldn't hold.
        """
        with taking_notes() as notes:
            write_photo(
                self.photo, Path(path), overwrite=overwrite, metadata=metadata, among=self.formats
            )
        return tuple(notes)

    def encode(self, suffix: str, *, metadata: MetadataChoice = "keep") -> bytes:
        """What `save` would write to a file with this suffix."""
        format = by_suffix(Path(f"photo{suffix}"), self.formats)
        check_fits(self.photo.box, format, f"a {suffix} file")
        return encode_photo(self.photo, format, metadata)
