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
from blobsmith.beta.tables.cells import Coordinates, Name, Rows, present, yes_or_no
from blobsmith.beta.tables.dates import from_text, to_text
from blobsmith.beta.tables.entities import Entity
from blobsmith.beta.tables.identifiers import Identifiers
from blobsmith.beta.tables.notation import Kind, Spelling
from blobsmith.beta.tables.numbers import Numbers
from blobsmith.errors import BlobsmithError
from blobsmith.validation import Request, added

Codec: TypeAlias = Annotated[Numbers | Categories | Identifiers, Field(discriminator="kind")]
Bounds: TypeAlias = Mapping[Name, tuple[float, float]]

MAX_VALUES, MAX_COORDINATES = 2**27, 2000


class Column(Request):
    name: Name
    codec: Codec | None  # None if every cell was empty.
    has_gaps: bool = False  # Then one more coordinate says whether the cell is filled.
    filled_above: float = added(0.5)
    spelling: Spelling | None = added(None)  # If its cells are dates or times in text.

    @property
    def width(self) -> int:
        return self.codec.width + self.has_gaps if self.codec else 0


class Interval(Request):
    """A date that closely follows another. The network learns the time between them instead."""

    start: Name
    end: Name
    length: Numbers


class Schema(Request):
    columns: tuple[Column, ...]
    intervals: tuple[Interval, ...] = added(())  # Each comes after the one that ends at its start.
    entities: tuple[Entity, ...] = added(())
    unique: tuple[Name, ...] = added(())  # Of the numbers.

    @classmethod
    def of(
        cls,
        table: pd.DataFrame,
        bounds: Bounds,
        categorical: Collection[Name],
        continuous: Collection[Name],
        identifiers: Mapping[Name, Identifiers],
    ) -> Self:
        columns = []
        for name in table.columns.tolist():
            cells = present(table[name])
            codec: Codec | None = identifiers.get(name)
            is_numeric = cells.dtype.kind in "iufmM" and name not in categorical
            with about(name):
                if (name in bounds or name in continuous) and not (len(cells) and is_numeric):
                    raise BlobsmithError("only numbers can have bounds or be continuous")
                if len(cells) and not codec and is_numeric:
                    codec = Numbers.of(cells, bounds.get(name), name in continuous)
                elif len(cells) and not codec:
                    codec = Categories.of(cells)
            columns.append(Column(name=name, codec=codec, has_gaps=len(cells) < len(table)))
        return cls(columns=tuple(columns))

    def changed(self, field: str, values: Mapping[Name, object]) -> Self:
        """With another value in this field of some columns."""
        columns = tuple(
            one.model_copy(update={field: values[one.name]}) if one.name in values else one
            for one in self.columns
        )
        return self.model_copy(update={"columns": columns})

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

    @property
    def numbers(self) -> dict[Name, Numbers]:
        return {name: codec for name, codec in self.codecs.items() if isinstance(codec, Numbers)}

    @property
    def spellings(self) -> dict[Name, Spelling]:
        return {column.name: column.spelling for column in self.columns if column.spelling}

    def kind_of(self, name: Name) -> Kind:
        """A column that the model lacks is text, which leaves it as it is written."""
        codec = self.codecs.get(name)
        if isinstance(codec, Categories):
            return "text" if all(isinstance(value, str) for value in codec.values) else None
        if name in self.spellings:
            return None
        if isinstance(codec, Numbers):
            return "dates" if pandas_dtype(codec.dtype).kind == "M" else "numbers"
        return "text"

    def to_rows(self, table: pd.DataFrame) -> Rows:
        rows = {name: np.full(len(table), np.nan) for name in self.codecs}
        spellings = self.spellings
        for name, codec in self.codecs.items():
            if name in table and (filled := table[name].notna().to_numpy()).any():
                cells = present(table[name])
                cells = from_text(cells, spellings[name]) if name in spellings else cells
                with about(name):
                    rows[name][filled] = codec.to_values(cells)
        return rows

    def to_table(self, rows: Rows, *, spelt: bool = True) -> pd.DataFrame:
        table = {}
        for name, codec in self.codecs.items():
            filled = rows[name] >= (0 if isinstance(codec, Categories) else -np.inf)
            table[name] = codec.to_cells(np.nan_to_num(rows[name])).where(filled)
        for name, spelling in self.spellings.items() if spelt else ():
            table[name] = to_text(table[name], spelling)
        return pd.DataFrame(table).reindex(columns=self.names)

    def shown(self, table: pd.DataFrame) -> pd.DataFrame:
        """As it may be plotted and measured: without identifiers, rare categories or spelling."""
        rows = self.to_rows(table)
        shown = self.to_table(rows, spelt=False)[[*self.codecs]].drop(columns=self.identifiers)
        for name in self.numbers.keys() - self.spellings.keys():  # Not clipped to the range.
            shown[name] = table[name].reset_index(drop=True)
        return shown

    def encode(
        self, rows: Rows, empty: bool | None = False, settled: Collection[Name] = ()
    ) -> Coordinates:
        """An empty cell has NaN, and its mark says filled if `empty` does, or is NaN for None.

        In the `settled` columns it is known to be empty.
        """
        usual = {one.end: one.length.scale.value(np.array(0.5)) for one in self.intervals}
        learned, parts = self._with_starts(rows, usual) | self.lengths(rows), []
        for column, codec in self._learned():
            known = ~np.isnan(values := learned[column.name])
            parts.append(np.full((len(values), codec.width), np.nan))
            parts[-1][known] = codec.encode(values[known])
            if column.has_gaps:
                mark = False if column.name in settled else empty
                otherwise = np.nan if mark is None else yes_or_no(np.array(mark))
                filled = ~np.isnan(rows[column.name])
                parts.append(np.where(filled, yes_or_no(filled), otherwise)[:, None])
        return np.hstack(parts)

    def decode(self, coordinates: Coordinates, known: Rows) -> tuple[Rows, Rows]:
        """The rows, with the `known` cells; and the same with a value in every gap."""
        own, numbers = {column.name: one for column, one in self.split(coordinates)}, self.numbers
        drawn = {one.name: to.decode(own[one.name][:, : to.width]) for one, to in self._learned()}
        placed = self._with_starts(known, drawn)
        whole = {name: _or(placed[name], drawn[name]) for name in drawn}
        for one in self.intervals:
            whole[one.start] = _or(known[one.start], numbers[one.start].rounded(whole[one.start]))
            end = numbers[one.end].rounded(whole[one.start] + drawn[one.end])
            whole[one.end] = _or(placed[one.end], end)
        rows = {name: values.copy() for name, values in whole.items()}
        for column, _ in self._learned():
            if column.has_gaps:
                empty = own[column.name][:, -1] <= column.filled_above
                rows[column.name][empty] = known[column.name][empty]
        return rows, whole

    def matched(self, drawn: Coordinates, rows: Rows) -> Self:
        """So that coordinates like those `drawn` decode to each column's own distribution."""
        places = {one.name: own for one, own in self.split(drawn)}
        learned = rows | self.lengths(rows)
        codecs, thresholds = {}, {}
        for column, codec in self._learned():
            name, own = column.name, places[column.name]
            if column.has_gaps:
                thresholds[name] = float(np.quantile(own[:, -1], np.isnan(rows[name]).mean()))
                own = own[own[:, -1] >= thresholds[name], :-1]
            values = learned[name][~np.isnan(learned[name])]
            codecs[name] = codec.matched(own, values, name) if len(values) else codec
        intervals = [
            one.model_copy(update={"length": codecs.pop(one.end)}) for one in self.intervals
        ]
        schema = self.changed("codec", codecs).changed("filled_above", thresholds)
        return schema.model_copy(update={"intervals": tuple(intervals)})

    def lengths(self, rows: Rows) -> Rows:
        return {one.end: (rows[one.end] - rows[one.start]).round(8) for one in self.intervals}

    def split(self, coordinates: Coordinates) -> Iterator[tuple[Column, Coordinates]]:
        """Each column with a view of its own coordinates."""
        ends = np.cumsum([column.width for column in self.columns])
        return zip(self.columns, np.split(coordinates, ends[:-1], axis=1), strict=True)

    def _learned(self) -> list[tuple[Column, Codec]]:
        lengths = {one.end: one.length for one in self.intervals}
        return [(one, lengths.get(one.name, one.codec)) for one in self.columns if one.codec]

    def _with_starts(self, rows: Rows, lengths: Rows) -> Rows:
        """Counted back from the ends, where only those are known."""
        rows = dict(rows)
        for one in reversed(self.intervals):
            rows[one.start] = _or(rows[one.start], rows[one.end] - lengths[one.end])
        return rows


def _or(values: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(values), others, values)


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
