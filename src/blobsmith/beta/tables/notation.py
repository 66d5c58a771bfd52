"""How a CSV file was spelt, so that what is written for it opens in the same spreadsheet."""

from pathlib import Path
from typing import Annotated, Literal, TypeAlias

from pydantic import Field

from blobsmith.validation import Request

Separator: TypeAlias = Literal["\t", ";", "|", ","]
DecimalMark: TypeAlias = Literal[".", ","]

SYMBOL = "[%$€£¥]"
FORMULA_START = r"\s*[=+\-@＝＋－＠]"


class Symbols(Request):
    """Around each number of a column."""

    before: Annotated[str, Field(pattern=f"^({SYMBOL} ?)?$")] = ""
    after: Annotated[str, Field(pattern=f"^( ?{SYMBOL})?$")] = ""


class Notation(Request):
    separator: Separator = ","
    decimal: DecimalMark = "."
    byte_order_mark: bool = False
    symbols: dict[str, Symbols] = Field(default_factory=dict)

    @property
    def encoding(self) -> str:
        return "utf-8-sig" if self.byte_order_mark else "utf-8"

    def separator_for(self, path: Path) -> str:
        return "\t" if path.suffix.lower() == ".tsv" else self.separator
