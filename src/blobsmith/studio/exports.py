"""What leaves the studio: the photo, its layers, the recipe, or the whole project."""

import re
from functools import cache
from pathlib import Path
from secrets import token_hex
from zipfile import ZipFile

from blobsmith.edits.recipe_files import bare_png, name_by_content
from blobsmith.notes import note
from blobsmith.photo import check_output, read_photo
from blobsmith.progress import Progress
from blobsmith.provenance import code_digest
from blobsmith.rendering.layered_files import encode_project, result_formats
from blobsmith.rendering.sheets import without_hidden_colours
from blobsmith.scene.fill_inputs import trimmed_plate
from blobsmith.studio import limits
from blobsmith.studio.document import whole_recipe
from blobsmith.studio.messages import Export, Exported
from blobsmith.studio.privacy import make_private_folder, private_file, write_privately
from blobsmith.studio.project_files import members_of
from blobsmith.studio.projects import NotFoundError, Project, stem_of
from blobsmith.studio.workspace import Workspace


def export(workspace: Workspace, request: Export, progress: Progress) -> Exported:
    project = workspace.project
    record = project.read()
    write, label, suffix = {
        "photo": (_write_photo, "-edited", request.suffix or record.suffix),
        "layers": (_write_layers, "-layers", ".ora"),
        "psd": (_write_photo, "-layers", ".psd"),
        "recipe": (_write_recipe, "-recipe", ".zip"),
        "project": (_write_layers, "-project-with-original", ".ora"),
    }[request.kind]
    make_private_folder(project.exports)
    path = project.exports / f"{token_hex(8)}{suffix}"
    request = request.model_copy(update={"document": project.with_its_fill(request.document)})
    write(workspace, request, path, progress)
    project.forget_old_exports()
    url = f"/api/projects/{project.id}/exports/{path.name}"
    return Exported(url=url, name=re.sub(r"[/\\]", "-", stem_of(record.name)) + label + suffix)


def find_export(project: Project, name: str) -> Path:
    for path in project.exports.glob("[!.]*"):
        if path.name == name:
            return path
    raise NotFoundError("there is no such export; export again")


def _write_photo(workspace: Workspace, request: Export, path: Path, progress: Progress) -> None:
    check_output(path, workspace.photo.box, overwrite=False, among=result_formats())
    result = workspace.render(request.document, lambda stage, done: progress(stage, 0.8 * done))
    progress("Writing the file", 0.8)
    write_privately(path, result.encode(path.suffix, metadata=request.chosen_metadata))


def _write_recipe(workspace: Workspace, request: Export, path: Path, progress: Progress) -> None:
    project, document, files = workspace.project, request.document, dict[Path, bytes]()
    stack = workspace.stack(document)  # A recipe that can't be applied is refused here too.
    if workspace.held_for(document):
        note("this version draws the recipe anew, so its pixels may differ from those that you see")

    @cache
    def trimmed(name: Path) -> Path:
        data = trimmed_plate(workspace.photo, stack, project.file(name.as_posix()))
        files[name := Path("plates", name_by_content(data, ".png"))] = data
        return name

    @cache
    def bare(name: Path) -> Path:  # An earlier release, or a project file, may have stored more.
        picture = read_photo(project.file(name.as_posix()))
        is_element = name.parent.name == "elements"
        files[name] = bare_png(without_hidden_colours(picture) if is_element else picture)
        return name

    own = {"metadata": request.chosen_metadata, "guide": project.guide}
    recipe = whole_recipe(document).model_copy(update=own)
    recipe = recipe.for_engine(workspace.settings(document))
    recipe = recipe.with_files(trimmed, bare).with_models_from(None)
    with private_file(path) as file, ZipFile(file, "w") as archive:
        archive.writestr("recipe.json", recipe.as_text())
        for name, data in files.items():
            archive.writestr(name.as_posix(), data)


def _write_layers(workspace: Workspace, request: Export, path: Path, progress: Progress) -> None:
    """A project file is these, with all that the studio needs to continue."""
    document, is_project = request.document, request.kind == "project"
    result = workspace.render(document, lambda stage, done: progress(stage, 0.8 * done))
    progress("Making layers", 0.8)
    drawn_by = None if workspace.held_for(document) else code_digest()
    members = members_of(workspace.project, document, drawn_by) if is_project else {}
    write_privately(path, encode_project(result.buildup, result.photo, members))
    if is_project:
        note("a project file still shows what you removed; to share your work, export its layers")
        if path.stat().st_size > limits.UPLOAD_BYTES:
            note("the file is too large for the studio to open again; also export the recipe")
