"""A report's folder, which keeps each picture and score as it is made, so that runs resume."""

import json
from itertools import count
from pathlib import Path
from typing import Any

import imagecodecs
from pydantic import BaseModel, ValidationError

from blobsmith.arrays import Srgb
from blobsmith.bench.methods import Method
from blobsmith.bench.metrics.card import Scores
from blobsmith.errors import BlobsmithError
from blobsmith.files import check_format, make_folder, read_json, write_atomically
from blobsmith.notes import note
from blobsmith.photo import read_photo

FORMAT = 1
_RUN, _EARLIER = "run.json", "earlier"


class Record(BaseModel):
    """What is known of one method on one case."""

    inputs: str  # A digest of all that it was made from.
    code: str | None = None  # Of a control: the last that drew this picture.
    error: str | None = None
    seconds: float | None = None
    cpu_seconds: float | None = None
    measured: dict[str, Scores] = {}  # By the keys of the metrics' cards.


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def admit(self, methods: list[Method], *, overwrite: bool) -> None:
        """Results may have taken hours, so other settings don't silently replace them."""
        names = [method.name.casefold() for method in methods]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise BlobsmithError(f"two methods are named {repeated[0]}; rename a folder")
        known = self._known_settings(overwrite=overwrite)
        changed = [one for one in methods if known.get(one.name, one.settings) != one.settings]
        changed = [] if overwrite else [one for one in changed if not one.is_control]
        for method in changed:
            if not _only_the_code_differs(known[method.name], method.settings):
                raise BlobsmithError(
                    f"{self.folder} holds results of {method.name} with other settings; "
                    "choose another folder, or pass --overwrite"
                )
        for method in changed:
            self._set_aside(method.name)
        for method in methods:
            make_folder(results := self.results_of(method.name))
            if overwrite and not method.is_control:
                for record in results.glob("*.json"):
                    record.unlink()
            known[method.name] = method.settings
        run = {"format": FORMAT, "methods": known}
        write_atomically(self.folder / _RUN, json.dumps(run, indent=1).encode())

    def check_apart(self, sources: list[Path]) -> None:
        """A run must not write over the pictures that it is to score."""
        own = self.folder.resolve()
        for source in sources:
            if source.resolve().is_relative_to(own) and source.resolve().parent != own / _EARLIER:
                raise BlobsmithError(f"{source} lies inside the report's folder; choose another -o")

    def results_of(self, method: str) -> Path:
        return self.folder / "results" / method

    def recall(self, method: Method, name: str, inputs: str) -> Record | None:
        """A failed, stale or damaged record is as good as none."""
        try:
            record = Record.model_validate_json(self._path(method, name, "json").read_bytes())
        except (OSError, ValidationError):
            return None
        return record if record.inputs == inputs and record.error is None else None

    def keep(self, method: Method, name: str, record: Record) -> None:
        write_atomically(self._path(method, name, "json"), record.model_dump_json().encode())

    def forget(self, method: Method, name: str) -> None:
        self._path(method, name, "json").unlink(missing_ok=True)

    def has_picture(self, method: Method, name: str) -> bool:
        return self._path(method, name, "png").is_file()

    def picture(self, method: Method, name: str) -> Srgb:
        return read_photo(self._path(method, name, "png")).pixels

    def keep_picture(self, method: Method, name: str, picture: Srgb) -> None:
        png = imagecodecs.png_encode(picture, level=1)
        write_atomically(self._path(method, name, "png"), bytes(png))

    def _set_aside(self, method: str) -> None:
        """Results of other code can't be made again, so they are kept, to compare with."""
        if not (results := self.results_of(method)).exists():
            return
        places = (self.folder / _EARLIER / f"{method}-{number}" for number in count(1))
        make_folder((place := next(one for one in places if not one.exists())).parent)
        results.rename(place)
        note(f"another version made the results of {method}; they are kept in {place}")

    def _path(self, method: Method, name: str, suffix: str) -> Path:
        return self.results_of(method.name) / f"{name}.{suffix}"

    def _known_settings(self, *, overwrite: bool) -> dict[str, object]:
        if not (self.folder / _RUN).exists():
            if not overwrite and any(self.folder.glob("[!.]*")):
                raise BlobsmithError(
                    f"{self.folder} holds other files; choose another folder, or pass --overwrite"
                )
            return {}
        run = read_json(self.folder / _RUN)
        check_format(self.folder / _RUN, run.get("format"), FORMAT)
        if not isinstance(run.get("methods"), dict):
            raise BlobsmithError(f"{self.folder / _RUN} is damaged; choose another folder")
        return run["methods"]


def _only_the_code_differs(old: Any, new: dict[str, Any]) -> bool:
    """Other code may have had other settings too, so only those that both know are compared."""
    if not isinstance(old, dict) or old.get("code") == new.get("code"):
        return False
    shared = (old.keys() & new.keys()) - {"blobsmith", "code", "opencv"}
    return all(old[key] == new[key] for key in shared)
