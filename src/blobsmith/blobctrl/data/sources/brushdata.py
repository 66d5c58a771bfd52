"""BrushData: tars of KEY.image, KEY.caption, KEY.height, KEY.width and KEY.segmentation."""

import json
import tarfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np

from blobsmith.arrays import Mask
from blobsmith.blobctrl.data.sources.entry import Entry, Outline, check_same_size
from blobsmith.errors import BlobsmithError, first_line
from blobsmith.photo import Photo
from blobsmith.photo.reader import decode_photo
from blobsmith.selection.selector import Selector


@dataclass(frozen=True)
class TarEntry(Entry):
    tar: Path
    members: dict[str, tuple[int, int]]  # By suffix: where each starts, and its length.
    damage: str = ""  # Why the rest of the tar can't be listed.

    @property
    def files(self) -> list[Path]:
        return [self.tar]

    def photo(self) -> Photo:
        if self.damage:
            raise BlobsmithError(self.damage)
        photo = decode_photo(self._read("image"))
        check_same_size(photo, int(self._read("height")), int(self._read("width")))
        return photo

    def outlines(self, photo: Photo, selector: Selector) -> Iterator[Outline]:
        for runs in json.loads(self._read("segmentation"))["mask"]:
            yield Outline(decode(runs, *photo.box.shape))

    def caption(self) -> str:
        return self._read("caption").decode("utf-8-sig") if "caption" in self.members else ""

    def _read(self, suffix: str) -> bytes:
        if suffix not in self.members:
            raise BlobsmithError(f"it has no .{suffix}")
        start, length = self.members[suffix]
        with self.tar.open("rb") as file:
            file.seek(start)
            return file.read(length)


def decode(runs: Sequence[int], height: int, width: int) -> Mask:
    """Start, length, start, length… Starts count from 1, down the columns."""
    flat = np.zeros(height * width, bool)
    for start, length in zip(runs[::2], runs[1::2], strict=True):
        if not 0 <= start - 1 <= start - 1 + length <= flat.size:
            raise BlobsmithError("a mask runs beyond the photo")
        flat[start - 1 : start - 1 + length] = True
    return np.ascontiguousarray(flat.reshape(width, height).T)


def find_tars(source: Path) -> list[Path]:
    files = [source] if source.is_file() else sorted(source.glob("[!.]*.tar"))
    return [file.resolve() for file in files if file.suffix.lower() == ".tar"]


def entries(tars: Sequence[Path]) -> Iterator[Entry]:
    for path in tars:
        try:
            yield from _entries_in(path)
        except (OSError, tarfile.TarError) as error:
            yield TarEntry(path.name, path, {}, f"the tar is damaged: {first_line(error)}")


def _entries_in(path: Path) -> Iterator[Entry]:
    with tarfile.open(path, "r:") as tar:
        files = (one for one in tar if one.isfile() and not Path(one.name).name.startswith("."))
        for key, group in groupby(files, lambda one: one.name.rpartition(".")[0]):
            members = {one.name[len(key) + 1 :]: (one.offset_data, one.size) for one in group}
            yield TarEntry(f"{path.name}/{key}", path, members)
