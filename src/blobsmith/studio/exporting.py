"""The three things that leave the studio: the photo, the recipe, and the project."""

from pathlib import Path, PurePath
from secrets import token_hex
from zipfile import ZipFile

from blobsmith.files import atomic_file, make_folder
from blobsmith.notes import note
from blobsmith.photo import check_output
from blobsmith.progress import Progress, part_of
from blobsmith.scene.layers import Stack
from blobsmith.scene.rendering import Result
from blobsmith.studio import limits, openraster
from blobsmith.studio.document import Document
from blobsmith.studio.messages import Export, Exported
from blobsmith.studio.peeling import peel
from blobsmith.studio.projects import NotFoundError, Project
from blobsmith.studio.workspace import Workspace


def export(workspace: Workspace, request: Export, progress: Progress) -> Exported:
    project = workspace.project
    record = project.read()
    write, label, suffix = {
        "photo": (_write_photo, "-edited", request.suffix or record.suffix),
        "recipe": (_write_recipe, "-recipe", ".zip"),
        "project": (_write_project, "", ".ora"),
    }[request.kind]
    make_folder(project.exports)
    path = project.exports / f"{token_hex(8)}{suffix}"
    write(workspace, project.with_its_fill(request.document), path, progress)
    for old in sorted(project.exports.glob("[!.]*"), key=_age)[limits.EXPORTS_KEPT :]:
        old.unlink(missing_ok=True)
    url = f"/api/projects/{project.id}/exports/{path.name}"
    return Exported(url=url, name=PurePath(record.name).stem + label + suffix)


def find_export(project: Project, name: str) -> Path:
    for path in project.exports.glob("[!.]*"):
        if path.name == name:
            return path
    raise NotFoundError("there is no such export; export again")


def _write_photo(workspace: Workspace, document: Document, path: Path, progress: Progress) -> None:
    check_output(path, workspace.photo.box, overwrite=False)
    result = workspace.render(document, lambda stage, done: progress(stage, 0.8 * done))
    progress("Writing the file", 0.8)
    result.save(path)


def _write_recipe(workspace: Workspace, document: Document, path: Path, progress: Progress) -> None:
    workspace.stack(document)  # A recipe that can't be applied is refused here too.
    recipe = document.whole_recipe.for_engine(workspace.settings(document))
    with atomic_file(path) as file, ZipFile(file, "w") as archive:
        archive.writestr("recipe.json", recipe.as_text())
        for name in document.files:
            archive.write(workspace.project.file(name), name)


def _write_project(
    workspace: Workspace, document: Document, path: Path, progress: Progress
) -> None:
    def draw(stack: Stack, progress: Progress) -> Result:
        return workspace.draw(stack, document, lambda _, done: progress("Making layers", done))

    project = workspace.project
    merged = workspace.render(document, part_of(progress, 0, 2)).photo
    contents = openraster.Contents(
        openraster.Manifest(name=project.read().name, document=document),
        project.original.read_bytes(),
        {name: project.file(name).read_bytes() for name in document.files},
    )
    sheets = peel(workspace.photo, workspace.stack(document), draw, part_of(progress, 1, 2))
    with atomic_file(path) as file:
        openraster.write(file, sheets, merged, contents)
    if path.stat().st_size > limits.UPLOAD_BYTES:
        note("the file is too large for the studio to open again; also export the recipe")


def _age(path: Path) -> float:
    return -path.stat().st_mtime
