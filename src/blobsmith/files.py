"""Files, with failures in one line. What is written appears whole or not at all."""

import json
import os
import secrets
import stat
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO

import platformdirs
from filelock import FileLock

from blobsmith.errors import BlobsmithError, first_line

ANYONE = 0o777  # As `allowed`: no limit but the umask.
_PARTIAL = f".{'[0-9a-f]' * 16}.partial"


def check_writable(path: Path, *, overwrite: bool) -> None:
    """Fail now if `write_atomically` would fail after the work is done."""
    try:
        if path.is_dir():
            raise BlobsmithError(f"{path} is a folder; name a file to write")
        if path.exists() and not overwrite:
            raise _taken(path)
        if not path.parent.is_dir():
            raise BlobsmithError(f"cannot write {path}: there is no folder {path.parent}")
        # On Windows, tempfile tries name after name in a folder that refuses them all.
        with _partial_in(path.parent, 0o600):
            pass
    except OSError as error:
        raise BlobsmithError(f"cannot write {path}: {first_line(error)}") from error


def write_atomically(
    path: Path, data: bytes, *, overwrite: bool = True, allowed: int = ANYONE
) -> None:
    with atomic_file(path, overwrite=overwrite, allowed=allowed) as file:
        file.write(data)


@contextmanager
def atomic_file(path: Path, *, overwrite: bool = True, allowed: int = ANYONE) -> Iterator[BinaryIO]:
    with (
        atomic_path(path, overwrite=overwrite, allowed=allowed) as partial,
        partial.open("wb") as file,
    ):
        yield file


@contextmanager
def atomic_path(path: Path, *, overwrite: bool = True, allowed: int = ANYONE) -> Iterator[Path]:
    """Write beside `path`, then rename. Without `overwrite`, the first writer to finish wins.

    A file that was there keeps its permissions, as far as they are among the `allowed`.
    """
    target = path.resolve()  # Write through a link instead of replacing it.
    if target.is_dir():  # Windows would call this a denial of access.
        raise BlobsmithError(f"cannot write {path}: it is a folder")
    try:
        existing = target.stat() if target.exists() else None
        with _partial_in(target.parent, 0o600 if existing else 0o666 & allowed) as partial:
            mode = (existing or partial.stat()).st_mode & allowed
            yield partial
            with partial.open("r+b") as file:
                os.fsync(file.fileno())
            partial.chmod(mode)
            if overwrite:
                partial.replace(target)
            elif not _claim(target, partial):
                raise _taken(path)
    except OSError as error:
        raise BlobsmithError(f"cannot write {path}: {first_line(error)}") from error


def allowed_by(*sources: Path) -> int:
    """The permissions for a file made from these: none for those who can't read them all."""
    return allowed_by_modes(source.stat().st_mode for source in sources if source.is_file())


def allowed_by_modes(modes: Iterable[int]) -> int:
    allowed = ANYONE
    for mode in modes:
        if not mode & stat.S_IROTH:
            allowed &= stat.S_IRWXU | (stat.S_IRWXG if mode & stat.S_IRGRP else 0)
    return allowed


@lru_cache  # Listing a folder for each of its files would make many writes slow.
def clear_partials(folder: Path) -> None:
    """Delete what killed writers left. A live one holds its lock."""
    for partial in folder.glob(_PARTIAL):
        with suppress(OSError):  # A lock that is held raises a TimeoutError.
            with FileLock(lock := partial.with_suffix(".lock"), blocking=False):
                partial.unlink(missing_ok=True)  # Its writer may have just finished.
            lock.unlink()


@contextmanager
def _partial_in(folder: Path, mode: int) -> Iterator[Path]:
    folder.stat()  # The lock would make a folder that is missing.
    clear_partials(folder)
    partial = folder / f".{secrets.token_hex(8)}.partial"
    with ExitStack() as cleanup:
        cleanup.callback((lock := partial.with_suffix(".lock")).unlink, missing_ok=True)
        with suppress(OSError):  # Where nothing can be locked, nothing is cleared either.
            cleanup.enter_context(FileLock(lock, blocking=False))
        partial.touch(mode, exist_ok=False)
        cleanup.callback(partial.unlink, missing_ok=True)
        yield partial


def _claim(target: Path, partial: Path) -> bool:
    """Give `partial` the name, unless it is taken. A rename would replace a rival's file."""
    try:
        target.hardlink_to(partial)
    except OSError:  # Taken, or a file system without hard links, such as a memory card's.
        try:
            target.touch(exist_ok=False)
        except FileExistsError:
            return False
        partial.replace(target)
    return True


def _taken(path: Path) -> BlobsmithError:
    return BlobsmithError(f"{path} exists; choose another name, or pass --overwrite")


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
