"""All the projects, of which the few last used are open in memory."""

from pathlib import Path, PurePosixPath
from threading import Lock

from cachetools import LRUCache

from blobsmith.errors import BlobsmithError, blaming
from blobsmith.filling import DEFAULT_FILL
from blobsmith.photo import Photo, formats, read_photo
from blobsmith.photo.reader import decode_photo
from blobsmith.studio import limits, project_files
from blobsmith.studio.document import Controls, ElementDocument
from blobsmith.studio.migration import turned_by_xmp
from blobsmith.studio.privacy import write_privately
from blobsmith.studio.project_files import Contents, Manifest
from blobsmith.studio.projects import Project, Projects, Record
from blobsmith.studio.screen import thumbnail
from blobsmith.studio.workspace import Runtime, Workspace

_LONGEST_NAME = 200
_NEW = ElementDocument(elements=(), fill=DEFAULT_FILL, controls=Controls(write_prompt=True))


def keep_thumbnail(project: Project, picture: Photo) -> None:
    write_privately(project.thumbnail, thumbnail(picture))


class Library:
    def __init__(self, folder: Path, runtime: Runtime) -> None:
        self.projects, self._runtime = Projects(folder), runtime
        self._open: LRUCache[Project, Workspace] = LRUCache(limits.OPEN_PROJECTS)
        self._lock = Lock()

    def workspace(self, project: Project) -> Workspace:
        with self._lock:
            found = self._open.get(project)
        if found:
            return found
        photo = read_photo(project.original)
        return self._keep_open(
            project, turned_by_xmp(photo) if project.read().turns_by_xmp else photo
        )

    def add_file(self, path: Path) -> Project:
        with blaming(f"cannot open {path}"):
            if path.stat().st_size > limits.UPLOAD_BYTES:
                limit = limits.in_words(limits.UPLOAD_BYTES)
                raise BlobsmithError(f"it is above the limit of {limit}")
            data = path.read_bytes()
        return self.add(path.name, data)

    def add(self, name: str, data: bytes) -> Project:
        """A new project from a photo, or from an exported project. `name` is only ever shown."""
        # A name from the command line may hold bytes that no encoding can store.
        name = name.strip().encode(errors="replace").decode() or "photo"
        try:
            if data.startswith(b"PK"):  # A zip file.
                return self._start(project_files.read(data))
            return self._start(Contents(Manifest(name=name, document=_NEW), data, {}))
        except BlobsmithError as error:
            raise BlobsmithError(f"cannot open {name}: {error}") from error

    def delete(self, project: Project) -> None:
        with self._lock:
            self._open.pop(project, None)
        self.projects.delete(project)

    def _start(self, contents: Contents) -> Project:
        manifest, original = contents.manifest, contents.original
        photo = decode_photo(original)
        photo = turned_by_xmp(photo) if manifest.turns_by_xmp else photo
        name = manifest.name[-_LONGEST_NAME:]
        suffixes = formats.by_content(original).suffixes
        suffix = PurePosixPath(name).suffix.lower()
        record = Record(
            name=name,
            width=photo.box.width,
            height=photo.box.height,
            bits=photo.metadata.bits or min(8 * photo.pixels.itemsize, 16),
            suffix=suffix if suffix in suffixes else suffixes[0],
            notes=list(photo.notes),
            document=manifest.document,
            turns_by_xmp=manifest.turns_by_xmp,
        )
        with self.projects.new() as project:
            for file, data in contents.files.items():
                project.put(file, data)
            write_privately(project.original, original)
            keep_thumbnail(project, photo)
            project.keep_guide(manifest.guide)
            project.write(record)
        self._keep_open(project, photo)
        return project

    def _keep_open(self, project: Project, photo: Photo) -> Workspace:
        workspace = Workspace(project, photo, self._runtime)
        with self._lock:
            return self._open.setdefault(project, workspace)
