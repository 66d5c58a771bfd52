"""All that a model knows of its table, besides tensors."""

from pathlib import Path
from typing import Literal

from blobsmith.beta.choices import Choices, Method
from blobsmith.beta.tables.files import Sheet, read_sheet
from blobsmith.beta.tables.network import Architecture
from blobsmith.beta.tables.notation import Notation
from blobsmith.beta.tables.parsing import Reading
from blobsmith.beta.tables.rules.kinds import Rule
from blobsmith.beta.tables.schema import Schema
from blobsmith.validation import Request, added


class TableDescription(Request):
    kind: Literal["table"] = "table"
    method: Method
    architecture: Architecture | None  # None for the user's own network.
    table: Schema
    notation: Notation
    choices: Choices = added(Choices())
    rules: tuple[Rule, ...] = added(())
    extrapolates: bool = added(False)  # Otherwise it samples with a calibrated spread.

    def read(self, path: Path, decimal: str | None, dates: str | None) -> Sheet:
        """Another file with the model's columns."""
        reading = Reading.of(decimal, dates, self.table.kind_of)
        return read_sheet(path, reading, self.notation.decimal)
