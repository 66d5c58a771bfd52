"""A whole table as rows of values, and of coordinates in [0, 1]."""

import difflib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Annotated, Self, TypeAlias

import numpy as np
import pandas as pd
from pandas.api.types import pandas_dtype
from pydantic import Field

from blobsmith.beta.tables.categories import Categories
from blobsmith.beta.tables.cells import Coordinates, Name, Values, present, yes_or_no
from blobsmith.beta.tables.identifiers import Identifiers, identifies
from blobsmith.beta.tables.notation import Kind
from blobsmith.beta.tables.numbers import Numbers
from blobsmith.errors import BlobsmithError
from blobsmith.validation import Request, added

Codec: TypeAlias = Annotated[Numbers | Categories | Identifiers, Field(discriminator="kind")]
Bounds: TypeAlias = Mapping[Name, tuple[float, float]]
Rows: TypeAlias = dict[Name, Values]  # For each column that has a codec.

MAX_VALUES = 2**27


class Column(Request):
    name: Name
    codec: Codec | None  # None if every cell was empty.
    has_gaps: bool = False  # Then one more coordinate says whether the cell is filled.
    filled_above: float = added(0.5)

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
        identifiers: Collection[Name] = (),
    ) -> Self:
        columns = []
        for name in table.columns.tolist():
            cells = present(table[name])
            codec: Codec | None = None
            is_measure = name in bounds or name in continuous
            is_numeric = cells.dtype.kind in "iufmM" and name not in categorical
            with about(name):
                if is_measure and not (len(cells) and is_numeric):
                    raise BlobsmithError("only numbers can have bounds or be continuous")
                is_open = not is_measure and name not in categorical
                if len(cells) and (name in identifiers or (is_open and identifies(cells, table))):
                    codec = Identifiers.of(cells)
                elif len(cells) and is_numeric:
                    codec = Numbers.of(cells, bounds.get(name), name in continuous)
                elif len(cells):
                    codec = Categories.of(cells)
            columns.append(Column(name=name, codec=codec, has_gaps=len(cells) < len(table)))
        return cls(columns=tuple(columns))

    @property
    def width(self) -> int:
        return sum(column.width for column in self.columns)

    @property
    def names(self) -> list[Name]:
        return [column.name for column in self.columns]

    @property
    def codecs(self) -> dict[Name, Codec]:
        return {column.name: column.codec for column in self.columns if column.codec}

    @property
    def identifiers(self) -> list[Name]:
        return [name for name, codec in self.codecs.items() if isinstance(codec, Identifiers)]

    def kind_of(self, name: Name) -> Kind:
        """A column that the model lacks is text, which leaves it as it is written."""
        codec = self.codecs.get(name)
        if isinstance(codec, Categories):
            return "text" if all(isinstance(value, str) for value in codec.values) else None
        if isinstance(codec, Numbers):
            return "dates" if pandas_dtype(codec.dtype).kind == "M" else "numbers"
        return "text"

    def to_rows(self, table: pd.DataFrame) -> Rows:
        rows = {name: np.full(len(table), np.nan) for name in self.codecs}
        for name, codec in self.codecs.items():
            if name in table and (filled := table[name].notna().to_numpy()).any():
                with about(name):
                    rows[name][filled] = codec.to_values(present(table[name]))
        return rows

    def to_table(self, rows: Rows) -> pd.DataFrame:
        table = {}
        for name, codec in self.codecs.items():
            filled = ~np.isnan(rows[name])
            table[name] = codec.to_cells(np.nan_to_num(rows[name])).where(filled)
        return pd.DataFrame(table).reindex(columns=self.names)

    def encode(self, rows: Rows, empty: bool | None = False) -> Coordinates:
        """An empty cell has NaN, and its mark says filled if `empty` does, or is NaN for None."""
        parts = []
        for column in self.columns:
            if column.codec:
                filled = ~np.isnan(values := rows[column.name])
                parts.append(np.full((len(values), column.codec.width), np.nan))
                parts[-1][filled] = column.codec.encode(values[filled])
                if column.has_gaps:
                    otherwise = np.nan if empty is None else yes_or_no(np.array(empty))
                    parts.append(np.where(filled, yes_or_no(filled), otherwise)[:, None])
        return np.hstack(parts)

    def decode(self, coordinates: Coordinates) -> Rows:
        rows = {}
        for column, own in self.split(coordinates):
            if column.codec:
                rows[column.name] = column.codec.decode(own[:, : column.codec.width])
                if column.has_gaps:
                    rows[column.name][own[:, -1] <= column.filled_above] = np.nan
        return rows

    def matched(self, drawn: Coordinates, rows: Rows) -> Self:
        """So that coordinates like those `drawn` decode to each column's own distribution."""
        columns = []
        for column, own in self.split(drawn):
            changes: dict[str, object] = {}
            if column.codec:
                empty = np.isnan(values := rows[column.name])
                if column.has_gaps:
                    changes["filled_above"] = least = float(np.quantile(own[:, -1], empty.mean()))
                    own = own[own[:, -1] >= least, :-1]
                changes["codec"] = column.codec.matched(own, values[~empty], column.name)
            columns.append(column.model_copy(update=changes))
        return self.model_copy(update={"columns": tuple(columns)})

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


def check_among(asked: Iterable[Name], names: Sequence[Name]) -> None:
    for name in asked:
        if name not in names:
            close = closest(name, names)
            hint = f"it has {names}" if close is None else f"did you mean {close!r}?"
            raise BlobsmithError(f"the table has no column {name!r}; {hint}")


def closest(name: Name, names: Iterable[Name]) -> Name | None:
    folded = {str(other).casefold(): other for other in names}
    close = difflib.get_close_matches(str(name).casefold(), folded, n=1)
    return folded[close[0]] if close else None


@contextmanager
def about(name: Name) -> Iterator[None]:
    try:
        yield
    except BlobsmithError as error:
        raise BlobsmithError(f"column {name!r}: {error}") from None
