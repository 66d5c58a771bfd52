"""A folder in place of a mask, or of any other picture, gives each photo the file of its name."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from unicodedata import normalize

import numpy as np

from blobsmith.edits.kinds import Edit
from blobsmith.edits.recipe import Recipe
from blobsmith.edits.selection import Selection
from blobsmith.edits.several import each
from blobsmith.errors import BlobsmithError, first_line
from blobsmith.geometry import Box
from blobsmith.notes import note
from blobsmith.photo.formats import SUFFIXES
from blobsmith.validation import images_in, map_images

Files = Mapping[Path, Path | None]  # What each folder holds for one photo.


class Namesakes:
    def __init__(self, recipe: Recipe) -> None:
        named = (one for one in images_in(recipe) if isinstance(one, Path))
        self.folders = list(dict.fromkeys(one for one in named if one.is_dir()))
        self._listings = dict[Path, dict[str, list[Path]]]()

    def candidates(self, folder: Path, name: Path) -> list[Path]:
        """For a.jpg, the best of a.jpg.png, a.jpg, and a.png, in any format."""
        listing = self._listing(folder / name.parent)
        alike = listing.get(_plain(name.stem), [])
        same = [one for one in alike if one.suffix.lower() == name.suffix.lower()]
        return listing.get(_plain(name.name)) or same or alike

    def files_for(self, photo: Path, name: Path) -> Files:
        """`name` is the photo's path among those of its batch."""
        files = dict[Path, Path | None]()
        for folder in self.folders:
            found = [one for one in self.candidates(folder, name) if not one.samefile(photo)]
            if len(found) > 1:
                raise BlobsmithError(f"both {found[0]} and {found[1]} have its name; keep one")
            files[folder] = found[0] if found else None
        return files

    def _listing(self, folder: Path) -> dict[str, list[Path]]:
        if folder not in self._listings:
            by_stem = defaultdict[str, list[Path]](list)
            try:
                for file in sorted(folder.iterdir()) if folder.is_dir() else ():
                    if file.suffix.lower() in (*SUFFIXES, ".npy") and file.is_file():
                        by_stem[_plain(file.stem)].append(file)
            except OSError as error:
                raise BlobsmithError(f"cannot read {folder}: {first_line(error)}") from error
            self._listings[folder] = by_stem
        return self._listings[folder]


def with_files(recipe: Recipe, files: Files, name: Path, photo: Box) -> Recipe:
    """An optional thing that has no mask isn't there. Any other missing file is an error."""

    def resolved(edit: Edit) -> Edit:
        thing = edit.thing
        optional = each(thing.mask) if isinstance(thing, Selection) and thing.optional else ()

        def own(source: Any) -> Any:
            if not isinstance(source, Path) or source not in files:
                return source
            if file := files[source]:
                return file
            lack = f"{source} holds no file of its name, such as {name.with_suffix('.png')}"
            if not any(source is mask for mask in optional):
                raise BlobsmithError(lack)
            note(lack, "skipped")
            return np.zeros(photo.shape, bool)

        return map_images(edit, own)

    return recipe.with_edits(resolved) if files else recipe


def _plain(name: str) -> str:
    """Systems differ in how they store an accent."""
    return normalize("NFC", name)
