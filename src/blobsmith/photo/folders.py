"""Finding the pictures in a folder and those below it."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from blobsmith.notes import note
from blobsmith.photo.formats import SUFFIXES

# Listed too, so that reading them is refused aloud.
_UNREADABLE = (".bmp", ".ppm", ".pgm", ".jp2", ".jxl", ".tga")


def pictures_in(
    root: Path,
    skips: Callable[[Path], bool] = lambda _: False,
    report: Callable[[str], None] = note,
) -> Iterator[Path]:
    """In order, and from `root`. Links are followed, and what is hidden is left out."""

    def unreadable(error: OSError) -> None:
        report(f"cannot read the folder {error.filename}: {error.strerror}")

    visited = set()
    for name, subfolders, files in os.walk(root, onerror=unreadable, followlinks=True):
        folder = Path(name)
        if folder.resolve() in visited or skips(folder):
            subfolders.clear()
            continue
        visited.add(folder.resolve())
        subfolders[:] = sorted(one for one in subfolders if not one.startswith("."))
        for file in sorted(files):
            if not file.startswith(".") and file.lower().endswith(SUFFIXES + _UNREADABLE):
                yield (folder / file).relative_to(root)
