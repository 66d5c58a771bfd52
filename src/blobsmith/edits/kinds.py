"""The edits. The command line, recipes and the Python API all build these same objects."""

from dataclasses import astuple
from numbers import Real
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, model_validator

from blobsmith.blobs.ellipse import Ellipse
from blobsmith.edits.selection import Clicks, Selection
from blobsmith.edits.several import Masks
from blobsmith.filling import DEFAULT_FILL, Method
from blobsmith.shadows.light import LOWEST
from blobsmith.shadows.modes import ShadowMode
from blobsmith.validation import ImageSource, Number, Pair, Prompt, Request, Seed, Share


def _sane_factor(factor: float) -> float:
    if not 0.001 <= factor <= 1000:
        raise ValueError("should lie between 0.001 and 1000")
    return factor


def _both_axes(scale: Any) -> Any:
    if scale is None or isinstance(scale, str):
        raise ValueError("should be a number or a pair of numbers")
    return (scale, scale) if isinstance(scale, Real) else scale


def _five_numbers(ellipse: Any) -> Any:
    return astuple(ellipse) if isinstance(ellipse, Ellipse) else ellipse


def _real_ellipse(numbers: tuple[float, ...]) -> tuple[float, ...]:
    if min(numbers[2:4]) < 0.5:
        raise ValueError("needs semi-axes of at least half a pixel")
    return numbers


def _name_or_selection(given: Any, info: ValidationInfo) -> str | Selection:
    """A plain union would blame a faulty selection for not being a name."""
    return (
        given if isinstance(given, str) else Selection.model_validate(given, context=info.context)
    )


def _folder_or_id(name: Any, info: ValidationInfo) -> Any:
    """In a recipe, a folder starts from the recipe's own. An id on the hub stays as it is."""
    if not isinstance(name, str | Path):
        return name
    if info.context is not None:
        beside = Path(info.context["folder"], str(name).replace("\\", "/"))
        if beside.exists() or str(name).startswith("."):
            return str(beside.absolute())
    return str(name)


FILLING_KEYS = "fill", "fill_model", "sample", "plate"  # For an engine that fills from photos.
_IN_PLACE = "scale", "rotate", "flip", "light", "exposure", "warmth"  # A move needs no more.

_Factor: TypeAlias = Annotated[float, AfterValidator(_sane_factor)]
Scale: TypeAlias = Annotated[tuple[_Factor, _Factor], BeforeValidator(_both_axes)]
EllipseNumbers: TypeAlias = Annotated[
    tuple[Number, Number, Number, Number, Number],
    BeforeValidator(_five_numbers),
    AfterValidator(_real_ellipse),
]
Flip: TypeAlias = Literal["x", "y"]  # x swaps left and right.
LightAngles: TypeAlias = tuple[Number, Annotated[float, Field(ge=LOWEST, le=90)]]
Stops: TypeAlias = Annotated[float, Field(ge=-5, le=5)]
FolderOrId: TypeAlias = Annotated[str, BeforeValidator(_folder_or_id), Field(min_length=1)]
NameOrSelection: TypeAlias = Annotated[str | Selection, BeforeValidator(_name_or_selection)]


class _Edit(Request):
    id: str | None = None  # Names the element, for `target` and `behind` in later edits.
    behind: NameOrSelection | None = None
    seed: Seed | None = None  # Overrides the render's seed for this element.
    prompt: Prompt | None = None  # Likewise, for an engine that reads one.
    shadow: ShadowMode | None = None
    light: LightAngles | None = None  # Where a cast shadow points, and how high the light is.
    harmonize: Share | None = None  # How far it takes on the light of its new place.
    exposure: Stops | None = None
    warmth: Stops | None = None  # Of red against blue.
    protect: Masks | None = None  # A mask of what must not change, nor be copied.


class _Choice(_Edit):
    """An edit that starts from something in the scene."""

    select: Selection | None = None
    target: str | None = None
    shadow_at: Clicks | None = None  # These two say which shadow in the photo is its own.
    shadow_mask: Masks | None = None

    @model_validator(mode="after")
    def _one_subject(self) -> Self:
        if len(self.given("select", "target")) != 1:
            raise ValueError("give exactly one of select and target")
        if self.shadow_at and self.shadow_mask is not None:
            raise ValueError("shadow_at and shadow_mask cannot be combined")
        return self

    @property
    def pointing(self) -> Selection | None:
        if not self.shadow_at and self.shadow_mask is None:
            return None
        return Selection(at=self.shadow_at or (), mask=self.shadow_mask)


class _Change(_Choice):
    """It leaves a place to be filled."""

    fill: str | None = None
    fill_model: FolderOrId | None = None
    sample: Masks | None = None  # A mask of the only pixels to copy from.
    plate: ImageSource | None = None  # Another shot, which shows what lies behind it.

    @model_validator(mode="after")
    def _known_fill(self) -> Self:
        Method(DEFAULT_FILL if self.fill is None else self.fill, self.fill_model)
        return self


class _Placing(Request):
    to: Pair | None = None
    ellipse: EllipseNumbers | None = None
    scale: Scale | None = None
    rotate: Number | None = None
    foot: Pair | None = None  # Where it stands. Without a `scale`, perspective gives one.
    flip: Flip | None = None
    behind_nearer: bool | None = None  # By default, only with `foot`.

    @property
    def goes_behind_nearer(self) -> bool:
        return self.foot is not None if self.behind_nearer is None else self.behind_nearer


class Move(_Placing, _Change):
    op: Literal["move"] = "move"
    by: Pair | None = None

    @model_validator(mode="after")
    def _one_destination(self) -> Self:
        destinations = self.given("by", "to", "foot", "ellipse")
        if len(destinations) > 1 or not (destinations or self.given(*_IN_PLACE)):
            raise ValueError("say where to with exactly one of by, to, foot and ellipse")
        return self


class Duplicate(_Placing, _Choice):
    """Its `id` and its settings are the copy's."""

    op: Literal["duplicate"] = "duplicate"
    by: Pair | None = None
    from_photo: bool | None = None  # Whatever earlier edits have done to what it selects.

    @model_validator(mode="after")
    def _one_destination(self) -> Self:
        if len(self.given("by", "to", "foot", "ellipse")) != 1:
            raise ValueError("say where to with exactly one of by, to, foot and ellipse")
        return self


class Resize(_Change):
    op: Literal["resize"] = "resize"
    scale: Scale


class Rotate(_Change):
    op: Literal["rotate"] = "rotate"
    rotate: Number


class Remove(_Change):
    op: Literal["remove"] = "remove"


class Replace(_Change):
    op: Literal["replace"] = "replace"
    element: ImageSource
    ellipse: EllipseNumbers | None = None
    rotate: Number | None = None
    scale: Scale | None = None
    flip: Flip | None = None


class Add(_Placing, _Edit):
    op: Literal["add"] = "add"
    element: ImageSource

    @model_validator(mode="after")
    def _one_destination(self) -> Self:
        if len(self.given("to", "foot", "ellipse")) != 1:
            raise ValueError("say where with exactly one of to, foot and ellipse")
        if self.ellipse and self.scale:
            raise ValueError("an ellipse sets the size, so scale can only go with to or foot")
        return self


Edit: TypeAlias = Annotated[
    Move | Resize | Rotate | Remove | Replace | Add | Duplicate, Field(discriminator="op")
]


def insisting(edit: Edit, key: Literal["select", "behind"]) -> Edit:
    """The edit, with `insist` in that selection if it has one."""
    if not isinstance(selection := getattr(edit, key, None), Selection):
        return edit
    return edit.model_copy(update={key: selection.model_copy(update={"insist": True})})
