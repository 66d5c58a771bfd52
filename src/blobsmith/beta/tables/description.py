"""All that a model knows of its table, besides tensors."""

from pathlib import Path
from typing import Literal, Self

import numpy as np
import pandas as pd

from blobsmith.arrays import digest
from blobsmith.beta.choices import Choices, Method
from blobsmith.beta.tables.cells import Name, Rows
from blobsmith.beta.tables.census import members_of
from blobsmith.beta.tables.files import Sheet, read_sheet
from blobsmith.beta.tables.network import Architecture
from blobsmith.beta.tables.notation import Notation
from blobsmith.beta.tables.rules.kinds import Rule
from blobsmith.beta.tables.schema import Schema
from blobsmith.validation import Request, added

_MOST_HELD_OUT = 5000


class HeldOut(Request):
    """Enough to find again, in the same table, the rows that the model never saw."""

    digest: str  # Of the table's values.
    share: float
    key: Name | None  # Its entities were held out whole.

    @classmethod
    def of(cls, rows: Rows, share: float, key: Name | None) -> Self:
        return cls(
            digest=digest(np.nan_to_num([*rows.values()]).round(6) + 0), share=share, key=key
        )

    @staticmethod
    def members(rows: Rows, key: Name | None) -> np.ndarray:
        count = len(next(iter(rows.values())))
        return np.arange(count) if key is None else members_of(pd.Series(rows[key]))

    def among(self, rows: Rows) -> np.ndarray:
        groups = self.members(rows, self.key)
        count = min(int(self.share * (groups.max() + 1)), _MOST_HELD_OUT)
        return np.random.default_rng(0).permutation(groups.max() + 1)[groups] < count


class TableDescription(Request):
    kind: Literal["table"] = "table"
    method: Method
    architecture: Architecture | None  # None for the user's own network.
    table: Schema
    notation: Notation
    choices: Choices = added(Choices())
    rules: tuple[Rule, ...] = added(())
    extrapolates: bool = added(False)  # Otherwise it samples with a calibrated spread.
    held_out: HeldOut | None = added(None)

    def read(self, path: Path, decimal: str | None, dates: str | None) -> Sheet:
        """Another file with the model's columns."""
        return read_sheet(path, decimal, dates, self.table.kind_of, self.notation.decimal)
