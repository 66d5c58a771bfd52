"""Whether a pinned model's files are as their makers published them."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from blobsmith.arrays import digest
from blobsmith.files import cache_folder
from blobsmith.models.pins import PINS


def damaged_files(
    model: str, folder: Path, files: Iterable[str], *, afresh: bool = False
) -> list[str]:
    """A file is read once, and again after any write to it. A failing disk shows only `afresh`."""
    hashes = PINS[model].hashes if model in PINS else {}
    return [
        name
        for name in files
        if name in hashes and not _is_sound(folder / name, hashes[name], afresh)
    ]


def _is_sound(file: Path, sha256: str, afresh: bool) -> bool:
    state = file.stat()
    key = digest(sha256, state.st_ino, state.st_size, state.st_mtime_ns, state.st_ctime_ns)
    stamp = cache_folder() / "checked" / key
    with suppress(OSError):
        if not afresh and stamp.exists():
            return True
    with file.open("rb") as content:
        is_sound = hashlib.file_digest(content, "sha256").hexdigest() == sha256
    with suppress(OSError):  # Without a cache, every run reads the file.
        stamp.parent.mkdir(parents=True, exist_ok=True)
        stamp.touch() if is_sound else stamp.unlink()
    return is_sound
