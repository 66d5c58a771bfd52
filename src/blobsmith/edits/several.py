"""Keys that take one value or a list of them, as their flags may be repeated."""

from collections.abc import Sequence
from numbers import Real
from typing import Annotated, Any, TypeAlias

from pydantic import Field, TypeAdapter, ValidationInfo, WrapValidator

from blobsmith.validation import ImageSource

_MOST = 64


def one_or_several(kind: Any) -> WrapValidator:
    """One value stays bare, even from a list, as people write it."""
    several = TypeAdapter[Any](Annotated[tuple[kind, ...], Field(min_length=1, max_length=_MOST)])

    def validate(given: Any, _: Any, info: ValidationInfo) -> Any:
        values = several.validate_python(_listed(given), context=info.context)
        return values if len(values) > 1 else values[0]

    return WrapValidator(validate)


def each(given: object) -> tuple[Any, ...]:
    return () if given is None else tuple(_listed(given))


def _listed(given: Any) -> Sequence[Any]:
    """A list of numbers is one box, and an array is one mask."""
    is_list = isinstance(given, list | tuple)
    return given if is_list and not (given and isinstance(given[0], Real)) else [given]


Masks: TypeAlias = Annotated[tuple[ImageSource, ...] | ImageSource, one_or_several(ImageSource)]
