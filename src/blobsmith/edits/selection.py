"""How users say what they mean."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Self, TypeAlias, TypeVar, Unpack

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from blobsmith.edits.options import Doubts, What
from blobsmith.edits.several import each, one_or_several
from blobsmith.edits.values import Options, as_list, made_of
from blobsmith.errors import BlobsmithError
from blobsmith.geometry import Box
from blobsmith.notes import note
from blobsmith.validation import Number

Numbers: TypeAlias = tuple[float, ...]
_Part = TypeVar("_Part")
_Found = TypeVar("_Found")

_MOST_POINTS, _FARTHEST = 1000, 1000  # In one stroke or polygon; in pixels.


class NotThereError(BlobsmithError):
    """The photo lacks the thing. This is the one fault that `optional` forgives."""

    @property
    def finding(self) -> str:
        """Without the advice that follows it."""
        return str(self).partition("; ")[0]


def _as_polygons(given: Any) -> Any:
    """A polygon may also be a list of points."""

    def flat(points: Any) -> Any:
        is_list = isinstance(points, list | tuple) and points
        are_pairs = is_list and all(
            isinstance(one, list | tuple) and len(one) == 2 for one in points
        )
        return [number for point in points for number in point] if are_pairs else points

    polygons = as_list(flat(as_list(given)))
    return list(map(flat, polygons)) if isinstance(polygons, list | tuple) else polygons


def _rect(numbers: Numbers) -> Numbers:
    if len(numbers) != 4 or numbers[0] >= numbers[2] or numbers[1] >= numbers[3]:
        raise ValueError(f"should be X0,Y0,X1,Y1, with X0 < X1 and Y0 < Y1, got {spelt(numbers)}")
    return numbers


def _spot(numbers: Numbers) -> Numbers:
    if len(numbers) != 3 or numbers[2] <= 0:
        raise ValueError(f"should be X,Y,R, with a radius above 0, got {spelt(numbers)}")
    return numbers


def _stroke(numbers: Numbers) -> Numbers:
    if len(numbers) < 3 or len(numbers) % 2 == 0:
        raise ValueError(f"should be a width and then points, WIDTH,X,Y,X,Y…, got {spelt(numbers)}")
    if not 1 <= numbers[0] <= _FARTHEST:
        raise ValueError(f"should be 1 to {_FARTHEST} pixels wide, got {numbers[0]:g}")
    return _few_enough(numbers)


def _polygon(numbers: Numbers) -> Numbers:
    if len(numbers) < 6 or len(numbers) % 2:
        raise ValueError(f"should be three or more corners, X,Y,X,Y,X,Y…, got {spelt(numbers)}")
    corners = np.reshape(numbers, (-1, 2))
    if np.linalg.matrix_rank(corners - corners[0]) < 2:
        raise ValueError("has all its corners on one line; use a stroke")
    return _few_enough(numbers)


def _few_enough(numbers: Numbers) -> Numbers:
    if len(numbers) // 2 > _MOST_POINTS:
        raise ValueError(f"has {len(numbers) // 2} points, and the limit is {_MOST_POINTS}")
    return numbers


def spelt(numbers: Numbers) -> str:
    """As on the command line, and short enough for a message."""
    return ",".join(f"{number:.7g}" for number in numbers[:8]) + "…" * (len(numbers) > 8)


def _shapes(check: Callable[[Numbers], Numbers], most: int, listed: Any = as_list) -> Any:
    shape = Annotated[tuple[Number, ...], AfterValidator(check)]
    return Annotated[tuple[shape, ...], Field(max_length=most), BeforeValidator(listed)]


_Box: TypeAlias = tuple[Number, Number, Number, Number]
_Word: TypeAlias = Annotated[str, Field(max_length=100)]


@made_of(
    What,
    Doubts,
    boxes=Annotated[tuple[_Box, ...] | _Box, one_or_several(_Box)],
    words=Annotated[tuple[_Word, ...] | _Word, one_or_several(_Word)],
    rects=_shapes(_rect, 1000),
    spots=_shapes(_spot, 1000),
    strokes=_shapes(_stroke, 200),
    polygons=_shapes(_polygon, 200, _as_polygons),
)
class Selection(Options):
    """A mask; or clicks, which may also correct a box or choose among a word's matches.

    Several masks, boxes or words add up. Shapes are added to that. Then come `invert`, `grow`,
    and last `not_rect` and `not_mask`.
    """

    if TYPE_CHECKING:

        def __init__(
            self, *, optional: bool = ..., insist: bool = ..., **what: Unpack[What]
        ) -> None: ...

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        ways = self.given("box", "find", "mask")
        if not (ways or self.at or self.rect or self.spot or self.stroke or self.polygon):
            raise ValueError(
                "say what to select with at, box, find, mask, rect, spot, stroke or polygon"
            )
        if len(ways) > 1 and self.mask is not None:
            raise ValueError(f"{' and '.join(ways)} cannot be combined")
        if self.mask is not None and (self.at or self.not_at):
            raise ValueError("a mask cannot be combined with clicks")
        if self.not_at and not self.needs_models:
            raise ValueError(
                "not_at corrects at, box or find; cut a shape with not_rect or not_mask"
            )
        if self.attached == "none" and self.is_literal:
            raise ValueError("attached can't act, because nothing goes along with a shape")
        if self.all and self.find is None:
            raise ValueError("all takes every match of find, so give find a word")
        if not all(word.replace("_", "").strip() for word in self.words):
            raise ValueError("find needs a word, such as cup")
        if not all(x0 < x1 and y0 < y1 for x0, y0, x1, y1 in self.boxes):
            raise ValueError("a box is X0,Y0,X1,Y1, with X0 < X1 and Y0 < Y1")
        return self

    @property
    def boxes(self) -> tuple[Numbers, ...]:
        return each(self.box)

    @property
    def words(self) -> tuple[str, ...]:
        return each(self.find)

    @property
    def needs_models(self) -> bool:
        return bool(self.at or self.given("box", "find"))

    @property
    def is_literal(self) -> bool:
        """Shapes alone mean just their pixels, and not a thing with a fringe and a shadow."""
        return not self.needs_models and self.mask is None

    def for_frame(self, photo: Box) -> Self:
        """An optional thing may be there even if a point to leave out, or another box, is not."""
        if not self.optional:
            return self
        not_at = tuple(click for click in self.not_at if click in photo)
        boxes = tuple(box for box in self.boxes if Box.holding(box) & photo)
        return self.model_copy(update={"not_at": not_at, "box": boxes or self.box})

    def check_inside(self, photo: Box) -> None:
        for click in self.at + self.not_at:
            if click not in photo:
                raise outside("click", click, photo)
        for box in self.boxes:
            if not Box.holding(box) & photo:
                raise outside("box", box, photo)


def those_there(
    find: Callable[[_Part], _Found], parts: Sequence[_Part], selection: Selection
) -> list[_Found]:
    """What each word, box or mask gives. An optional selection needs only one to be there."""
    found, absences = list[_Found](), list[str]()
    for part in parts:
        try:
            found.append(find(part))
        except NotThereError as absence:
            if not selection.optional or len(absences) == len(parts) - 1:
                raise
            absences.append(absence.finding)
    for finding in absences:
        note(finding, "skipped")
    return found


def outside(kind: str, numbers: Numbers, photo: Box) -> NotThereError:
    size = f"{photo.width}×{photo.height}"
    return NotThereError(f"the {kind} {spelt(numbers)} lies outside the photo, which is {size}")
