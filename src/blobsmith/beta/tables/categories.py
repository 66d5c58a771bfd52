"""Columns of labels."""

from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from pandas.api.types import pandas_dtype

from blobsmith.beta.tables.cells import Cell, Coordinates, Values, type_name, yes_or_no
from blobsmith.errors import BlobsmithError
from blobsmith.validation import Request, added

MAX_CATEGORIES = 200
_MATCHING_ROUNDS = 4


class Categories(Request):
    kind: Literal["categories"] = "categories"
    dtype: str
    values: tuple[Cell, ...]  # Those that occur.
    declared: tuple[Cell, ...] = ()  # Those of a pandas categorical, in its order.
    ordered: bool = False
    head_starts: tuple[float, ...] = added(())  # Added to the coordinates before the highest wins.

    @classmethod
    def of(cls, cells: pd.Series) -> Self:
        values = tuple(dict.fromkeys(map(_plain, cells)))
        if len(values) > MAX_CATEGORIES:
            raise BlobsmithError(
                f"it has {len(values):,} different values, such as {values[0]!r}, and the limit "
                f"for categories is {MAX_CATEGORIES}; name it with --drop or --identifier"
            )
        if not isinstance(cells.dtype, pd.CategoricalDtype):
            return cls(dtype=type_name(cells), values=values)
        declared, ordered = tuple(map(_plain, cells.dtype.categories)), bool(cells.dtype.ordered)
        return cls(dtype="category", values=values, declared=declared, ordered=ordered)

    @property
    def width(self) -> int:
        """The first of two needs no coordinate of its own, nor does a constant."""
        return len(self.values) - (len(self.values) <= 2)

    def to_values(self, cells: pd.Series) -> Values:
        known: dict[Cell, int] = {str(value): index for index, value in enumerate(self.values)}
        known |= {value: index for index, value in enumerate(self.values)}
        indices = np.array([known.get(_plain(cell), -1) for cell in cells], float)
        if (indices < 0).any():
            raise BlobsmithError(f"the model has never seen {cells.iloc[indices.argmin()]!r} in it")
        return indices

    def to_cells(self, values: Values) -> pd.Series:
        cells = pd.Series(np.array(self.values, object)[values.astype(int)], dtype=object)
        if self.dtype == "category":
            return cells.astype(pd.CategoricalDtype([*self.declared], self.ordered))
        return cells.astype(pandas_dtype(self.dtype))

    def encode(self, values: Values) -> Coordinates:
        return yes_or_no(
            values[:, None] == np.arange(len(self.values))[-self.width :][: self.width]
        )

    def decode(self, coordinates: Coordinates) -> Values:
        return (self._scores(coordinates) + (self.head_starts or 0)).argmax(axis=1).astype(float)

    def matched(self, drawn: Coordinates, values: Values, name: object) -> Self:
        """So that among coordinates like those `drawn`, each wins as often as it occurs."""
        if not self.width:
            return self
        scores, starts = self._scores(drawn), np.zeros(len(self.values))
        shares = np.bincount(values.astype(int), minlength=len(starts)) / len(values)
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
