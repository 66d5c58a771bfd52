"""Folders of photos, with masks beside them or with none."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from blobsmith.blobctrl.data.dataset import RULES
from blobsmith.blobctrl.data.sources.entry import Entry, Outline
from blobsmith.blobctrl.data.sources.labels import masks_in
from blobsmith.photo import Photo, read_photo
from blobsmith.photo.folders import pictures_in
from blobsmith.photo.formats import SUFFIXES
from blobsmith.selection.selector import Selector


@dataclass(frozen=True)
class BareEntry(Entry):
    path: Path
    needs_models = True

    @property
    def files(self) -> list[Path]:
        return [self.path, self.path.with_suffix(".txt")]

    def photo(self) -> Photo:
        return read_photo(self.path)

    def outlines(self, photo: Photo, selector: Selector) -> Iterator[Outline]:
        return (Outline(mask, name) for name, mask in selector.objects(photo))

    def caption(self) -> str:
        text = self.path.with_suffix(".txt")
        return text.read_text("utf-8-sig") if text.is_file() else ""


@dataclass(frozen=True)
class MaskedEntry(BareEntry):
    whole: list[Path]  # A picture of all its masks.
    single: list[Path]  # Each named for its class, perhaps with a number.
    needs_models = False

    @property
    def files(self) -> list[Path]:
        return [*super().files, *self.whole, *self.single]

    def outlines(self, photo: Photo, selector: Selector) -> Iterator[Outline]:
        for path in self.whole:
            yield from map(Outline, masks_in(path, photo))
        for path in self.single:
            name = path.stem.strip("0123456789-_ ")
            yield from (Outline(mask, name) for mask in masks_in(path, photo))


def entries(source: Path) -> Iterator[Entry]:
    source = source.resolve()
    images, masks = source / "images", source / "masks"
    if not masks.is_dir():
        yield from (BareEntry(str(name), source / name) for name in _pictures(source))
        return
    root = images if images.is_dir() else source
    for name in _pictures(root, without=masks):
        stem = masks / name.with_suffix("")
        whole = (Path(f"{stem}{one}") for suffix in SUFFIXES for one in (suffix, suffix.upper()))
        first = next(([path] for path in whole if path.is_file()), [])
        others = [stem / one for one in _pictures(stem)] if stem.is_dir() else []
        yield MaskedEntry(str(name), root / name, first, others)


def _pictures(root: Path, without: Path | None = None) -> Iterator[Path]:
    """Our own datasets are left out."""
    return pictures_in(root, lambda folder: folder == without or (folder / RULES).exists())
