"""COCO's format. Its JSON can outgrow memory, so it streams into a temporary database."""

import codecs
import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import ijson
import numpy as np
from pycocotools import mask as run_lengths

from blobsmith.arrays import Mask
from blobsmith.blobctrl.data.sources.entry import Entry, Outline, check_same_size
from blobsmith.errors import BlobsmithError, blaming, first_line
from blobsmith.photo import Photo, read_photo
from blobsmith.selection.selector import Selector

_INDICES = ("annotations/instances*.json", "instances*.json", "*annotations*.json")
_NAMES_TRIED = 100

_TABLES = """
    create table photos(id, file, height, width);
    create table masks(photo, name, is_crowd, shape, id);
    create table captions(photo, text);
    create index masks_by_photo on masks(photo);
    create index captions_by_photo on captions(photo);
"""


@dataclass(frozen=True)
class CocoEntry(Entry):
    folder: Path
    size: tuple[int, int]  # Height, width.
    masks: list[tuple[str, bool, str]]  # The class, whether it is a crowd, and the shape as JSON.
    text: str
    ids: list[str] = field(repr=False)  # The masks'. No part of the fingerprint.

    @property
    def files(self) -> list[Path]:
        return [self.folder / self.name]

    def photo(self) -> Photo:
        if Path(self.name).is_absolute() or ".." in Path(self.name).parts:
            raise BlobsmithError(f"it lies outside {self.folder}")
        photo = read_photo(self.folder / self.name)
        check_same_size(photo, *self.size)
        return photo

    def labels(self) -> Iterator[tuple[str, bool, Mask]]:
        """Each class, whether it is a crowd, and its mask."""
        for index, (name, is_crowd, _) in enumerate(self.masks):
            yield name, bool(is_crowd), self._mask(index)

    def outlines(self, photo: Photo, selector: Selector) -> Iterator[Outline]:
        for index, (name, is_crowd, _) in enumerate(self.masks):
            yield Outline(None if is_crowd else self._mask(index), name)

    def caption(self) -> str:
        return self.text

    def _mask(self, index: int) -> Mask:
        try:
            return decode(json.loads(self.masks[index][2]), *self.size)
        except (KeyError, TypeError, ValueError) as error:
            fault = f"its annotation {self.ids[index]} is damaged: {first_line(error)}"
            raise BlobsmithError(fault) from error


def decode(shape: Any, height: int, width: int) -> Mask:
    """From polygons, or from run lengths as a list or as a string."""
    if isinstance(shape, list):
        limit = 2 * max(height, width)  # The library takes memory for an outline's whole length.
        polygons = [np.nan_to_num(one).clip(-limit, limit) for one in shape if len(one) >= 6]
        if not polygons:
            return np.zeros((height, width), bool)
        merged = run_lengths.merge(run_lengths.frPyObjects(polygons, height, width))
        return np.ascontiguousarray(run_lengths.decode(merged), bool)
    if shape["size"] != [height, width]:
        raise BlobsmithError(f"a mask's size is {shape['size']}, not {[height, width]}")
    # The library would leave the pixels after the last run as it found them in memory.
    counts = shape["counts"]
    runs = _unpacked(counts) if isinstance(counts, str) else [int(run) for run in counts]
    if min(runs, default=0) < 0:
        raise BlobsmithError("a run length is negative")
    if sum(runs) != height * width:
        raise BlobsmithError(f"the run lengths sum to {sum(runs)}, not to {width}×{height}")
    down_the_columns = np.repeat(np.arange(len(runs)) % 2 == 1, runs)
    return np.ascontiguousarray(down_the_columns.reshape(width, height).T)


def _unpacked(text: str) -> list[int]:
    """Signed LEB128, five bits to a character. From the fourth on, runs count from two before."""
    runs, run, shift = list[int](), 0, 0
    for code in (ord(character) - ord("0") for character in text):
        if not 0 <= code < 64 or shift > 64:
            raise BlobsmithError("the run lengths are not in COCO's compressed form")
        run, shift = run | (code & 0x1F) << shift, shift + 5
        if not code & 0x20:
            run -= 1 << shift if code & 0x10 else 0
            runs.append(run + (runs[-2] if len(runs) > 2 else 0))
            run = shift = 0
    return runs


def find_index(source: Path) -> Path | None:
    if source.is_file():
        return source if source.suffix.lower() == ".json" else None
    found = next((files for pattern in _INDICES if (files := _visible(source, pattern))), [])
    if len(found) > 1:
        raise BlobsmithError(f"name one of these: {', '.join(map(str, found))}")
    return found[0] if found else None


def read_coco(source: Path, images: Path | None = None) -> Iterator[CocoEntry]:
    """`source` is an instances file, or a folder with one."""
    if not (index := find_index(source)):
        raise BlobsmithError(f"{source} holds no COCO data; name its instances .json")
    return entries(index, images)


def entries(index: Path, images: Path | None) -> Iterator[CocoEntry]:
    with closing(sqlite3.connect("")) as database:  # Without a name it is a temporary file.
        _fill(database, index)
        folder = images.resolve() if images else _find_photos(database, index.resolve())
        for number, file, height, width in database.execute("select * from photos"):
            rows = database.execute(
                "select id, name, is_crowd, shape from masks where photo = ?", [number]
            ).fetchall()
            ids, masks = [row[0] for row in rows], [row[1:] for row in rows]
            captions = database.execute("select text from captions where photo = ?", [number])
            text = next(captions, [""])[0]
            yield CocoEntry(file, folder, (height, width), masks, text, ids)


def _visible(folder: Path, pattern: str) -> list[Path]:
    return sorted(file for file in folder.glob(pattern) if not file.name.startswith("."))


def _fill(database: sqlite3.Connection, index: Path) -> None:
    captions = index.with_name(index.name.replace("instances", "captions"))
    database.executescript(_TABLES)
    try:
        names = {one["id"]: str(one["name"]) for one in _items(index, "categories")}
        photos = (
            (str(one["id"]), one["file_name"].replace("\\", "/"), one["height"], one["width"])
            for one in _items(index, "images")
        )
        masks = (
            (
                str(one["image_id"]),
                names.get(one.get("category_id"), ""),
                _is_crowd(one),
                json.dumps(one["segmentation"]),
                str(one.get("id", f"at place {place}")),
            )
            for place, one in enumerate(_items(index, "annotations"), 1)
            if one.get("segmentation")
        )
        database.executemany("insert into photos values (?, ?, ?, ?)", photos)
        database.executemany("insert into masks values (?, ?, ?, ?, ?)", masks)
        if captions != index and captions.is_file():
            texts = (
                (str(one["image_id"]), str(one["caption"]))
                for one in _items(captions, "annotations")
            )
            database.executemany("insert into captions values (?, ?)", texts)
    except KeyError as error:
        raise BlobsmithError(f"{index} is not COCO data: an entry has no {error}") from error
    except (TypeError, AttributeError, UnicodeError, sqlite3.Error) as error:
        raise BlobsmithError(f"cannot read {index} as COCO data: {first_line(error)}") from error


def _is_crowd(annotation: dict[str, Any]) -> bool:
    """CVAT, known by its attributes, calls every brushed mask a crowd, as it has run lengths."""
    if isinstance(attributes := annotation.get("attributes"), dict) and "occluded" in attributes:
        return any(attributes.get(name) in (True, "true") for name in ("is_crowd", "iscrowd"))
    return bool(annotation.get("iscrowd"))


def _items(path: Path, key: str) -> Iterator[dict[str, Any]]:
    with blaming(f"cannot read {path} as UTF-8 JSON"), path.open("rb") as file:
        if file.read(3) != codecs.BOM_UTF8:
            file.seek(0)
        yield from ijson.items(file, f"{key}.item", use_float=True)


def _find_photos(database: sqlite3.Connection, index: Path) -> Path:
    files = [row[0] for row in database.execute(f"select file from photos limit {_NAMES_TRIED}")]
    if not files:
        raise BlobsmithError(f"{index} lists no images")
    split = index.stem.partition("instances_")[2]
    for root in (index.parent, index.parent.parent):
        for folder in (root / "images" / split, root / "images", root / split, root):
            if any((folder / file).is_file() for file in files):
                return folder
    raise BlobsmithError(f"cannot find {files[0]} near {index}; name its folder with --images")
