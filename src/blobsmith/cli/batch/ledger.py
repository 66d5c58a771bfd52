"""What each file in an output folder was made from, so that a rerun can skip it."""

import hashlib
import json
import os
import threading
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

from blobsmith.cli.batch.changes import Changes
from blobsmith.errors import BlobsmithError, first_line
from blobsmith.files import check_format, make_folder
from blobsmith.provenance import code_digest

NAME = ".blobsmith-batch.jsonl"
FORMAT = 1
_HEADING = json.dumps({"format": FORMAT, "names_results": True})
REVIEW = "review"  # The inputs of a review page, which the next run may replace.


class Ledger:
    """Lines are appended for each file. A line that can't be read only costs a rerun."""

    def __init__(self, folder: Path) -> None:
        make_folder(folder)
        self._path, self._lock = folder / NAME, threading.Lock()
        _append(self._path, "" if os.path.lexists(self._path) else _HEADING)
        self._made = defaultdict[str, list[tuple[str, str | None, Changes | None]]](list)
        for line in _lines_of(self._path):
            with suppress(ValueError, KeyError, TypeError):
                check_format(self._path, (entry := json.loads(line))["format"], FORMAT)
                changes = Changes(**entry["changes"]) if "changes" in entry else None
                self._made[entry["sha256"]] += [(entry["inputs"], entry.get("code"), changes)]

    def records_of(self, output: Path, inputs: Collection[str]) -> dict[str | None, Changes | None]:
        """The versions that made this very file from these inputs, and what each changed."""
        records = self._made.get(content_of(output), ()) if output.is_file() else ()
        return {code: changes for made_from, code, changes in records if made_from in inputs}

    def record(self, content: bytes, inputs: str, changes: Changes | None = None) -> None:
        """Call it before the file is written, so that no kill leaves a result unrecorded."""
        entry: dict[str, Any] = {"inputs": inputs, "code": code_digest()}
        entry |= {"changes": changes.model_dump()} if changes else {}
        self._add(entry | {"sha256": hashlib.sha256(content).hexdigest()})

    def name(self, result: Path) -> None:
        """So that no later batch takes this file in its folder for an original."""
        self._add({"result": result.relative_to(self._path.parent).parts})

    def _add(self, entry: dict[str, Any]) -> None:
        line = json.dumps({"format": FORMAT} | entry)
        with self._lock:
            _append(self._path, f"\n{line}")  # A torn line can't spoil the next.


def results_in(folder: Path) -> list[Path] | None:
    """What batches wrote there. None if its ledger names no files, so that all count."""
    if not os.path.lexists(folder / NAME):  # Path's would raise in a forbidden folder.
        return []
    lines, results = _lines_of(folder / NAME), list[Path]()
    for line in lines:
        with suppress(ValueError, KeyError, TypeError):
            results.append(folder.joinpath(*json.loads(line)["result"]))
    return results if lines[:1] == [_HEADING.encode()] else None


def _lines_of(path: Path) -> list[bytes]:
    with suppress(OSError):
        return path.read_bytes().splitlines()
    return []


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
