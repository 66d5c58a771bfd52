"""Which photos a batch takes, and what their results are called."""

from collections.abc import Callable, Iterable
from itertools import product
from pathlib import Path

from blobsmith.cli.batch.ledger import results_in
from blobsmith.errors import BlobsmithError
from blobsmith.photo.folders import pictures_in
from blobsmith.rendering.layered_files import result_formats


def list_photos(
    sources: list[Path], outputs: list[Path], masks: list[Path], report: Callable[[str], None]
) -> dict[Path, Path]:
    """Each result's name within an output folder, and its photo.

    A folder's photos keep their paths in it. Among several sources, they keep its name too.
    Earlier results in subfolders, and `masks`, are left out. Unreadable folders are reported.
    """
    suffixes = [suffix for format in result_formats() for suffix in format.suffixes]
    taken = {folder.resolve() for folder in masks}
    for folder in outputs:
        if folder.suffix.lower() in suffixes and not folder.is_dir():
            raise BlobsmithError(f"for a folder or several photos, {folder} should name a folder")
        if folder.resolve() in taken:
            raise BlobsmithError(f"{folder} holds what the edits read; write to another folder")

    photos: dict[Path, Path] = {}
    for source in sources:
        prefix = Path(source.resolve().name if len(sources) > 1 else "")
        if source.is_dir():
            found = _originals_in(source, taken, report)
            named = [(prefix / path, source / path) for path in found]
            _check_none_is_hidden([photo for _, photo in named], source, outputs)
        else:
            named = [(Path(source.name), source)]
        for name, photo in named:
            if (other := photos.setdefault(name, photo)).resolve() != photo.resolve():
                raise BlobsmithError(f"{other} and {photo} would both be written as {name}")
    if not photos:
        raise BlobsmithError(f"there are no photos in {', '.join(map(str, sources))}")
    return photos


def check_review(page: Path | None) -> None:
    if page and page.suffix.lower() not in (".html", ".htm"):
        raise BlobsmithError(f"--review writes a web page, so {page} should end in .html")


def check_targets(targets: Iterable[Path], originals: Iterable[Path]) -> None:
    """Not even `--overwrite` lets a batch write over what it reads, or write a file twice."""
    read, written = {path.resolve() for path in originals}, set[Path]()
    for target in targets:
        if target.resolve() in read:
            raise BlobsmithError(f"{target} is an original; write to another folder")
        if target.resolve() in written:
            raise BlobsmithError(f"{target} would be written twice; rename one of its photos")
        written.add(target.resolve())


def _check_none_is_hidden(photos: list[Path], source: Path, outputs: list[Path]) -> None:
    """A result could take the place of an original that lay in a subfolder of results."""
    inner = (folder for folder in map(Path.resolve, outputs) if source.resolve() in folder.parents)
    for folder, photo in product(inner, photos):
        if photo.resolve().is_relative_to(folder):
            raise BlobsmithError(f"{photo} is an original; write to a folder that holds none")


def _originals_in(source: Path, masks: set[Path], report: Callable[[str], None]) -> Iterable[Path]:
    results = set[Path]()

    def holds_none(folder: Path) -> bool:
        if folder == source:
            return False
        results.update((own := results_in(folder)) or ())
        return own is None or folder.resolve() in masks

    return (one for one in pictures_in(source, holds_none, report) if source / one not in results)
