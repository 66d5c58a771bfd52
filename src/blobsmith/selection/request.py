"""How users say what they mean."""

from numbers import Real
from typing import Annotated, Any, Self, TypeAlias

from pydantic import BeforeValidator, Field, model_validator

from blobsmith.errors import BlobsmithError
from blobsmith.geometry import Box
from blobsmith.validation import ImageSource, Number, Pair, Request


def _as_list(points: Any) -> Any:
    is_one = isinstance(points, list | tuple) and points and isinstance(points[0], Real)
    return [points] if is_one else points


Clicks: TypeAlias = Annotated[tuple[Pair, ...], Field(max_length=64), BeforeValidator(_as_list)]


class Selection(Request):
    """A mask alone; or clicks, which may also correct a box or choose among a word's matches."""

    at: Clicks = ()
    not_at: Clicks = ()
    box: tuple[Number, Number, Number, Number] | None = None
    find: str | None = None
    mask: ImageSource | None = None

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        ways = self.given("box", "find", "mask")
        if not (ways or self.at):
            raise ValueError("say what to select with at, box, find or mask")
        if len(ways) > 1:
            raise ValueError(f"{' and '.join(ways)} cannot be combined")
        if self.mask is not None and (self.at or self.not_at):
            raise ValueError("a mask cannot be combined with clicks")
        if self.box and not (self.box[0] < self.box[2] and self.box[1] < self.box[3]):
            raise ValueError("a box is X0,Y0,X1,Y1, with X0 < X1 and Y0 < Y1")
        return self

    def check_inside(self, photo: Box) -> None:
        outside = f"lies outside the photo, which is {photo.width}×{photo.height}"
        for x, y in self.at + self.not_at:
            if (x, y) not in photo:
                raise BlobsmithError(f"the click {x:g},{y:g} {outside}")
        if self.box and not Box.holding(self.box) & photo:
            raise BlobsmithError(f"the box {','.join(f'{n:g}' for n in self.box)} {outside}")
