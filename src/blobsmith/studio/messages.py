"""What the HTTP API takes and gives. The docstrings are its documentation."""

from typing import Annotated, Generic, Literal, TypeAlias, TypeVar

from pydantic import BaseModel, Field

from blobsmith.filling import FILLS
from blobsmith.selection.request import Selection
from blobsmith.studio.document import Document
from blobsmith.validation import Number, Pair, Request

Outcome = TypeVar("Outcome")
Corners: TypeAlias = tuple[int, int, int, int]
DataUrl: TypeAlias = Annotated[str, Field(description="A picture, as a data: URL.")]
Outline: TypeAlias = Annotated[
    str, Field(description="An SVG path in the photo's pixels, to fill by the even-odd rule.")
]


class Listing(BaseModel):
    id: str
    name: str
    width: int
    height: int


class Opened(Listing):
    """A project. `notes` tells what reading its photo changed. `fills` can be chosen."""

    bits: int
    suffix: str
    notes: list[str]
    revision: int
    document: Document
    fills: list[str] = Field(default_factory=lambda: list(FILLS))


class Save(Request):
    """`revision` is the one that the document was last read or saved at."""

    revision: int
    document: Document


class Saved(BaseModel):
    revision: int


class Stroke(Request):
    """A round brush, drawn along `points` of the original photo."""

    points: tuple[Pair, ...] = Field(min_length=1, max_length=10_000)
    radius: Annotated[Number, Field(gt=0, le=5000)]
    erase: bool = False


class Pick(Request):
    """A selection, or one of its alternatives, corrected by strokes. Strokes also work alone."""

    select: Selection | None = None
    alternative: int = Field(0, ge=0, description="Past the last one, the count starts again.")
    strokes: tuple[Stroke, ...] = Field((), max_length=500)


class Shape(BaseModel):
    """Where an element is. Its blob is CX, CY, A, B, DEG."""

    blob: tuple[float, float, float, float, float]
    outline: Outline


class Picked(Shape):
    """`file` goes into an edit as `select.mask`. `name` is the detector's, if it is sure."""

    file: str
    name: str | None = None
    alternative: int = 0
    notes: list[str] = []


class Imported(BaseModel):
    """`file` goes into an edit as `element`."""

    file: str
    width: int
    height: int
    notes: list[str] = []


class Sprite(Shape):
    """An element alone. `matrix` lays its picture on the photo, in the order of SVG's."""

    picture: DataUrl
    matrix: tuple[float, float, float, float, float, float]


class Look(Request):
    """`box` asks for a part of the photo, which then comes in more detail."""

    document: Document
    box: Corners | None = None


class Preview(BaseModel):
    """The render inside `box`, shrunk for a screen, and what it changed in the whole photo."""

    picture: DataUrl
    box: Corners
    changes: Outline


class Export(Request):
    """`suffix` chooses a photo's format, which is otherwise the original's."""

    document: Document
    kind: Literal["photo", "recipe", "project"] = "photo"
    suffix: Annotated[str, Field(pattern=r"^\.[a-z]{3,4}$")] | None = None


class Exported(BaseModel):
    """Where to fetch the file, and a name to save it under."""

    url: str
    name: str


class Event(BaseModel, Generic[Outcome]):
    """A line of a job's answer: progress, until the last has a `result` or an `error`.

    Closing the connection cancels the job.
    """

    stage: str | None = None
    done: float | None = None
    result: Outcome | None = None
    notes: list[str] = []
    error: str | None = None
