"""How users say what they mean."""

from numbers import Real
from typing import Annotated, Any, Literal, Self, TypeAlias

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from blobsmith.errors import BlobsmithError
from blobsmith.geometry import Box
from blobsmith.validation import ImageSource, Number, Pair, Request

Attached: TypeAlias = Literal["auto", "none"]
Numbers: TypeAlias = tuple[float, ...]

_MOST_POINTS, _FARTHEST = 1000, 1000  # In one stroke or polygon; in pixels.


class NotThereError(BlobsmithError):
    """The photo lacks the thing. This is the one fault that `optional` forgives."""

    @property
    def finding(self) -> str:
        """Without the advice that follows it."""
        return str(self).partition("; ")[0]


def _as_list(items: Any) -> Any:
    items = items.tolist() if isinstance(items, np.ndarray) else items
    is_one = isinstance(items, list | tuple) and items and isinstance(items[0], Real)
    return [items] if is_one else items


def _as_polygons(given: Any) -> Any:
    """A polygon may also be a list of points."""

    def flat(points: Any) -> Any:
        is_list = isinstance(points, list | tuple) and points
        are_pairs = is_list and all(
            isinstance(one, list | tuple) and len(one) == 2 for one in points
        )
        return [number for point in points for number in point] if are_pairs else points

    polygons = _as_list(flat(_as_list(given)))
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


Clicks: TypeAlias = Annotated[tuple[Pair, ...], Field(max_length=64), BeforeValidator(_as_list)]
_Rect: TypeAlias = Annotated[tuple[Number, ...], AfterValidator(_rect)]
_Spot: TypeAlias = Annotated[tuple[Number, ...], AfterValidator(_spot)]
_Stroke: TypeAlias = Annotated[tuple[Number, ...], AfterValidator(_stroke)]
_Polygon: TypeAlias = Annotated[tuple[Number, ...], AfterValidator(_polygon)]
_Rects: TypeAlias = Annotated[tuple[_Rect, ...], Field(max_length=1000), BeforeValidator(_as_list)]


class Selection(Request):
    """A mask; or clicks, which may also correct a box or choose among a word's matches.

    Shapes are added to that. Then come `invert`, `grow`, and last `not_rect` and `not_mask`.
    """

    at: Clicks = ()
    not_at: Clicks = ()
    box: tuple[Number, Number, Number, Number] | None = None
    find: Annotated[str, Field(max_length=100)] | None = None
    all: bool = False
    mask: ImageSource | None = None

    rect: _Rects = ()
    spot: Annotated[tuple[_Spot, ...], Field(max_length=1000), BeforeValidator(_as_list)] = ()
    stroke: Annotated[tuple[_Stroke, ...], Field(max_length=200), BeforeValidator(_as_list)] = ()
    polygon: Annotated[
        tuple[_Polygon, ...], Field(max_length=200), BeforeValidator(_as_polygons)
    ] = ()

    invert: bool = False
    grow: Annotated[float, Field(ge=-_FARTHEST, le=_FARTHEST)] = 0
    not_rect: _Rects = ()
    not_mask: ImageSource | None = None

    attached: Attached = "auto"
    optional: bool = False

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
        if self.all and self.find is None:
            raise ValueError("all takes every match of find, so give find a word")
        if self.find is not None and not self.find.replace("_", "").strip():
            raise ValueError("find needs a word, such as cup")
        if self.box and not (self.box[0] < self.box[2] and self.box[1] < self.box[3]):
            raise ValueError("a box is X0,Y0,X1,Y1, with X0 < X1 and Y0 < Y1")
        return self

    @property
    def needs_models(self) -> bool:
        return bool(self.at or self.given("box", "find"))

    @property
    def is_literal(self) -> bool:
        """Shapes alone mean just their pixels, and not a thing with a fringe and a shadow."""
        return not self.needs_models and self.mask is None

    def for_frame(self, photo: Box) -> Self:
        """An optional thing may be there even if a point that it is to leave out is not."""
        inside = tuple(click for click in self.not_at if click in photo)
        return self.model_copy(update={"not_at": inside}) if self.optional else self

    def check_inside(self, photo: Box) -> None:
        for click in self.at + self.not_at:
            if click not in photo:
                raise outside("click", click, photo)
        if self.box and not Box.holding(self.box) & photo:
            raise outside("box", self.box, photo)


def outside(kind: str, numbers: Numbers, photo: Box) -> NotThereError:
    size = f"{photo.width}×{photo.height}"
    return NotThereError(f"the {kind} {spelt(numbers)} lies outside the photo, which is {size}")
