"""What each file in an output folder was made from, so that a rerun can skip it."""

import hashlib
import json
import threading
from contextlib import suppress
from pathlib import Path

from blobsmith.errors import BlobsmithError, first_line
from blobsmith.files import check_format, make_folder
from blobsmith.provenance import code_digest

NAME = ".blobsmith-batch.jsonl"
FORMAT = 1


class Ledger:
    """One line is appended for each file. A line that can't be read only costs a rerun."""

    def __init__(self, folder: Path) -> None:
        mark_as_output(folder)
        self._path, self._lock = folder / NAME, threading.Lock()
        self._made: set[tuple[str, str, str | None]] = set()  # Content, inputs and code.
        with suppress(OSError):
            for line in self._path.read_bytes().splitlines():
                with suppress(ValueError, KeyError, TypeError):
                    check_format(self._path, (entry := json.loads(line))["format"], FORMAT)
                    self._made.add((entry["sha256"], entry["inputs"], entry.get("code")))

    def is_current(self, output: Path, inputs: str) -> bool:
        """Whether this code made it from these inputs, and it has not been changed since."""
        return output.is_file() and (content_of(output), inputs, code_digest()) in self._made

    def why_stale(self, output: Path) -> str:
        content = content_of(output)
        makers = {code for made, _, code in self._made if made == content}
        if makers and code_digest() not in makers:
            return "was made by another version of Blobsmith or of its libraries"
        return "is not the result of this photo, recipe and settings"

    def record(self, output: Path, inputs: str) -> None:
        entry = {"format": FORMAT, "inputs": inputs, "code": code_digest()}
        line = json.dumps(entry | {"sha256": content_of(output)})
        with self._lock:
            _append(self._path, f"\n{line}")  # A torn line can't spoil the next.


def mark_as_output(folder: Path) -> None:
    """Even an empty ledger tells later batches that the pictures beside it are no originals."""
    make_folder(folder)
    _append(folder / NAME, "")


def _append(path: Path, text: str) -> None:
    try:
        with path.open("a") as file:
            file.write(text)
    except OSError as error:
        raise BlobsmithError(f"cannot write {path}: {first_line(error)}") from error


def content_of(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise BlobsmithError(f"cannot read {path}: {first_line(error)}") from error
