"""How each kind of column becomes coordinates in [0, 1], and comes back as it went in."""

from typing import Annotated, Any, Literal, Self, TypeAlias

import numpy as np
import pandas as pd
from jaxtyping import Float
from pandas.api.types import pandas_dtype
from pydantic import Field

from blobsmith.beta.tables.scale import Scale, find_atoms
from blobsmith.errors import BlobsmithError
from blobsmith.validation import Request

MAX_CATEGORIES = 200
_MOST_DECIMALS = 8
_NO, _YES = 0.1, 0.9  # Off the bounds, which a beta model only approaches.

Cell: TypeAlias = bool | int | float | str
Coordinates: TypeAlias = Float[np.ndarray, "rows width"]


def yes_or_no(truths: np.ndarray) -> np.ndarray:
    return np.where(truths, _YES, _NO)


class Numbers(Request):
    """Also dates and durations, as counts of their unit."""

    kind: Literal["numbers"] = "numbers"
    dtype: str
    scale: Scale
    decimals: int | None  # None if the values were not rounded.
    tick: int = 1  # Of a date's units: a day, if no time of day was given.

    @classmethod
    def of(cls, cells: pd.Series, bounds: tuple[float, float] | None, continuous: bool) -> Self:
        data = as_floats(cells)
        if not np.isfinite(data).all():
            raise BlobsmithError("it holds an infinite value")
        if cells.dtype.kind in "iu" and np.abs(data).max() >= 2**53:
            raise BlobsmithError("its integers are too long to model; drop it if they are ids")
        if bounds and cells.dtype.kind in "mM":
            raise BlobsmithError("only numbers can have bounds")
        low, high = bounds or (data.min(), data.max())
        if outside := data[(data < low) | (data > high)].tolist():
            raise BlobsmithError(f"{outside[0]:g} is outside its bounds, {low:g} to {high:g}")
        atoms = find_atoms(data, (0, low, high)) if not continuous or low == high else data[:0]
        return cls(
            dtype=_type_name(cells),
            scale=Scale.of(data, low, high, atoms),
            decimals=None if continuous and cells.dtype.kind == "f" else _decimals(cells, data),
            tick=_tick(cells, data),
        )

    @property
    def width(self) -> int:
        return 1

    def encode(self, cells: pd.Series) -> Coordinates:
        if cells.dtype.kind not in "iufmM":
            raise BlobsmithError(f"it should hold numbers, but has {cells.iloc[0]!r}")
        return self.scale.place(as_floats(_in_unit(cells, self.dtype)))[:, None]

    def decode(self, coordinates: Coordinates) -> pd.Series:
        data = self.scale.value(coordinates[:, 0])
        if self.decimals is not None:
            # The user's bounds may have more decimals than the data.
            unit = self.tick / 10**self.decimals
            low, high = self.scale.values[0] / unit, self.scale.values[-1] / unit
            units = np.rint(data / unit).clip(np.ceil(low - 0.01), np.floor(high + 0.01))
            data = units * self.tick / 10**self.decimals + 0.0  # Adding zero mends −0.
        dtype = pandas_dtype(self.dtype)
        return pd.Series(data.astype(np.int64) if dtype.kind in "mM" else data).astype(dtype)


class Categories(Request):
    kind: Literal["categories"] = "categories"
    dtype: str
    values: tuple[Cell, ...]  # Those that occur.
    declared: tuple[Cell, ...] = ()  # Those of a pandas categorical, in its order.
    ordered: bool = False

    @classmethod
    def of(cls, cells: pd.Series) -> Self:
        values = tuple(dict.fromkeys(map(_plain, cells)))
        if len(values) > MAX_CATEGORIES:
            raise BlobsmithError(
                f"it has {len(values):,} different values, such as {values[0]!r}, and the limit "
                f"for categories is {MAX_CATEGORIES}; drop it"
            )
        if not isinstance(cells.dtype, pd.CategoricalDtype):
            return cls(dtype=_type_name(cells), values=values)
        declared, ordered = tuple(map(_plain, cells.dtype.categories)), bool(cells.dtype.ordered)
        return cls(dtype="category", values=values, declared=declared, ordered=ordered)

    @property
    def width(self) -> int:
        """The first of two needs no coordinate of its own, nor does a constant."""
        return len(self.values) - (len(self.values) <= 2)

    def encode(self, cells: pd.Series) -> Coordinates:
        known: dict[Cell, int] = {str(value): index for index, value in enumerate(self.values)}
        known |= {value: index for index, value in enumerate(self.values)}
        indices = np.array([known.get(_plain(cell), -1) for cell in cells])
        if (indices < 0).any():
            raise BlobsmithError(f"the model has never seen {cells.iloc[indices.argmin()]!r} in it")
        return yes_or_no(
            indices[:, None] == np.arange(len(self.values))[-self.width :][: self.width]
        )

    def decode(self, coordinates: Coordinates) -> pd.Series:
        if self.width < len(self.values):
            coordinates = np.insert(coordinates, 0, 0.5, axis=1)
        cells = pd.Series(np.array(self.values, object)[coordinates.argmax(axis=1)], dtype=object)
        if self.dtype == "category":
            return cells.astype(pd.CategoricalDtype([*self.declared], self.ordered))
        return cells.astype(pandas_dtype(self.dtype))


Codec: TypeAlias = Annotated[Numbers | Categories, Field(discriminator="kind")]


def as_floats(cells: pd.Series) -> np.ndarray:
    return (cells.astype("int64") if cells.dtype.kind in "mM" else cells).to_numpy(np.float64)


def _in_unit(cells: pd.Series, dtype: str) -> pd.Series:
    try:
        return cells.astype(pandas_dtype(dtype)) if cells.dtype.kind in "mM" else cells
    except TypeError:
        raise BlobsmithError(f"it should hold {dtype}, but holds {cells.dtype}") from None


def _type_name(cells: pd.Series) -> str:
    try:
        pandas_dtype(name := str(cells.dtype))
    except (TypeError, NotImplementedError):
        raise BlobsmithError(f"a model cannot store its type, {name}; convert it") from None
    return name


def _plain(cell: Any) -> Cell:
    """As JSON can hold it. Anything else, such as an interval, is known by its text."""
    cell = cell.item() if isinstance(cell, np.generic) else cell
    return cell if isinstance(cell, Cell) else str(cell)


def _decimals(cells: pd.Series, data: np.ndarray) -> int | None:
    if cells.dtype.kind != "f":
        return 0
    stored = cells.to_numpy().dtype
    for decimals in range(_MOST_DECIMALS + 1):
        if (data.round(decimals).astype(stored) == data).all():
            return decimals
    return None


def _tick(cells: pd.Series, data: np.ndarray) -> int:
    if cells.dtype.kind not in "mM":
        return 1
    unit = pd.Timedelta(1, cells.dt.unit)
    ticks = (pd.Timedelta(1, name) // unit for name in ("D", "h", "m", "s"))
    return next((tick for tick in ticks if (cells.astype("int64") % tick == 0).all()), 1)
