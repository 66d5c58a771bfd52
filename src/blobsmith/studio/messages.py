"""What the HTTP API takes and gives. The docstrings are its documentation."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Generic, Literal, Self, TypeAlias, TypeVar

from pydantic import BaseModel, Field, StringConstraints, model_validator

from blobsmith.edits.selection import Selection
from blobsmith.notes import Kind, Note
from blobsmith.photo import MetadataChoice
from blobsmith.studio.controls import spell
from blobsmith.studio.document import Document, ElementDocument, RecipeDocument
from blobsmith.validation import ImageSource, Number, Pair, Request

Outcome = TypeVar("Outcome")
Corners: TypeAlias = tuple[int, int, int, int]
DataUrl: TypeAlias = Annotated[str, Field(description="A picture, as a data: URL.")]
Outline: TypeAlias = Annotated[
    str, Field(description="An SVG path in the photo's pixels, to fill by the even-odd rule.")
]
Role: TypeAlias = Literal["front_at", "back_at", "along_at"]
Token: TypeAlias = Annotated[str, Field(min_length=1, max_length=64)]


class Finding(BaseModel):
    """A note's `kind`, its `place` in the photo, and as its `summary` the note without a remedy."""

    note: str
    summary: str
    kind: Kind
    place: tuple[float, float] | None = None


class Noted(BaseModel):
    """`findings` tell more of each of the `notes`."""

    notes: list[str] = []
    findings: list[Finding] = []

    def with_notes(self, notes: Sequence[Note]) -> Self:
        findings = [
            Finding(note=one.worded(spell), summary=one.finding, kind=one.kind, place=one.place)
            for one in notes
        ]
        return self.model_copy(
            update={"notes": [one.note for one in findings], "findings": findings}
        )


class Listing(BaseModel):
    id: str
    name: str
    width: int
    height: int
    changed: datetime | None = None


class Opened(Listing):
    """A project. `notes` tells what reading its photo changed.

    `document` and `work` are the same work, as a recipe and as elements. If another version drew
    it, that picture is `held`: it shows until a document gives this value as `redrawn`.
    """

    bits: int
    suffix: str
    notes: list[str]
    revision: int
    stamp: str | None = None
    held: str | None = None
    document: RecipeDocument
    work: ElementDocument


class Naming(Request):
    name: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]


class Save(Request):
    """`revision` is the one that the document was last read or saved at.

    An answer may be lost. So give each save a new `stamp`, and list in `unanswered` the stamps of
    your earlier saves that got none. If one of those arrived, it is no conflict.
    """

    revision: int
    document: Document
    stamp: Token | None = None
    unanswered: tuple[Token, ...] = ()


class Saved(BaseModel):
    revision: int


class Stroke(Request):
    """A round brush, drawn along `points` of the original photo."""

    points: tuple[Pair, ...] = Field(min_length=1, max_length=10_000)
    radius: Annotated[Number, Field(gt=0, le=5000)]
    erase: bool = False


class Area(Request):
    """A polygon on the original photo."""

    corners: tuple[Pair, ...] = Field(min_length=3, max_length=10_000)
    erase: bool = False


class Click(Request):
    """It adds or takes away the piece under it, and leaves the rest as it is."""

    at: Pair
    erase: bool = False


Correction: TypeAlias = Stroke | Area | Click


class Pick(Request):
    """A selection or one of its alternatives, then `strokes`, then `corrections` in their order.

    Those two also work without a selection. A click never takes away the points that are `kept`,
    unless others were `included` by later clicks. It then takes away a thing that they added.
    """

    select: Selection | None = None
    alternative: int = Field(0, ge=0, description="Past the last one, the count starts again.")
    strokes: tuple[Stroke, ...] = Field((), max_length=500)
    corrections: tuple[Correction, ...] = Field((), max_length=500)
    kept: tuple[Pair, ...] = Field((), max_length=500)
    included: tuple[Pair, ...] = Field((), max_length=500)


class Mark(Request):
    """A mask for `protect`, `sample` or `shadow_mask`, and corrections to it.

    With `shadow_of`, clicks mean shadows, and the default mask is the shadow that is found,
    unless it `is_blank`.
    """

    mask: ImageSource | None = None
    shadow_of: Selection | None = None
    is_blank: bool = False
    corrections: tuple[Correction, ...] = Field((), max_length=500)


class Marked(Noted):
    """There is no `file` if nothing is marked."""

    file: str | None
    outline: Outline


class Match(BaseModel):
    """A click `at` this point, together with the word, selects it."""

    at: tuple[int, int]
    outline: Outline


class Matches(Noted):
    matches: list[Match]


class Horizon(BaseModel):
    """Its row, which may lie above the photo. There is none if nothing in the photo shows it."""

    y: float | None


class Aim(BaseModel):
    """A cast shadow's tip lies `height` ÷ tan(ELEVATION) from `base`, which is under the top.

    `light` is the one that the photo shows, if it shows any.
    """

    foot: tuple[float, float]
    base: tuple[float, float]
    height: float
    light: tuple[float, float] | None


class Shape(BaseModel):
    """Where an element is. Its blob is CX, CY, A, B, DEG."""

    blob: tuple[float, float, float, float, float]
    outline: Outline


class Picked(Shape, Noted):
    """`file` goes into an edit as `select.mask`. `name` is the detector's, if it is sure.

    What clicks have `excluded` goes there as `select.not_mask`, so that it stays as it is.
    """

    file: str
    excluded: str | None = None
    name: str | None = None
    alternative: int = 0


class Imported(Noted):
    """`file` goes into an edit as `element`, or as `plate` if it was uploaded as one."""

    file: str
    width: int
    height: int


class Sprite(Shape):
    """An element alone. `matrix` lays its picture on the photo, in the order of SVG's."""

    picture: DataUrl
    matrix: tuple[float, float, float, float, float, float]


class Look(Request):
    """`box` asks for a part of the photo, which then comes in more detail.

    Whoever has a picture of that box already can ask for just the `part` of it that has changed.
    """

    document: Document
    box: Corners | None = None
    part: Corners | None = None


class Neighbour(BaseModel):
    """A thing beside the element `of`. Its `role` is the option that asks for the same `at` it."""

    of: str
    role: Role
    at: tuple[float, float]
    outline: Outline


class Preview(BaseModel):
    """The render inside `box`, shrunk for a screen, and what it changed in the whole photo.

    A part has only its `picture`, which lies at an `offset` in the picture of the whole box.
    """

    picture: DataUrl
    box: Corners
    offset: tuple[int, int] | None = None
    changes: Outline | None = None
    neighbours: list[Neighbour] | None = None


class Export(Request):
    """Of the kinds, only a `project` holds the original, which still shows what was removed.

    A photo's `suffix` is by default the original's, and its `metadata` the recipe's choice.
    """

    document: Document
    kind: Literal["photo", "layers", "psd", "recipe", "project"] = "photo"
    suffix: Annotated[str, Field(pattern=r"^\.[a-z]{3,4}$")] | None = None
    metadata: MetadataChoice | None = None

    @property
    def chosen_metadata(self) -> MetadataChoice:
        return self.metadata or self.document.recipe.metadata

    @model_validator(mode="after")
    def _can_be_honoured(self) -> Self:
        if self.kind == "project" and self.metadata not in (None, "keep"):
            raise ValueError("a project holds the original with all its metadata; export layers")
        return self


class Exported(BaseModel):
    """Where to fetch the file, and a name to save it under."""

    url: str
    name: str


class Event(Noted, Generic[Outcome]):
    """A line of a job's answer: progress, until the last has a `result` or an `error`.

    Closing the connection cancels the job.
    """

    stage: str | None = None
    done: float | None = None
    result: Outcome | None = None
    error: str | None = None
