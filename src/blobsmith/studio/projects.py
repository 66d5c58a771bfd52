"""Projects on disk, a folder each. Requests reach files only by names that were given out here."""

import hashlib
import re
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path
from secrets import token_hex
from threading import Lock
from typing import Literal, TypeVar

from filelock import FileLock
from pydantic import BaseModel, TypeAdapter

from blobsmith.edits.recipe_files import name_by_content
from blobsmith.errors import BlobsmithError, blaming
from blobsmith.files import clear_partials, read_json
from blobsmith.models.store import GuideName
from blobsmith.photo import formats
from blobsmith.studio import limits
from blobsmith.studio.document import Document, as_json
from blobsmith.studio.migration import FORMAT, migrated
from blobsmith.studio.privacy import make_private, make_private_folder, write_privately
from blobsmith.validation import map_images, one_line_errors

Asked = TypeVar("Asked")

FILE_NAME = re.compile(r"(masks|elements|plates)/[0-9a-f]{16}\.png")
_ID = re.compile(r"[0-9a-f]{16}")
_RECORD, _GUIDE, _DELETED = "project.json", "guide", "deleted"
# All that a project's folder can hold before it has its record.
_UNFINISHED = re.compile(
    r"original|guide|thumbnail\.jpg|(last|held)-picture\.npz|masks|elements|plates"
    rf"|exports(/[^/]+)?|{FILE_NAME.pattern}"
    r"|(\w+/)?\.[0-9a-f]{16}\.(partial|lock)"
)
_COPY = re.compile(r" \(copy( \d+)?\)$")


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
    stamp: str | None = None  # Of the last save.
    document: Document
    turns_by_xmp: bool = False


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
    def last_picture(self) -> Path:
        return self.folder / "last-picture.npz"

    @property
    def held_picture(self) -> Path:
        return self.folder / "held-picture.npz"

    @property
    def exports(self) -> Path:
        return self.folder / "exports"

    @property
    def guide(self) -> GuideName | None:
        """The one that the fill `auto` first drew it with. It is no part of what is edited."""
        with suppress(OSError, ValueError):
            return TypeAdapter(GuideName).validate_python((self.folder / _GUIDE).read_text())
        return None

    def keep_guide(self, name: GuideName | None) -> None:
        if name and not self.guide:
            write_privately(self.folder / _GUIDE, name.encode())

    @property
    def changed(self) -> datetime:
        return _last_changed(self.folder / _RECORD)

    def read(self) -> Record:
        with one_line_errors():
            return Record.model_validate(migrated(read_json(self.folder / _RECORD)))

    def write(self, record: Record) -> None:
        write_privately(self.folder / _RECORD, as_json(record))

    def forget_old_exports(self) -> None:
        """None goes before whoever asked for it has had time to fetch it."""
        times = {}
        for path in self.exports.glob("[!.]*"):
            with suppress(FileNotFoundError):  # Another export may be doing the same.
                times[path] = _last_changed(path)
        for path in sorted(times, key=times.__getitem__)[: -limits.EXPORTS_KEPT]:
            if datetime.now(UTC) - times[path] > timedelta(hours=limits.EXPORT_HOURS):
                path.unlink(missing_ok=True)

    def with_its_fill(self, document: Document) -> Document:
        return document.model_copy(update={"fill": document.fill or self.read().document.fill})

    def keep(self, kind: Literal["masks", "elements", "plates"], png: bytes) -> str:
        """Files are named by their content, so a name never changes its meaning."""
        name = f"{kind}/{name_by_content(png, '.png')}"
        self.put(name, png)
        return name

    def put(self, name: str, data: bytes) -> None:
        if not (path := self._place_of(name)).exists():
            make_private_folder(path.parent)
            write_privately(path, data)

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
        make_private_folder(folder)
        self.folder, self._saving = folder, Lock()
        # Another studio may use the same folder, and must not take a new project for a remnant.
        self._starting = FileLock(folder / ".blobsmith-lock", mode=0o600)
        with blaming(f"cannot keep work in {folder}"), self._starting:
            self._tidy()
        self._forget_deleted()

    def __getitem__(self, id: str) -> Project:
        if not (_ID.fullmatch(id) and (self.folder / id / _RECORD).is_file()):
            raise NotFoundError("there is no such project; it may have been deleted")
        return Project(self.folder / id)

    def recent(self) -> Iterator[tuple[Project, Record]]:
        return _projects_in(self.folder)

    def deleted(self) -> Iterator[tuple[Project, Record]]:
        return _projects_in(self.folder / _DELETED)

    @contextmanager
    def new(self, id: str | None = None) -> Iterator[Project]:
        """An empty project, of which nothing is left if filling it fails. Write its record last."""
        project = Project(self.folder / (id or token_hex(8)))
        with self._starting:
            make_private_folder(project.folder)
            try:
                yield project
            except BaseException:
                shutil.rmtree(project.folder)
                raise

    def copy(self, project: Project, token: str | None = None) -> Project:
        """The same `token` gives the same copy, with any files that have come since."""
        id = token and hashlib.sha256(f"{project.id} {token}".encode()).hexdigest()[:16]
        skip = shutil.ignore_patterns(project.exports.name, _RECORD, ".*")
        with self._saving:
            if id and (self.folder / id).exists():
                other = self[id]
                for path in project.folder.glob("*/*.png"):
                    if FILE_NAME.fullmatch(name := f"{path.parent.name}/{path.name}"):
                        other.put(name, path.read_bytes())
                return other
            with self.new(id) as other:
                with blaming("cannot copy the project"):
                    shutil.copytree(project.folder, other.folder, ignore=skip, dirs_exist_ok=True)
                record = project.read()
                record.name = self._name_for_copy(record.name)
                other.write(record)
        return other

    def rename(self, project: Project, name: str) -> None:
        with self._saving:
            project.write(project.read().model_copy(update={"name": name}))

    def save(
        self,
        project: Project,
        document: Document,
        revision: int,
        stamp: str | None = None,
        unanswered: Collection[str] = (),
    ) -> int:
        """Refused if someone else has saved since `revision`. Returns the new one."""
        project.resolved(document)
        with self._saving:
            record, document = project.read(), project.with_its_fill(document)
            is_next = record.revision == revision or record.stamp in unanswered
            is_same = record.document == document
            if not (is_next or is_same):
                raise ConflictError("the project was changed elsewhere; save to a copy of it")
            # Even the same document takes a revision if that shuts out a save that is on its way.
            if not is_same or (is_next and unanswered):
                record.document, record.revision = document, record.revision + 1
                record.stamp = stamp
                project.write(record)
            return record.revision

    def delete(self, project: Project) -> None:
        """It can be restored for some days."""
        make_private_folder(self.folder / _DELETED)
        with self._saving, blaming("cannot delete the project"):
            project.folder.rename(self.folder / _DELETED / project.id).touch()
        self._forget_deleted()

    def restore(self, id: str) -> Project:
        with self._saving, blaming("cannot restore the project"):
            if _ID.fullmatch(id) and (deleted := self.folder / _DELETED / id).is_dir():
                deleted.rename(self.folder / id)
        return self[id]

    def erase(self, id: str) -> None:
        """Only one that was deleted first."""
        folder = self.folder / _DELETED / id
        if not (_ID.fullmatch(id) and (folder / _RECORD).is_file()):
            raise NotFoundError("there is no such project in the bin")
        with self._saving, blaming("cannot erase the project"):
            shutil.rmtree(folder)

    def _tidy(self) -> None:
        """Erase what a killed studio left, and close what an earlier release left open."""
        for parent in (self.folder / _DELETED, self.folder):
            entries = list(parent.glob("*"))
            folders = [one for one in entries if _ID.fullmatch(one.name) and one.is_dir()]
            for folder in folders:
                with suppress(PermissionError):  # It is another user's.
                    _tidy_project(folder)
            # A folder that also holds the user's own things keeps its permissions.
            others = (one.name for one in entries if one not in folders)
            if all(name == _DELETED or name.startswith(".") for name in others):
                make_private(parent.resolve())

    def _forget_deleted(self) -> None:
        """The user may have a folder of that name too, so only projects are erased."""
        for folder in (record.parent for record in self.folder.glob(f"{_DELETED}/*/{_RECORD}")):
            age = datetime.now(UTC) - _last_changed(folder)
            if _ID.fullmatch(folder.name) and age > timedelta(limits.DELETED_DAYS):
                shutil.rmtree(folder, ignore_errors=True)

    def _name_for_copy(self, name: str) -> str:
        suffix = name.removeprefix(stem := stem_of(name))
        stem = _COPY.sub("", stem)
        taken = {record.name for _, record in self.recent()}
        names = (f"{stem} (copy{f' {n}' * (n > 1)}){suffix}" for n in count(1))
        return next(one for one in names if one not in taken)


def stem_of(name: str) -> str:
    """A project's name may have dots of its own, so only a photo's suffix is left off."""
    stem, dot, end = name.rpartition(".")
    return stem if stem and dot + end.lower() in formats.SUFFIXES else name


def _projects_in(folder: Path) -> Iterator[tuple[Project, Record]]:
    """Last changed first. One that can't be read doesn't hide the others."""
    for path in sorted(folder.glob(f"*/{_RECORD}"), key=lambda path: -path.stat().st_mtime):
        if _ID.fullmatch(path.parent.name):
            with suppress(BlobsmithError):
                yield (project := Project(path.parent)), project.read()


def _tidy_project(folder: Path) -> None:
    paths = [folder, *folder.rglob("*")]
    if (folder / _RECORD).is_file():
        for path in paths:
            make_private(path)
        for path in filter(Path.is_dir, paths):
            clear_partials(path)
        Project(folder).forget_old_exports()
    elif all(_UNFINISHED.fullmatch(one.relative_to(folder).as_posix()) for one in paths[1:]):
        shutil.rmtree(folder, ignore_errors=True)


def _last_changed(path: Path) -> datetime:
    return datetime.fromtimestamp(path.stat().st_mtime, UTC)
