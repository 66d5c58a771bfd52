"""Projects on disk, a folder each. Requests reach files only by names that were given out here."""

import hashlib
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from secrets import token_hex
from threading import Lock
from typing import Literal, TypeVar

from pydantic import BaseModel

from blobsmith.errors import BlobsmithError, first_line
from blobsmith.files import check_format, make_folder, read_json, write_atomically
from blobsmith.studio.document import Document, as_json
from blobsmith.validation import map_images, one_line_errors

Asked = TypeVar("Asked")

FORMAT = 1
FILE_NAME = re.compile(r"(masks|elements)/[0-9a-f]{16}\.png")
_ID = re.compile(r"[0-9a-f]{16}")
_RECORD = "project.json"


class NotFoundError(BlobsmithError):
    pass


class ConflictError(BlobsmithError):
    pass


class Record(BaseModel):
    format: int = FORMAT
    name: str
    width: int
    height: int
    bits: int
    suffix: str
    notes: list[str] = []
    revision: int = 0
    document: Document = Document()


@dataclass(frozen=True)
class Project:
    folder: Path

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def original(self) -> Path:
        """The file that was opened, byte for byte."""
        return self.folder / "original"

    @property
    def thumbnail(self) -> Path:
        return self.folder / "thumbnail.jpg"

    @property
    def exports(self) -> Path:
        return self.folder / "exports"

    def read(self) -> Record:
        fields = read_json(self.folder / _RECORD)
        check_format("the project", fields.get("format"), FORMAT)
        with one_line_errors():
            return Record.model_validate(fields)

    def write(self, record: Record) -> None:
        write_atomically(self.folder / _RECORD, as_json(record))

    def with_its_fill(self, document: Document) -> Document:
        return document if document.fill else document.continuing(self.read().document)

    def keep(self, kind: Literal["masks", "elements"], png: bytes) -> str:
        """Files are named by their content, so a name never changes its meaning."""
        name = f"{kind}/{hashlib.sha256(png).hexdigest()[:16]}.png"
        self.put(name, png)
        return name

    def put(self, name: str, data: bytes) -> None:
        if not (path := self._place_of(name)).exists():
            make_folder(path.parent)
            write_atomically(path, data)

    def file(self, name: str) -> Path:
        if not (path := self._place_of(name)).is_file():
            raise BlobsmithError(f"the project has no file {name!r}; upload it first")
        return path

    def resolved(self, request: Asked) -> Asked:
        """With each file's name replaced by its place. Any other path is refused."""
        return map_images(request, lambda name: self.file(name.as_posix()))

    def _place_of(self, name: str) -> Path:
        if not FILE_NAME.fullmatch(name):
            raise BlobsmithError(f"{name!r} is not a name that the studio gave; upload the file")
        return self.folder / name


class Projects:
    def __init__(self, folder: Path) -> None:
        make_folder(folder)
        self.folder, self._saving = folder, Lock()

    def __getitem__(self, id: str) -> Project:
        if not (_ID.fullmatch(id) and (self.folder / id / _RECORD).is_file()):
            raise NotFoundError("there is no such project; it may have been deleted")
        return Project(self.folder / id)

    def recent(self) -> Iterator[tuple[Project, Record]]:
        """Last changed first. One that can't be read doesn't hide the others."""
        records = self.folder.glob(f"*/{_RECORD}")
        for path in sorted(records, key=lambda path: -path.stat().st_mtime):
            with suppress(BlobsmithError):
                project = self[path.parent.name]
                yield project, project.read()

    @contextmanager
    def new(self) -> Iterator[Project]:
        """An empty project, of which nothing is left if filling it fails."""
        project = Project(self.folder / token_hex(8))
        make_folder(project.folder)
        try:
            yield project
        except BaseException:
            shutil.rmtree(project.folder)
            raise

    def copy(self, project: Project) -> Project:
        skipped = shutil.ignore_patterns(project.exports.name, "*.partial")
        with self.new() as other:
            try:
                shutil.copytree(project.folder, other.folder, ignore=skipped, dirs_exist_ok=True)
            except OSError as error:
                raise BlobsmithError(f"cannot copy the project: {first_line(error)}") from error
        return other

    def save(self, project: Project, document: Document, revision: int) -> int:
        """Refused if someone else has saved since `revision`. Returns the new one."""
        project.resolved(document)
        with self._saving:
            record = project.read()
            document = document.continuing(record.document)
            if record.document != document:  # A request may come twice, if its answer was lost.
                if record.revision != revision:
                    raise ConflictError("the project was changed elsewhere; save to a copy of it")
                record.document, record.revision = document, revision + 1
                project.write(record)
            return record.revision

    def delete(self, project: Project) -> None:
        shutil.rmtree(project.folder)
