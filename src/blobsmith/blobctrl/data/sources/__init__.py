"""Each kind of source is a stream of entries."""

from collections.abc import Iterator
from pathlib import Path

from blobsmith.blobctrl.data.sources import brushdata, coco, folders
from blobsmith.blobctrl.data.sources.entry import Entry
from blobsmith.errors import BlobsmithError


def entries_of(source: Path, images: Path | None) -> Iterator[Entry]:
    """`images` is where a COCO file's photos are, if that is nowhere usual."""
    if not source.exists():
        raise BlobsmithError(f"there is no {source}")
    if index := coco.find_index(source):
        return coco.entries(index, images)
    if images:
        raise BlobsmithError(f"--images is for COCO data, and {source} holds none")
    if not (source / "masks").is_dir() and (tars := brushdata.find_tars(source)):
        return brushdata.entries(tars)
    if not source.is_dir():
        raise BlobsmithError(f"{source} is neither a folder, a COCO .json nor a BrushData .tar")
    return folders.entries(source)
