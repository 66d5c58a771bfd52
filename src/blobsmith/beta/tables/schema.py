"""A whole table as rows of coordinates in [0, 1]."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Self

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, pandas_dtype

from blobsmith.beta.tables.columns import Categories, Codec, Coordinates, Numbers, yes_or_no
from blobsmith.errors import BlobsmithError
from blobsmith.validation import Request

Name = str | int
Bounds = Mapping[Name, tuple[float, float]]

MAX_VALUES = 2**27


class Column(Request):
    name: Name
    codec: Codec | None  # None if every cell was empty.
    has_gaps: bool = False  # Then one more coordinate says whether the cell is filled.

    @property
    def width(self) -> int:
        return self.codec.width + self.has_gaps if self.codec else 0


class Schema(Request):
    columns: tuple[Column, ...]

    @classmethod
    def of(
        cls,
        table: pd.DataFrame,
        bounds: Bounds,
        categorical: Collection[Name],
        continuous: Collection[Name],
    ) -> Self:
        columns = []
        for name in table.columns.tolist():
            cells = present(table[name])
            codec: Codec | None = None
            is_numeric = cells.dtype.kind in "iufmM" and name not in categorical
            with _about(name):
                if len(cells) and is_numeric:
                    codec = Numbers.of(cells, bounds.get(name), name in continuous)
                elif name in bounds or name in continuous:
                    raise BlobsmithError("only numbers can have bounds or be continuous")
                elif len(cells):
                    codec = Categories.of(cells)
            columns.append(Column(name=name, codec=codec, has_gaps=len(cells) < len(table)))
        return cls(columns=tuple(columns))

    @property
    def width(self) -> int:
        return sum(column.width for column in self.columns)

    def is_text(self, name: Name) -> bool:
        """Whether the model knows this column only by its spelling, if at all."""
        codec = next((column.codec for column in self.columns if column.name == name), None)
        if isinstance(codec, Categories):
            return all(isinstance(value, str) for value in codec.values)
        return codec is None

    def encode(self, table: pd.DataFrame, *, as_filled: bool = False) -> Coordinates:
        """An empty cell's value is NaN. `as_filled` marks the cell as filled all the same."""
        parts = [np.empty((len(table), 0))]
        for column in self.columns:
            if column.codec:
                cells = table[column.name]
                filled = cells.notna().to_numpy()
                parts.append(np.full((len(table), column.codec.width), np.nan))
                if filled.any():
                    with _about(column.name):
                        parts[-1][filled] = column.codec.encode(present(cells))
                if column.has_gaps:
                    parts.append(yes_or_no(filled | as_filled)[:, None])
        return np.hstack(parts)

    def decode(self, coordinates: Coordinates) -> pd.DataFrame:
        table = {}
        for column, own in self.split(coordinates):
            cells = pd.Series(np.full(len(own), np.nan))
            if column.codec:
                cells = column.codec.decode(own[:, : column.codec.width])
                cells = cells.where(own[:, -1] > 0.5) if column.has_gaps else cells
            table[column.name] = cells
        return pd.DataFrame(table)

    def split(self, coordinates: Coordinates) -> Iterator[tuple[Column, Coordinates]]:
        """Each column with a view of its own coordinates."""
        ends = np.cumsum([column.width for column in self.columns])
        return zip(self.columns, np.split(coordinates, ends[:-1], axis=1), strict=True)


def check_names(table: pd.DataFrame) -> None:
    if odd := [name for name in table.columns.tolist() if not isinstance(name, Name)]:
        raise BlobsmithError(f"a column's name must be text or an integer, got {odd[0]!r}")
    if not table.columns.is_unique:
        twice = table.columns[table.columns.duplicated()][0]
        raise BlobsmithError(f"two columns are called {twice!r}; rename one")


def present(cells: pd.Series) -> pd.Series:
    """The filled cells. Parquet's decimals and days arrive as Python objects."""
    cells = cells.dropna().infer_objects()
    native = {"decimal": "float64", "mixed-integer-float": "float64", "date": "datetime64[s]"}
    return cells.astype(pandas_dtype(native.get(infer_dtype(cells), cells.dtype)))


@contextmanager
def _about(name: Name) -> Iterator[None]:
    try:
        yield
    except BlobsmithError as error:
        raise BlobsmithError(f"column {name!r}: {error}") from None
