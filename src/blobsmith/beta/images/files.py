"""Sets of images in folders and `.npz` files."""

import io
import math
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from statistics import mode
from typing import NamedTuple

import numpy as np

from blobsmith.arrays import sheet
from blobsmith.beta.images.pixels import MAX_SIDE, MAX_VALUES, Images, as_images, cropped_to
from blobsmith.errors import BlobsmithError, first_line
from blobsmith.files import check_writable, make_folder, write_atomically
from blobsmith.notes import detail, note
from blobsmith.photo import Photo, read_photo, write_photo
from blobsmith.photo.folders import pictures_in
from blobsmith.photo.formats import by_suffix
from blobsmith.progress import Progress

_MAX_UNPACKED = 5 * 2**30
_USUAL_SIZE, _SIZES_COMPARED = (32, 32), 15
_NUMBERED = "[0-9]" * 6 + ".png"


class Labelled(NamedTuple):
    images: Images
    labels: np.ndarray | None


def read_images(
    paths: Sequence[Path], size: tuple[int, int] | None, progress: Progress, largest_kept: int = 64
) -> Labelled:
    """Cropped and scaled to `size`, a height and a width. Without one, small images keep theirs."""
    parts: list[Labelled] = []
    for path in paths:
        if path.is_dir():
            parts.append(_read_folder(path, size, largest_kept, progress))
        else:
            parts.append(_read_npz(path, size))
        _check_amount(sum(part.images.size for part in parts))
        first, last = parts[0], parts[-1]
        if last.images.shape[1:] != first.images.shape[1:]:
            shapes = f"{last.images.shape[1:]}, but those of {paths[0]} {first.images.shape[1:]}"
            raise BlobsmithError(f"the images of {path} are {shapes}")
        if (last.labels is None) != (first.labels is None):
            raise BlobsmithError(f"only one of {paths[0]} and {path} has labels")
    labels = [part.labels for part in parts if part.labels is not None]
    images = np.concatenate([part.images for part in parts])
    return Labelled(images, np.concatenate(labels) if labels else None)


def check_apart(folder: Path, sources: Sequence[Path]) -> None:
    """What is written among the pictures would be read as one of them the next time."""
    if any(folder.resolve().is_relative_to(source.resolve()) for source in sources):
        raise BlobsmithError(f"{folder} lies among the pictures; choose a folder beside them")


def check_output(path: Path, *, overwrite: bool) -> None:
    """An array file, a picture to hold a sheet, or without a suffix a folder."""
    if path.suffix:
        check_writable(path, overwrite=overwrite)
        if path.suffix.lower() != ".npz":
            by_suffix(path)
    else:
        first = min(path.glob(_NUMBERED), default=path / "000001.png")
        check_writable(first if path.is_dir() else path, overwrite=overwrite)


def write_images(path: Path, images: Images) -> None:
    if path.suffix.lower() == ".npz":
        buffer = io.BytesIO()
        np.savez_compressed(buffer, images=images)
        write_atomically(path, buffer.getvalue())
    elif path.suffix:
        write_photo(Photo(sheet(images)), path, overwrite=True)
    else:
        make_folder(path)
        for number, image in enumerate(images, 1):
            write_photo(Photo(image), path / f"{number:06}.png", overwrite=True)
        if older := len([*path.glob(_NUMBERED)]) - len(images):
            note(f"{path} still holds {older} earlier images", "file")


def _read_npz(path: Path, size: tuple[int, int] | None) -> Labelled:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > _MAX_UNPACKED:
                raise BlobsmithError(f"it unpacks to more than {_MAX_UNPACKED // 2**30} GiB")
        with np.load(path, allow_pickle=False) as file:
            if "images" not in file and len(file) != 1:
                raise BlobsmithError(f"it has no array called 'images', only {file.files}")
            images = as_images(np.asarray(file["images" if "images" in file else file.files[0]]))
            labels = file.get("labels")
    except (OSError, ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise BlobsmithError(f"cannot read {path}: {first_line(error)}") from error
    return Labelled(cropped_to(images, size) if size else images, labels)


def _read_folder(
    folder: Path, size: tuple[int, int] | None, largest_kept: int, progress: Progress
) -> Labelled:
    """A subfolder's name is the class of all the images in it."""
    names = [*pictures_in(folder)]
    if not names:
        raise BlobsmithError(f"{folder} holds no pictures; to use .npz files, name them")
    loose = [name for name in names if len(name.parts) == 1]
    if 0 < len(loose) < len(names):
        raise BlobsmithError(f"{folder / loose[0]} is in no class's folder, but other pictures are")

    if size is None:
        some = names[:: max(len(names) // _SIZES_COMPARED, 1)]
        shapes = [read_photo(folder / name).box.shape for name in some]
        size = usual if max(usual := mode(shapes)) <= largest_kept else _USUAL_SIZE
        if set(shapes) != {size}:
            detail(f"the pictures in {folder} are cropped and scaled to {size[1]}×{size[0]}")
    _check_amount(len(names) * math.prod(size) * 3)
    images = np.empty((len(names), *size, 3), np.uint8)
    for index, name in enumerate(names):
        progress("Reading", index / len(names))
        images[index] = cropped_to(read_photo(folder / name).srgb(4 * MAX_SIDE)[None], size)[0]
    is_grey = all((image == image[..., :1]).all() for image in images)
    labels = None if loose else np.array([name.parts[0] for name in names])
    return Labelled(images[..., :1] if is_grey else images, labels)


def _check_amount(values: int) -> None:
    if values > MAX_VALUES:
        raise BlobsmithError(f"the images are above the limit of {MAX_VALUES:,} values in all")
