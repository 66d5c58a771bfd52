"""Files, with failures in one line. What is written appears whole or not at all."""

import json
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import platformdirs

from blobsmith.errors import BlobsmithError, first_line


def check_writable(path: Path, *, overwrite: bool) -> None:
    """Fail now if `write_atomically` would fail after the work is done."""
    try:
        if path.is_dir():
            raise BlobsmithError(f"{path} is a folder; name a file to write")
        if path.exists() and not overwrite:
            raise BlobsmithError(f"{path} exists; choose another name, or pass --overwrite")
        if not path.parent.is_dir():
            raise BlobsmithError(f"cannot write {path}: there is no folder {path.parent}")
        # On Windows, tempfile tries name after name in a folder that refuses them all.
        (probe := _partial_beside(path)).touch(exist_ok=False)
        probe.unlink()
    except OSError as error:
        raise BlobsmithError(f"cannot write {path}: {first_line(error)}") from error


def write_atomically(path: Path, data: bytes) -> None:
    with atomic_file(path) as file:
        file.write(data)


@contextmanager
def atomic_file(path: Path) -> Iterator[BinaryIO]:
    with atomic_path(path) as partial, partial.open("wb") as file:
        yield file


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Write beside `path`, then rename. A file that was there keeps its permissions."""
    target = path.resolve()  # Write through a link instead of replacing it.
    partial = _partial_beside(target)
    if target.is_dir():  # Windows would call this a denial of access.
        raise BlobsmithError(f"cannot write {path}: it is a folder")
    try:
        partial.touch(exist_ok=False)
        try:
            mode = (target if target.exists() else partial).stat().st_mode
            yield partial
            with partial.open("r+b") as file:
                os.fsync(file.fileno())
            partial.chmod(mode)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise BlobsmithError(f"cannot write {path}: {first_line(error)}") from error


def _partial_beside(path: Path) -> Path:
    return path.with_name(f".{secrets.token_hex(8)}.partial")


def read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise BlobsmithError(f"cannot read {path}: {first_line(error)}") from error


def check_format(what: object, found: object, current: int) -> None:
    """The one check of the version that every stored file carries. Earlier ones open too."""
    if found not in range(1, current + 1):
        raise BlobsmithError(
            f"{what} has format {found!r}, and this release reads format {current}"
        )


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BlobsmithError(f"cannot make the folder {folder}: {first_line(error)}") from error


def cache_folder() -> Path:
    """Where Blobsmith keeps what it can compute again."""
    return Path(os.environ.get("BLOBSMITH_CACHE") or platformdirs.user_cache_dir("blobsmith"))
