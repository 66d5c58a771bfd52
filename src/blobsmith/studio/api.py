"""The HTTP API. It keeps no state for a tab: each request to draw brings its whole document."""

from collections.abc import AsyncIterable, Callable, Iterable
from typing import Annotated, Any, TypeAlias, TypeVar

from fastapi import APIRouter, Depends, Query, Request
from fastapi.responses import FileResponse

from blobsmith.demo import ROCKET
from blobsmith.errors import BlobsmithError, blaming
from blobsmith.geometry import Box
from blobsmith.notes import taking_notes
from blobsmith.photo import Photo
from blobsmith.photo.reader import decode_photo
from blobsmith.progress import Progress
from blobsmith.rendering.placement import aim_of
from blobsmith.rendering.stack import Layer
from blobsmith.selection.masks import read_cover
from blobsmith.shadows.illumination import Lighting
from blobsmith.studio import limits, picks, screen
from blobsmith.studio.document import Document, as_elements, as_recipe
from blobsmith.studio.exports import export, find_export
from blobsmith.studio.jobs import events_of
from blobsmith.studio.library import Library
from blobsmith.studio.messages import (
    Aim,
    Event,
    Export,
    Exported,
    Horizon,
    Imported,
    Listing,
    Look,
    Mark,
    Marked,
    Matches,
    Naming,
    Noted,
    Opened,
    Pick,
    Picked,
    Preview,
    Save,
    Saved,
    Sprite,
    Token,
)
from blobsmith.studio.pictures import HeldPicture
from blobsmith.studio.projects import Project, Record
from blobsmith.studio.workspace import Workspace

Answer = TypeVar("Answer", bound=Noted)

_BRIEF: dict[str, Any] = {"response_model_exclude_none": True}
_BINARY = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
_TAKES_A_FILE: dict[str, Any] = {
    "max_body_size": limits.UPLOAD_BYTES,
    "openapi_extra": {"requestBody": {"required": True, "content": _BINARY}},
}


def _library(request: Request) -> Library:
    return request.app.state.library


TheLibrary: TypeAlias = Annotated[Library, Depends(_library)]


def _project(id: str, library: TheLibrary) -> Project:
    return library.projects[id]


TheProject: TypeAlias = Annotated[Project, Depends(_project)]


def _workspace(project: TheProject, library: TheLibrary) -> Workspace:
    return library.workspace(project)


async def _upload(request: Request) -> bytes:
    return await request.body()


TheWorkspace: TypeAlias = Annotated[Workspace, Depends(_workspace)]
Upload: TypeAlias = Annotated[bytes, Depends(_upload)]

router = APIRouter(prefix="/api/projects")


@router.get("")
def list_projects(library: TheLibrary) -> list[Listing]:
    """Last changed first."""
    return _listed(library.projects.recent())


@router.get("/deleted")
def list_deleted(library: TheLibrary) -> list[Listing]:
    """Those that can still be restored."""
    return _listed(library.projects.deleted())


@router.delete("/deleted/{id}", status_code=204)
def erase_project(id: str, library: TheLibrary) -> None:
    """Erase a deleted project now, for good."""
    library.projects.erase(id)


@router.post("", **_TAKES_A_FILE, **_BRIEF)
def open_file(library: TheLibrary, data: Upload, name: str = "photo") -> Opened:
    """Start a project from a photo, or from a project's OpenRaster file."""
    return read_project(library.add(name, data))


@router.post("/example", **_BRIEF)
def open_example(library: TheLibrary) -> Opened:
    return read_project(library.add_file(ROCKET))


@router.get("/{id}", **_BRIEF)
def read_project(project: TheProject) -> Opened:
    record = project.read()
    fields: dict[str, Any] = dict(record, document=as_recipe(record.document))
    work, held = as_elements(record.document), HeldPicture.of(project)
    fields |= {"work": work, "held": held and held.id}
    return Opened(id=project.id, changed=project.changed, **fields)


@router.patch("/{id}", **_BRIEF)
def rename_project(project: TheProject, library: TheLibrary, naming: Naming) -> Opened:
    library.projects.rename(project, naming.name)
    return read_project(project)


@router.delete("/{id}", status_code=204)
def delete_project(project: TheProject, library: TheLibrary) -> None:
    library.delete(project)


@router.post("/{id}/restoration", **_BRIEF)
def restore_project(id: str, library: TheLibrary) -> Opened:
    """Undo a deletion of the last seven days."""
    return read_project(library.projects.restore(id))


@router.post("/{id}/copies", **_BRIEF)
def copy_project(project: TheProject, library: TheLibrary, token: Token | None = None) -> Opened:
    """The same `token` gives the same copy, so that a request can be repeated."""
    return read_project(library.projects.copy(project, token))


@router.get("/{id}/thumbnail", response_class=FileResponse)
def read_thumbnail(project: TheProject, library: TheLibrary) -> FileResponse:
    library.keep_picture(project, may_draw=True)
    return FileResponse(project.thumbnail)


@router.put("/{id}/document", responses={409: {"description": "It was changed elsewhere."}})
def save_document(project: TheProject, library: TheLibrary, save: Save) -> Saved:
    revision = library.projects.save(project, **dict(save))
    library.keep_picture_soon(project)
    return Saved(revision=revision)


@router.post("/{id}/embedding", **_BRIEF)
async def embed_photo(workspace: TheWorkspace) -> AsyncIterable[Event[bool]]:
    """Do ahead of time what the first click and the first fill would wait for."""

    def work(progress: Progress) -> bool:
        workspace.embed()
        progress("Preparing the fill", 0)
        workspace.warm_up()
        return True

    async for event in events_of(work):
        yield event


@router.post("/{id}/selections")
def select(workspace: TheWorkspace, pick: Pick) -> Picked:
    """Make a mask from clicks, a box, a word or brush strokes."""
    return _with_notes(lambda: picks.pick(workspace, pick))


@router.get("/{id}/matches")
def find_matches(
    workspace: TheWorkspace, find: Annotated[str, Query(max_length=100, pattern=r"[^\s_]")]
) -> Matches:
    """Everything that a word fits, from left to right."""
    return _with_notes(lambda: Matches(matches=picks.matches_of(workspace, find)))


@router.post("/{id}/markings")
def mark(workspace: TheWorkspace, wanted: Mark) -> Marked:
    """Show or correct the mask of an element's shadow, or of what to protect or to sample."""
    return _with_notes(lambda: picks.mark(workspace, wanted))


@router.get("/{id}/horizon")
def find_horizon(workspace: TheWorkspace) -> Horizon:
    return Horizon(y=workspace.horizon())


@router.post("/{id}/masks", **_TAKES_A_FILE)
def upload_mask(workspace: TheWorkspace, data: Upload) -> Picked:
    """Bring a mask of your own: white or opaque on what it selects."""

    def work() -> Picked:
        return picks.keep_cover(workspace, read_cover(_decoded(data).pixels, workspace.photo.box))

    return _with_notes(work)


@router.post("/{id}/elements", **_TAKES_A_FILE)
def upload_element(workspace: TheWorkspace, data: Upload) -> Imported:
    """Bring a picture to add. Without transparency, its main subject is cut out."""
    return _with_notes(lambda: workspace.bring_in(_decoded(data)))


@router.post("/{id}/plates", **_TAKES_A_FILE)
def upload_plate(workspace: TheWorkspace, data: Upload) -> Imported:
    """Bring a second shot of the scene, which shows what lies behind a thing."""
    return _with_notes(lambda: workspace.bring_in_plate(_decoded(data)))


@router.post("/{id}/sprites")
def draw_sprite(workspace: TheWorkspace, document: Document) -> Sprite:
    """The document's frontmost element, alone."""
    return screen.sprite(_frontmost(workspace, document), workspace.photo.metadata.profile)


@router.post("/{id}/aims")
def find_aim(workspace: TheWorkspace, document: Document) -> Aim:
    """Where the cast shadow of the document's frontmost element starts, and where it ends."""
    layer = _frontmost(workspace, document)
    (base, height), light = aim_of(layer, Lighting(workspace.photo, workspace.models))
    return Aim(foot=layer.foot, base=base, height=height, light=light)


@router.post("/{id}/previews", **_BRIEF)
async def draw_preview(
    workspace: TheWorkspace, library: TheLibrary, look: Look
) -> AsyncIterable[Event[Preview]]:
    """Render the document, and shrink it to a screen's size."""

    def work(progress: Progress) -> Preview:
        whole = workspace.photo.box
        if not (box := Box(*look.box) & whole if look.box else whole):
            raise BlobsmithError("the box lies outside the photo")
        document = workspace.project.with_its_fill(look.document)
        result = workspace.render(document, progress)
        library.keep_picture_soon(workspace.project)
        if look.part:
            return screen.part_of_preview(result.photo, box, Box(*look.part))
        return screen.preview(result, box, workspace.stack(document))

    async for event in events_of(work):
        yield event


@router.post("/{id}/exports", **_BRIEF)
async def start_export(
    workspace: TheWorkspace, library: TheLibrary, wanted: Export
) -> AsyncIterable[Event[Exported]]:
    """Write the photo at full size, its layers, the recipe with its files, or the project."""
    async for event in events_of(lambda progress: export(workspace, wanted, progress)):
        yield event
    library.keep_picture_soon(workspace.project)


@router.get("/{id}/exports/{name}", response_class=FileResponse)
def download_export(project: TheProject, name: str) -> FileResponse:
    """A project keeps its last three exports, and all of the last hour."""
    return FileResponse(find_export(project, name), media_type="application/octet-stream")


def _listed(projects: Iterable[tuple[Project, Record]]) -> list[Listing]:
    return [Listing(id=one.id, changed=one.changed, **dict(record)) for one, record in projects]


def _frontmost(workspace: Workspace, document: Document) -> Layer:
    if not (shown := [layer for layer in workspace.stack(document).layers if layer.content]):
        raise BlobsmithError("the recipe leaves no element to draw")
    return shown[-1]


def _with_notes(work: Callable[[], Answer]) -> Answer:
    with taking_notes() as notes:
        return work().with_notes(notes)


def _decoded(data: bytes) -> Photo:
    with blaming("cannot read the picture"):
        return decode_photo(data)
