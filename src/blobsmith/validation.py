"""The base of everything that users write down, whether as flags, JSON or Python arguments."""

import difflib
import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from operator import is_
from pathlib import Path
from typing import Annotated, Any, TypeAlias, TypeVar

import numpy as np
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    PlainValidator,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from blobsmith.arrays import digest
from blobsmith.errors import BlobsmithError

Value = TypeVar("Value")
_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*")


def _path_or_array(value: Any, info: ValidationInfo) -> Path | np.ndarray:
    if isinstance(value, np.ndarray):
        return value.copy()
    if not isinstance(value, str | Path):
        raise ValueError("should be a file name")
    if info.context is None:
        return Path(value)
    # A recipe's paths start from its folder, and may have been written on Windows.
    return Path(info.context["folder"], str(value).replace("\\", "/"))


Number: TypeAlias = Annotated[float, Field(allow_inf_nan=False, ge=-1e6, le=1e6)]
Pair: TypeAlias = tuple[Number, Number]
Prompt: TypeAlias = Annotated[str, Field(max_length=2000)]
Share: TypeAlias = Annotated[float, Field(ge=0, le=1)]
ModelName: TypeAlias = Annotated[str, BeforeValidator(str)]  # Also takes a path.
Seed: TypeAlias = Annotated[int, Field(ge=0, lt=2**63)]
ImageSource: TypeAlias = Annotated[
    Path | np.ndarray,
    PlainValidator(_path_or_array, json_schema_input_type=str),
    PlainSerializer(Path.as_posix, return_type=str, when_used="json"),
]


class Request(BaseModel):
    """Immutable, and strict about its keys."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        for key in (given := with_underscores(given)):
            if key not in cls.model_fields:
                close = difflib.get_close_matches(key, cls.model_fields, n=1)
                hint = (
                    f"did you mean {close[0]!r}?" if close else f"use {', '.join(cls.model_fields)}"
                )
                raise ValueError(f"unknown key {key!r}; {hint}")
        return given

    def given(self, *names: str) -> list[str]:
        return [name for name in names if getattr(self, name) is not None]


def with_underscores(given: Mapping[Any, Any]) -> dict[str, Any]:
    """A key may be spelt as its flag is."""
    return {str(key).replace("-", "_"): value for key, value in given.items()}


_HOLDERS = Path, np.ndarray, BaseModel, tuple


def map_images(value: Value, change: Callable[[Any], Any]) -> Value:
    """A request with `change` applied to each path and array in it, however deep it lies."""
    if isinstance(value, Path | np.ndarray):
        return change(value)
    if isinstance(value, BaseModel):
        held = ((name, one) for name, one in vars(value).items() if isinstance(one, _HOLDERS))
        changed = {name: new for name, one in held if (new := map_images(one, change)) is not one}
        return value.model_copy(update=changed) if changed else value
    if isinstance(value, tuple):
        items = [map_images(one, change) if isinstance(one, _HOLDERS) else one for one in value]
        return value if all(map(is_, items, value)) else tuple(items)  # type: ignore[return-value]
    return value


def images_in(request: BaseModel) -> list[Any]:
    found: list[Any] = []
    map_images(request, found.append)
    return found


def identity_of(source: ImageSource) -> str:
    """Changes when an array or a file does."""
    if isinstance(source, Path) and source.is_file():
        status = source.stat()
        return digest(source.resolve(), status.st_size, status.st_mtime_ns)
    return digest(source)


@contextmanager
def one_line_errors() -> Iterator[None]:
    """Turn pydantic's report into a `BlobsmithError` about its first fault."""
    try:
        yield
    except ValidationError as error:
        raise BlobsmithError(explain_fault(error.errors()[0])) from None


def explain_fault(fault: Mapping[str, Any]) -> str:
    """One of pydantic's faults, as where it lies and what it is."""
    where = [str(part) for part in fault["loc"] if isinstance(part, str)]
    if fault["loc"][:1] == ("edits",) and len(fault["loc"]) > 1:
        where[:2] = [f"edit {int(fault['loc'][1]) + 1}"]
    if fault["type"] == "missing":
        what = "has too few numbers" if isinstance(fault["loc"][-1], int) else "is missing"
    elif fault["type"] == "union_tag_not_found":
        what = "'op' is missing"
    else:
        what = fault["msg"].removeprefix("Value error, ").removeprefix("Input ")
        if isinstance(fault["input"], int | float | str) and fault["loc"]:
            what += f", got {fault['input']!r}"
    return ": ".join([*where, what])


def check_seed(seed: int) -> int:
    if not (isinstance(seed, int | np.integer) and 0 <= seed < 2**63):
        raise BlobsmithError(f"a seed is a whole number from 0 to 2^63 - 1, got {seed!r}")
    return int(seed)


def check_models(**names: str | Path | None) -> None:
    """Refuse what can be refused without the network, whether or not the model will be needed."""
    for key, name in names.items():
        if name is None or _HUB_ID.fullmatch(str(name)):
            continue
        # Path's own methods raise for a name that is too long.
        if not os.path.exists(os.path.expanduser(name)):  # noqa: PTH110, PTH111
            what = key.replace("_", " ")
            raise BlobsmithError(f"the {what} {name} is neither a folder nor an id on the hub")


def added(default: Any, **limits: Any) -> Any:
    """A field that format 1 lacks. Left out at its default, it lets that format's runs resume."""
    return Field(default=default, exclude_if=lambda value: value == default, **limits)
