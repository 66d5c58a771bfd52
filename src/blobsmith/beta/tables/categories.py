"""Columns of labels."""

from collections.abc import Callable
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from pandas.api.types import pandas_dtype

from blobsmith.beta.tables.cells import Cell, Coordinates, Values, type_name, yes_or_no
from blobsmith.errors import BlobsmithError
from blobsmith.validation import Request, added

MAX_CATEGORIES = 200
_POOL, _UNLISTED = "other", -1
_MATCHING_ROUNDS = 4


class Categories(Request):
    kind: Literal["categories"] = "categories"
    dtype: str
    values: tuple[Cell, ...]  # Those that occur.
    declared: tuple[Cell, ...] = ()  # Those of a pandas categorical, in its order.
    ordered: bool = False
    head_starts: tuple[float, ...] = added(())  # Added to the coordinates before the highest wins.
    rest: int | None = added(None)  # The value of any other cell. If it is −1, none is ever drawn.

    @classmethod
    def of(cls, cells: pd.Series) -> Self:
        values = tuple(dict.fromkeys(map(_plain, cells)))
        if not isinstance(cells.dtype, pd.CategoricalDtype):
            return cls(dtype=type_name(cells), values=values)
        declared, ordered = tuple(map(_plain, cells.dtype.categories)), bool(cells.dtype.ordered)
        return cls(dtype="category", values=values, declared=declared, ordered=ordered)

    def pooled(self, values: Values, rare: Callable[[Values], np.ndarray]) -> Self:
        """Without those that are `rare` among these values. Their pool must not be rare either."""
        common = pd.Series(values[~rare(values)]).value_counts().index[:MAX_CATEGORIES]
        kept = [value for index, value in enumerate(self.values) if index in common]
        if len(kept) == len(self.values) or all(type(value) is bool for value in self.values):
            return self
        dtype, rest = self.dtype, _UNLISTED
        pool = np.where(np.isin(values, common), np.nan, 0 * values)
        if not kept or not rare(pool).any():
            dtype = dtype if all(type(value) is str for value in self.values) else "str"
            kept = [*dict.fromkeys([*map(str, kept), _POOL])]
            rest = kept.index(_POOL)
        declared = dict.fromkeys(one for one in (*self.declared, *kept) if one in kept)
        declared = declared if dtype == "category" else {}
        return type(self)(
            dtype=dtype, values=(*kept,), declared=(*declared,), ordered=self.ordered, rest=rest
        )

    @property
    def width(self) -> int:
        """The first of two needs no coordinate of its own, nor does a constant."""
        return len(self.values) - (len(self.values) <= 2)

    def to_values(self, cells: pd.Series) -> Values:
        known: dict[Cell, int] = {str(value): index for index, value in enumerate(self.values)}
        known |= {value: index for index, value in enumerate(self.values)}
        indices = [known.get(cell, known.get(str(cell), self.rest)) for cell in map(_plain, cells)]
        if None in indices:
            raise BlobsmithError(
                f"the model has never seen {cells.iloc[indices.index(None)]!r} in it"
            )
        return np.array(indices, float)

    def to_cells(self, values: Values) -> pd.Series:
        cells = pd.Series(np.array(self.values, object)[values.astype(int)], dtype=object)
        if self.dtype == "category":
            return cells.astype(pd.CategoricalDtype([*self.declared], self.ordered))
        return cells.astype(pandas_dtype(self.dtype))

    def encode(self, values: Values) -> Coordinates:
        count = len(self.values)
        return yes_or_no(values[:, None] == np.arange(count - self.width, count))

    def decode(self, coordinates: Coordinates) -> Values:
        return (self._scores(coordinates) + (self.head_starts or 0)).argmax(axis=1).astype(float)

    def matched(self, drawn: Coordinates, values: Values, name: object) -> Self:
        """So that among coordinates like those `drawn`, each wins as often as it occurs."""
        if not self.width:
            return self
        scores, starts = self._scores(drawn), np.zeros(len(self.values))
        counts = np.bincount(values[values != _UNLISTED].astype(int), minlength=len(starts))
        shares = counts / max(counts.sum(), 1)
        for index in np.tile(np.arange(len(starts)), _MATCHING_ROUNDS):
            starts[index] = -np.inf
            starts[index] = np.quantile((scores + starts).max(1) - scores[:, index], shares[index])
        return self.model_copy(update={"head_starts": tuple(starts.tolist())})

    def _scores(self, coordinates: Coordinates) -> Coordinates:
        lacks_first = self.width < len(self.values)
        return np.insert(coordinates, 0, 0.5, axis=1) if lacks_first else coordinates


def _plain(cell: Any) -> Cell:
    """As JSON can hold it. Anything else, such as an interval, is known by its text."""
    cell = cell.item() if isinstance(cell, np.generic) else cell
    return cell if isinstance(cell, Cell) else str(cell)
