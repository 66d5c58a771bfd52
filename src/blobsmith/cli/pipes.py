"""`-` stands for standard input or output."""

import os
import stat
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from blobsmith.cli.options import PIPE
from blobsmith.errors import BlobsmithError, first_line
from blobsmith.files import ANYONE, allowed_by_modes
from blobsmith.photo import Photo
from blobsmith.photo.reader import photo_in, read_photo


def read_input(path: Path) -> Photo:
    if path != PIPE:
        return read_photo(path)
    if sys.stdin is None or sys.stdin.isatty():
        raise BlobsmithError("- reads the photo from standard input, so pipe one in")
    try:
        photo = photo_in(sys.stdin.buffer)
    except (OSError, BlobsmithError) as error:
        raise BlobsmithError(f"cannot read standard input: {first_line(error)}") from error
    return replace(photo, metadata=replace(photo.metadata, allowed=_allowed_by_input()))


def check_piped() -> None:
    if sys.stdout is None or sys.stdout.isatty():
        raise BlobsmithError("- would write a picture to the terminal; pipe it on, or name a file")


def write_piped(data: bytes) -> None:
    try:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    except OSError as error:
        # Python would try to flush the rest as it exits, and complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise BlobsmithError(f"cannot write to standard output: {first_line(error)}") from error


def _allowed_by_input() -> int:
    """A shell's `<` hands over the file itself."""
    with suppress(OSError):
        if stat.S_ISREG(mode := os.fstat(sys.stdin.fileno()).st_mode):
            return allowed_by_modes([mode])
    return ANYONE
