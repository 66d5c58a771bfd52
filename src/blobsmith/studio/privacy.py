"""Files and folders that only their owner can reach. On Windows, a user's own folders are so."""

import stat
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import BinaryIO

from blobsmith.errors import blaming
from blobsmith.files import atomic_file

OWNER, OTHERS = stat.S_IRWXU, stat.S_IRWXG | stat.S_IRWXO


def private_file(path: Path, *, overwrite: bool = True) -> AbstractContextManager[BinaryIO]:
    return atomic_file(path, overwrite=overwrite, allowed=OWNER)


def write_privately(path: Path, data: bytes) -> None:
    with private_file(path) as file:
        file.write(data)


def make_private_folder(folder: Path) -> None:
    with blaming(f"cannot make the folder {folder}"):
        folder.mkdir(OWNER, parents=True, exist_ok=True)


def make_private(path: Path) -> None:
    """A link's target, another user's file and a folder for all, such as /tmp, stay as they are."""
    with suppress(OSError):
        mode = path.stat().st_mode
        if mode & OTHERS and not (path.is_symlink() or mode & stat.S_ISVTX):
            path.chmod(mode & OWNER)
