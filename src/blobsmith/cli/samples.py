"""The files that one edit writes: a picture for each seed, and its change mask."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from blobsmith.cli.console import say
from blobsmith.cli.options import Outputs
from blobsmith.errors import BlobsmithError
from blobsmith.files import write_atomically
from blobsmith.geometry import Box
from blobsmith.photo import Photo, check_output, formats
from blobsmith.photo.writer import encode_photo
from blobsmith.rendering.render import Result
from blobsmith.validation import check_seed

_COUNTS = range(1, 101)


class Sample(NamedTuple):
    seed: int
    picture: Path
    changes: Path | None

    @property
    def files(self) -> list[Path]:
        return [self.picture, self.changes] if self.changes else [self.picture]


def list_samples(outputs: Outputs, default_seed: int) -> list[Sample]:
    if outputs.samples not in _COUNTS:
        raise BlobsmithError(f"--samples runs from 1 to {_COUNTS[-1]}, got {outputs.samples}")
    first_seed = default_seed if outputs.seed is None else outputs.seed
    pictures = _numbered(outputs.output, outputs.samples)
    masks = _numbered(outputs.changes, outputs.samples) if outputs.changes else []
    return [
        Sample(check_seed(first_seed + index), picture, masks[index] if masks else None)
        for index, picture in enumerate(pictures)
    ]


def check_samples(samples: list[Sample], size: Box, *inputs: Path, overwrite: bool) -> None:
    pictures = [sample.picture for sample in samples]
    masks = [sample.changes for sample in samples if sample.changes]
    check_masks(masks, *inputs, *pictures)
    for path in pictures + masks:
        check_output(path, size, overwrite=overwrite)


def check_masks(masks: list[Path], *photos: Path) -> None:
    """Not even `--overwrite` lets a mask take a photo's place."""
    for mask in masks:
        if mask.resolve() in (photo.resolve() for photo in photos):
            raise BlobsmithError(f"{mask} is also the name of a photo; give the mask its own")


def encode_sample(result: Result, sample: Sample) -> dict[Path, bytes]:
    files = {sample.picture: encode_for(sample.picture, result.photo)}
    if sample.changes:
        files[sample.changes] = encode_for(sample.changes, Photo(result.changes * np.uint8(255)))
    return files


def encode_for(path: Path, photo: Photo) -> bytes:
    try:
        return encode_photo(photo, formats.by_suffix(path))
    except BlobsmithError as error:
        raise BlobsmithError(f"cannot write {path}: {error}") from error


def write_output(path: Path, data: bytes, *, overwrite: bool, allowed: int) -> None:
    write_atomically(path, data, overwrite=overwrite, allowed=allowed)
    say(f"Wrote {path}")


def _numbered(path: Path, count: int) -> list[Path]:
    if count == 1 or not path.name:
        return [path] * count
    return [path.with_stem(f"{path.stem}-{number}") for number in range(1, count + 1)]
