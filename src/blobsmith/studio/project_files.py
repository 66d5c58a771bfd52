"""A project as one file: OpenRaster layers, with our own files in a folder beside them."""

import io
import json
import zlib
from dataclasses import dataclass
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from blobsmith.errors import BlobsmithError, first_line
from blobsmith.models.store import GuideName
from blobsmith.studio import limits
from blobsmith.studio.document import Document, as_json
from blobsmith.studio.migration import FORMAT, migrated
from blobsmith.studio.projects import Project
from blobsmith.validation import Request, one_line_errors

_OURS = "blobsmith/"
_MANIFEST, _ORIGINAL, _MERGED = "project.json", "original", "mergedimage.png"


class Manifest(Request):
    format: int = FORMAT
    name: str
    document: Document
    turns_by_xmp: bool = False
    guide: GuideName | None = None
    drawn_by: str | None = None  # The digest of the code that drew the merged image.


@dataclass(frozen=True)
class Contents:
    """All that the studio needs to continue."""

    manifest: Manifest
    original: bytes
    files: dict[str, bytes]
    merged: bytes | None = None


def members_of(project: Project, document: Document, drawn_by: str | None) -> dict[str, bytes]:
    """The contents, by their names in the archive."""
    record = project.read()
    manifest = Manifest(
        name=record.name,
        document=document,
        turns_by_xmp=record.turns_by_xmp,
        guide=project.guide,
        drawn_by=drawn_by,
    )
    ours = {_MANIFEST: as_json(manifest), _ORIGINAL: project.original.read_bytes()}
    ours |= {name: project.file(name).read_bytes() for name in document.files}
    return {_OURS + name: data for name, data in ours.items()}


def read(data: bytes) -> Contents:
    """Only our own files and the merged image are read. None goes to disk by its name."""
    # Counted in the raw bytes, because even listing millions of entries takes long.
    if data.count(b"PK\1\2") > limits.ARCHIVE_ENTRIES:
        raise BlobsmithError(f"it holds more than the limit of {limits.ARCHIVE_ENTRIES} files")
    try:
        with ZipFile(io.BytesIO(data)) as archive, one_line_errors():
            _check(archive, len(data))
            stored = dict(json.loads(_member(archive, _MANIFEST, limits.MANIFEST_BYTES)))
            manifest = Manifest.model_validate(migrated(stored))
            files = {name: _member(archive, name) for name in manifest.document.files}
            merged = _member(archive, _MERGED, folder="") if _MERGED in archive.namelist() else None
            return Contents(manifest, _member(archive, _ORIGINAL), files, merged)
    except BlobsmithError:
        raise
    except (BadZipFile, zlib.error, EOFError, RuntimeError, TypeError, ValueError) as error:
        raise BlobsmithError(f"the project is damaged ({first_line(error)})") from error


def _check(archive: ZipFile, size: int) -> None:
    if "recipe.json" in archive.namelist():
        raise BlobsmithError(
            "it is a recipe, which holds no photo; unpack it and use blobsmith apply, or open a"
            " project's .ora file to continue here"
        )
    if _OURS + _MANIFEST not in archive.namelist():
        raise BlobsmithError(
            "it is not a Blobsmith project: it holds layers, but neither the original nor the"
            " edits; open a project file, or export a photo from a paint program"
        )
    unpacked = sum(entry.file_size for entry in archive.infolist())
    if unpacked > min(limits.UPLOAD_BYTES, limits.EXPANSION * size + limits.MANIFEST_BYTES):
        limit = f"{limits.in_words(limits.UPLOAD_BYTES)}, or {limits.EXPANSION} times its size"
        raise BlobsmithError(f"it would unpack to {limits.in_words(unpacked)}, beyond {limit}")


def _member(
    archive: ZipFile, name: str, limit: int = limits.UPLOAD_BYTES, folder: str = _OURS
) -> bytes:
    try:
        entry = archive.getinfo(folder + name)
    except KeyError:
        raise BlobsmithError(f"the project lacks its file {name!r}") from None
    if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise BlobsmithError(f"{name!r} is compressed in a way that OpenRaster doesn't allow")
    if entry.file_size > limit:
        raise BlobsmithError(f"{name!r} is above the limit of {limits.in_words(limit)}")
    with archive.open(entry) as file:
        return file.read(entry.file_size + 1)  # Without a size, a false header could unpack more.
