"""From declared options to models that check what users give."""

import os
from collections.abc import Callable, Mapping
from dataclasses import astuple
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias, TypeVar

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, create_model

from blobsmith.blobs.ellipse import Ellipse
from blobsmith.edits.declaration import Group, Option, options_of
from blobsmith.edits.several import Masks
from blobsmith.validation import ImageSource, Number, Pair, Prompt, Request


class Options(Request):
    """A request with fields that `made_of` gave it."""

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    def of(self, group: type[Group]) -> Group:
        """Those of a group's options that it has, and that are set."""
        names = group.__annotations__
        return group(**{name: one for name, one in self if name in names and one is not None})


Made = TypeVar("Made", bound=Options)


def made_of(*groups: type, **forms: Any) -> Callable[[type[Made]], type[Made]]:
    """Give a class a field for each option. `forms` are the types of any forms of its own."""
    options = options_of(*groups).values()
    return lambda base: with_fields(base, {one.name: field(one, forms) for one in options})


def with_fields(base: type[Made], fields: Mapping[str, Any]) -> type[Made]:
    return create_model(
        base.__name__, __base__=base, __module__=base.__module__, __doc__=base.__doc__, **fields
    )


def field(option: Option, forms: Mapping[str, Any]) -> tuple[Any, Any]:
    kind = checked(option, forms)
    return kind | None if option.default is None else kind, option.default


def checked(option: Option, own_forms: Mapping[str, Any]) -> Any:
    """The type that pydantic checks an option against."""
    low, high = option.range or (None, None)
    number: Any = Annotated[float, Field(ge=low, le=high, allow_inf_nan=False)]
    if option.form is None:
        plain = {float: number, int: Annotated[int, Field(ge=low, le=high)], str: Prompt}
        return plain.get(option.type, option.type)
    forms = {
        "pair": Pair,
        "interval": tuple[number, number],
        "scale": Annotated[tuple[number, number], BeforeValidator(_both_axes)],
        "light": tuple[Number, number],
        "ellipse": EllipseNumbers,
        "clicks": Annotated[tuple[Pair, ...], Field(max_length=64), BeforeValidator(as_list)],
        "picture": ImageSource,
        "masks": Masks,
        "model": Annotated[str, BeforeValidator(folder_or_id), Field(min_length=1)],
    }
    return {**forms, **own_forms}[option.form.name]


def as_list(items: Any) -> Any:
    items = items.tolist() if isinstance(items, np.ndarray) else items
    is_one = isinstance(items, list | tuple) and items and isinstance(items[0], Real)
    return [items] if is_one else items


def folder_or_id(name: Any, info: ValidationInfo) -> Any:
    """In a recipe, a folder starts from the recipe's own. An id on the hub stays as it is."""
    if not isinstance(name, str | Path):
        return name
    if info.context is not None:
        beside = Path(info.context["folder"], str(name).replace("\\", "/"))
        # Path's own method raises for a name that is too long.
        if os.path.exists(beside) or str(name).startswith("."):  # noqa: PTH110
            return str(beside.absolute())
    return str(name)


def _both_axes(scale: Any) -> Any:
    if isinstance(scale, str):
        raise ValueError("should be a number or a pair of numbers")
    return (scale, scale) if isinstance(scale, Real) else scale


def _five_numbers(ellipse: Any) -> Any:
    return astuple(ellipse) if isinstance(ellipse, Ellipse) else ellipse


def _real_ellipse(numbers: tuple[float, ...]) -> tuple[float, ...]:
    if min(numbers[2:4]) < 0.5:
        raise ValueError("needs semi-axes of at least half a pixel")
    return numbers


EllipseNumbers: TypeAlias = Annotated[
    tuple[Number, Number, Number, Number, Number],
    BeforeValidator(_five_numbers),
    AfterValidator(_real_ellipse),
]
