"""What the page hides from raters, and what they send back."""

from pathlib import Path
from typing import Literal, Self, TypeAlias, get_args

from pydantic import Field

from blobsmith.errors import BlobsmithError
from blobsmith.files import check_format, read_json
from blobsmith.validation import Request, one_line_errors

Criterion: TypeAlias = Literal["fidelity", "layout", "harmony"]
Grade: TypeAlias = Literal[1, 2, 3, 4, 5]

FORMAT = 1
KEY, PAGE, PREFERENCES = "key.json", "study.html", "preferences.json"
CRITERIA: tuple[Criterion, ...] = get_args(Criterion)


class _Stored(Request):
    format: int = FORMAT
    study: str  # Tells one study's files from another's.

    @classmethod
    def read(cls, path: Path) -> Self:
        fields = read_json(path)
        check_format(path, fields.get("format"), FORMAT)
        try:
            with one_line_errors():
                return cls.model_validate(fields)
        except BlobsmithError as error:
            raise BlobsmithError(f"in {path}, {error}") from None


class Key(_Stored):
    cases: dict[str, tuple[str, ...]]  # The methods behind each case's numbered pictures.


class Answers(_Stored):
    rater: str  # A random word that the page makes up.
    # By case: the best picture's number, or each picture's grade.
    choices: dict[str, dict[Criterion, int | Literal["tie"]]] = Field(default_factory=dict)
    ratings: dict[str, dict[Criterion, tuple[Grade, ...]]] = Field(default_factory=dict)
