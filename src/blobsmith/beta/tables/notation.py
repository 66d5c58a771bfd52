"""How a CSV file was spelt, so that what is written for it opens in the same spreadsheet."""

from pathlib import Path
from typing import Annotated, Literal, TypeAlias

import pandas as pd
from pydantic import Field

from blobsmith.errors import BlobsmithError
from blobsmith.validation import Request, added

Separator: TypeAlias = Literal["\t", ";", "|", ","]
DecimalMark: TypeAlias = Literal[".", ","]
DateOrder: TypeAlias = Literal["day-first", "month-first"]
Kind: TypeAlias = Literal["text", "numbers", "dates"] | None  # None leaves it to the cells.

SERIAL = "serial"
CLOCK = r"([01]?\d|2[0-3]):[0-5]\d(:[0-5]\d(\.\d+)?)?( ?[AaPp][Mm])?"
SYMBOL = "[%$€£¥]"
FORMULA_START = r"\s*[=+\-@＝＋－＠]"


class Symbols(Request):
    """Around each number of a column."""

    before: Annotated[str, Field(pattern=f"^({SYMBOL} ?)?$")] = ""
    after: Annotated[str, Field(pattern=f"^( ?{SYMBOL})?$")] = ""


class Spelling(Request):
    """Of a column's numbers or dates."""

    places: Annotated[int, Field(ge=1, le=20)] | None = None  # After the decimal mark, always.
    plus: bool = False  # Before a positive number.
    date: Annotated[str, Field(max_length=60)] | None = None  # For `strftime`, or `SERIAL`.
    padded: bool = True  # A day or month below 10 has a zero in front.


class Notation(Request):
    separator: Separator = ","
    decimal: DecimalMark = "."
    byte_order_mark: bool = False
    symbols: dict[str, Symbols] = Field(default_factory=dict)
    spellings: dict[str, Spelling] = added({})

    @property
    def encoding(self) -> str:
        return "utf-8-sig" if self.byte_order_mark else "utf-8"

    def separator_for(self, path: Path) -> str:
        return "\t" if path.suffix.lower() == ".tsv" else self.separator


def refuse(
    cells: pd.Series,
    fault: str,
    advice: str = "mend it, or name the column with --categorical or --drop",
) -> None:
    """The first of these cells, if there are any. They are indexed by line."""
    if len(cells):
        where = f"line {cells.index[0]}: {cells.tolist()[0]!r} in column {cells.name!r}"
        raise BlobsmithError(f"{where} {fault}; {advice}")
