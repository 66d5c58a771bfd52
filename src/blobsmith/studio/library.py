"""All the projects, of which the few last used are open in memory."""

from contextlib import suppress
from pathlib import Path, PurePosixPath
from threading import Lock, Timer

from cachetools import LRUCache

from blobsmith.errors import BlobsmithError, blaming
from blobsmith.filling import DEFAULT_FILL
from blobsmith.photo import Photo, formats, read_photo
from blobsmith.photo.reader import decode_photo
from blobsmith.rendering.sheets import without_hidden_colours
from blobsmith.studio import limits, project_files
from blobsmith.studio.document import Controls, ElementDocument
from blobsmith.studio.migration import turned_by_xmp
from blobsmith.studio.pictures import differing, keep_picture
from blobsmith.studio.privacy import write_privately
from blobsmith.studio.project_files import Contents, Manifest
from blobsmith.studio.projects import Project, Projects, Record
from blobsmith.studio.screen import thumbnail
from blobsmith.studio.workspace import Runtime, Workspace

_LONGEST_NAME = 200
_PAUSE_SECONDS = 2  # After which a project's picture is kept.
_NEW = ElementDocument(elements=(), fill=DEFAULT_FILL, controls=Controls(write_prompt=True))


class Library:
    def __init__(self, folder: Path, runtime: Runtime) -> None:
        self.projects, self._runtime = Projects(folder), runtime
        self._open: LRUCache[Project, Workspace] = LRUCache(limits.OPEN_PROJECTS)
        self._lock, self._keeping = Lock(), dict[Project, Timer]()

    def workspace(self, project: Project) -> Workspace:
        with self._lock:
            found = self._open.get(project)
        if found:
            return found
        photo = read_photo(project.original)
        return self._keep_open(
            project, turned_by_xmp(photo) if project.read().turns_by_xmp else photo
        )

    def keep_picture(self, project: Project, *, may_draw: bool = False) -> None:
        """Only that of an open project can have changed. Whatever fails here is told elsewhere."""
        with self._lock:
            workspace = self._open.get(project)
            if waiting := self._keeping.pop(project, None):
                waiting.cancel()
        if workspace:
            with suppress(BlobsmithError):
                workspace.keep_picture(may_draw=may_draw)

    def keep_picture_soon(self, project: Project) -> None:
        """In the user's next pause, so that no gesture waits for it."""
        with self._lock:
            if waiting := self._keeping.get(project):
                waiting.cancel()
            self._keeping[project] = timer = Timer(_PAUSE_SECONDS, self.keep_picture, [project])
        timer.start()

    def close(self) -> None:
        for project in [*self._keeping]:
            self.keep_picture(project)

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
            write_privately(project.thumbnail, thumbnail(photo))
            _keep_merged(project, contents, photo)
            project.keep_guide(manifest.guide)
            project.write(record)
        self._keep_open(project, photo)
        return project

    def _keep_open(self, project: Project, photo: Photo) -> Workspace:
        workspace = Workspace(project, photo, self._runtime)
        with self._lock:
            return self._open.setdefault(project, workspace)


def _keep_merged(project: Project, contents: Contents, original: Photo) -> None:
    """A project file's merged image is the picture as it was left, if it is a whole one."""
    with suppress(BlobsmithError):
        merged, manifest = decode_photo(contents.merged or b""), contents.manifest
        if original.is_grey and not merged.is_grey:  # It was written so for its profile's sake.
            merged = Photo(original.stored(merged.rgba(merged.box)))
        ours, theirs = without_hidden_colours(original).pixels, merged.pixels
        if (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype):
            changes = differing(ours, theirs)
            keep_picture(project, manifest.document, merged, changes, manifest.drawn_by)
