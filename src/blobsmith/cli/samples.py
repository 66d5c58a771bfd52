"""The files that one edit writes: a picture for each seed, and its change mask."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from blobsmith.cli.console import say
from blobsmith.cli.options import PIPE, Outputs
from blobsmith.cli.pipes import check_piped, write_piped
from blobsmith.errors import BlobsmithError
from blobsmith.files import check_writable, write_atomically
from blobsmith.geometry import Box
from blobsmith.photo import Photo, check_output
from blobsmith.photo.formats import Format, by_suffix
from blobsmith.photo.writer import check_fits, encode_photo
from blobsmith.rendering.layered_files import result_formats
from blobsmith.rendering.result import Result
from blobsmith.validation import check_seed

_COUNTS = range(1, 101)


class Sample(NamedTuple):
    seed: int
    picture: Path
    changes: Path | None
    piped_as: str  # The name of the format, where there is no suffix to tell it.

    @property
    def files(self) -> list[Path]:
        return [self.picture, self.changes] if self.changes else [self.picture]

    def format(self, among: tuple[Format, ...]) -> Format:
        if self.picture == PIPE:
            return format_named(self.piped_as, among)
        return by_suffix(self.picture, among)


def format_named(name: str, among: tuple[Format, ...] = result_formats()) -> Format:
    """By its name or a suffix."""
    word = name.lower().removeprefix(".")
    for format in among:
        if word == format.name.lower() or f".{word}" in format.suffixes:
            return format
    known = ", ".join(format.suffixes[0][1:] for format in among)
    raise BlobsmithError(f"--format should be one of {known}, got {name!r}")


def check_outputs(outputs: Outputs) -> None:
    """Of one photo, before it is read."""
    format = outputs.format is not None and format_named(outputs.format)
    if outputs.output == PIPE:
        if outputs.samples > 1:
            raise BlobsmithError("--samples can't act, because standard output takes one picture")
        check_piped()
    elif format and outputs.output.suffix.lower() not in format.suffixes:
        raise BlobsmithError(
            f"--format can't act, because the suffix of {outputs.output} chooses the format"
        )


def list_samples(outputs: Outputs, default_seed: int, source: str | None = None) -> list[Sample]:
    """`source` names the photo's own format."""
    if outputs.samples not in _COUNTS:
        raise BlobsmithError(f"--samples runs from 1 to {_COUNTS[-1]}, got {outputs.samples}")
    first_seed = default_seed if outputs.seed is None else outputs.seed
    pictures = _numbered(outputs.output, outputs.samples)
    masks = _numbered(outputs.changes, outputs.samples) if outputs.changes else []
    format = outputs.format or source or "PNG"
    return [
        Sample(check_seed(first_seed + index), picture, masks[index] if masks else None, format)
        for index, picture in enumerate(pictures)
    ]


def check_samples(samples: list[Sample], size: Box, *inputs: Path, overwrite: bool) -> None:
    masks = [sample.changes for sample in samples if sample.changes]
    check_masks(masks, *inputs, *(sample.picture for sample in samples))
    for sample in samples:
        if sample.picture != PIPE:
            check_writable(sample.picture, overwrite=overwrite)
        check_fits(size, sample.format(result_formats()), sample.picture)
    for path in masks:
        check_output(path, size, overwrite=overwrite)


def check_masks(masks: list[Path], *photos: Path) -> None:
    """Not even `--overwrite` lets a mask take a photo's place."""
    for mask in masks:
        if mask.resolve() in (photo.resolve() for photo in photos):
            raise BlobsmithError(f"{mask} is also the name of a photo; give the mask its own")


def encode_sample(result: Result, sample: Sample) -> dict[Path, bytes]:
    files = {
        sample.picture: encode_for(sample.picture, result.photo, sample.format(result.formats))
    }
    if mask := sample.changes:
        files[mask] = encode_for(mask, Photo(result.changes * np.uint8(255)), by_suffix(mask))
    return files


def encode_for(path: Path, photo: Photo, format: Format) -> bytes:
    try:
        return encode_photo(photo, format)
    except BlobsmithError as error:
        raise BlobsmithError(f"cannot write {path}: {error}") from error


def write_output(path: Path, data: bytes, *, overwrite: bool, allowed: int) -> None:
    if path == PIPE:
        write_piped(data)
    else:
        write_atomically(path, data, overwrite=overwrite, allowed=allowed)
        say(f"Wrote {path}")


def _numbered(path: Path, count: int) -> list[Path]:
    if count == 1 or not path.name:
        return [path] * count
    return [path.with_stem(f"{path.stem}-{number}") for number in range(1, count + 1)]
