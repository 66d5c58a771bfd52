"""Columns of numbers, dates and durations."""

from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from pandas.api.types import pandas_dtype

from blobsmith.beta.tables.cells import CODES, Coordinates, Values, is_called, type_name
from blobsmith.beta.tables.scale import Scale
from blobsmith.errors import BlobsmithError
from blobsmith.validation import Request, added

_MOST_DECIMALS = 8
_MANY, _LEARNED = 50, 8  # Different values, and the rows from which a model learns where one lies.
_DIGITS = {"D": "%Y%m%d", "M": "%Y%m"}


class Numbers(Request):
    """Its scales count a date or duration in the unit of its type, or else of its `calendar`."""

    kind: Literal["numbers"] = "numbers"
    dtype: str
    scale: Scale
    decimals: int | None  # None if the values were not rounded.
    tick: int = 1  # Of a date's units: a day, if no time of day was given.
    origin: int = added(0)  # Of the ticks, as for nine o'clock on each day.
    calendar: Literal["D", "M"] | None = added(None)  # For 20240331, 202403, and months' starts.
    bounds: tuple[float, float] | None = added(None)  # Otherwise the ends of the scale.
    continuous: bool = added(False)
    drawn: Scale | None = added(None)  # Otherwise the scale serves for sampling too.

    @classmethod
    def of(cls, cells: pd.Series, bounds: tuple[float, float] | None, continuous: bool) -> Self:
        calendar = None if bounds or continuous else calendar_of(cells)
        data = _counted(cells, calendar)
        if not np.isfinite(data).all():
            raise BlobsmithError("it holds an infinite value")
        if cells.dtype.kind in "iu" and np.abs(data).max() >= 2**53:
            raise BlobsmithError("its integers are too long to model; drop it if they are ids")
        if bounds and cells.dtype.kind in "mM":
            raise BlobsmithError("only numbers can have bounds")
        low, high = bounds or (data.min(), data.max())
        if outside := data[(data < low) | (data > high)].tolist():
            raise BlobsmithError(f"{outside[0]:g} is outside its bounds, {low:g} to {high:g}")
        is_timed = cells.dtype.kind in "mM" and not calendar
        tick = tick_of(cells - cells.iloc[0]) if is_timed else 1
        return cls(
            dtype=type_name(cells),
            scale=Scale.spacing(data, low, high),
            decimals=None if continuous and cells.dtype.kind == "f" else decimals_of(cells),
            tick=tick,
            origin=int(cells.astype("int64").iloc[0]) % tick if is_timed else 0,
            calendar=calendar,
            bounds=bounds,
            continuous=continuous,
        )

    @property
    def width(self) -> int:
        return 1

    @property
    def is_date(self) -> bool:
        return bool(self.calendar) or pandas_dtype(self.dtype).kind == "M"

    @property
    def unit(self) -> float:
        """The least step between two values."""
        return 0 if self.decimals is None else self.tick / 10**self.decimals / self._per_value

    @property
    def range(self) -> tuple[float, float]:
        low, high = self._range
        return low / self._per_value, high / self._per_value

    def to_values(self, cells: pd.Series) -> Values:
        is_timed = pandas_dtype(self.dtype).kind in "mM"
        if cells.dtype.kind not in ("mM" if is_timed else "iuf"):
            wanted = self.dtype if is_timed else "numbers"
            raise BlobsmithError(f"it should hold {wanted}, but has {cells.tolist()[0]!r}")
        try:
            cells = cells.astype(pandas_dtype(self.dtype)) if is_timed else cells
        except TypeError:
            raise BlobsmithError(f"it should hold {self.dtype}, but holds {cells.dtype}") from None
        return _counted(cells, self.calendar) / self._per_value

    def to_cells(self, values: Values) -> pd.Series:
        data, dtype = self._rounded(values * self._per_value), pandas_dtype(self.dtype)
        if self.calendar:
            dates = pd.Series(data.astype(np.int64).astype(f"datetime64[{self.calendar}]"))
            digits = dates.dt.year * 10_000 + dates.dt.month * 100 + dates.dt.day
            digits //= 100 if self.calendar == "M" else 1
            return (dates if dtype.kind == "M" else digits).astype(dtype)
        return pd.Series(data.astype(np.int64) if dtype.kind in "mM" else data).astype(dtype)

    def weekdays(self, values: Values) -> np.ndarray:
        """From 0 for Monday, in the column's own time zone."""
        if self.calendar:
            return (values.astype(int) + 3) % 7
        return self.to_cells(values).dt.day_of_week.to_numpy()

    def encode(self, values: Values) -> Coordinates:
        data = values if self._per_value == 1 else np.rint(values * self._per_value)
        return self.scale.place(data)[:, None]

    def decode(self, coordinates: Coordinates) -> Values:
        return self._rounded((self.drawn or self.scale).value(coordinates[:, 0])) / self._per_value

    def rounded(self, values: Values) -> Values:
        """To what the column can hold."""
        return self._rounded(values * self._per_value) / self._per_value

    def respaced(self, values: Values) -> Self:
        """With a scale that knows only these values."""
        data = self._rounded(values[~np.isnan(values)] * self._per_value)
        scale = Scale.spacing(data, *self.bounds or (data.min(), data.max()))
        return self.model_copy(update={"scale": scale})

    def spread_out(self, values: Values) -> Values:
        """Whole numbers, moved just enough to differ. The range must have room for them."""
        values, (low, high) = values.copy(), self.range
        order = np.argsort(values)[: np.isfinite(values).sum()]
        steps = np.arange(len(order))
        floors = values[order] - steps
        middle = np.maximum.accumulate(floors) + np.minimum.accumulate(floors[::-1])[::-1]
        values[order] = (middle // 2).clip(low, high - len(order) + 1) + steps
        return values

    def matched(self, drawn: Coordinates, values: Values, name: object) -> Self:
        """So that coordinates like those `drawn` decode to the distribution of `values`."""
        least_count = None if self.continuous else 1 if is_called(name, CODES) else 2
        data = values * self._per_value
        # A small error in a common value's share would shift many fine ones off their rows.
        is_fine = (np.unique(data, return_counts=True)[1] >= _LEARNED).sum() > _MANY
        places = self.scale.place(data) if is_fine else drawn[:, 0]
        scale = Scale.matching(places, data, *self._range, least_count)
        return self.model_copy(update={"drawn": scale})

    @property
    def _range(self) -> tuple[float, float]:
        return self.bounds or (self.scale.values[0], self.scale.values[-1])

    @property
    def _per_value(self) -> int:
        if self.calendar or pandas_dtype(self.dtype).kind not in "mM":
            return 1
        times: Any = pd.Series([], dtype=self.dtype)
        return pd.Timedelta(days=1) // pd.Timedelta(1, times.dt.unit)

    def _rounded(self, data: np.ndarray) -> np.ndarray:
        if self.decimals is None:
            return data.clip(*self._range)
        unit = self.tick / 10**self.decimals
        low, high = (np.array(self._range) - self.origin) / unit  # They may have more decimals.
        units = np.rint((data - self.origin) / unit).clip(
            np.ceil(low - 0.01), np.floor(high + 0.01)
        )
        return units * self.tick / 10**self.decimals + self.origin  # Adding zero also mends −0.


def as_floats(cells: pd.Series) -> np.ndarray:
    return (cells.astype("int64") if cells.dtype.kind in "mM" else cells).to_numpy(np.float64)


def decimals_of(cells: pd.Series) -> int | None:
    if cells.dtype.kind != "f":
        return 0
    data, stored = as_floats(cells), cells.to_numpy().dtype
    for decimals in range(_MOST_DECIMALS + 1):
        if (data.round(decimals).astype(stored) == data).all():
            return decimals
    return None


def tick_of(times: pd.Series) -> int:
    unit = pd.Timedelta(1, times.dt.unit)
    ticks = (pd.Timedelta(1, name) // unit for name in ("D", "h", "m", "s", "ms"))
    return next((tick for tick in ticks if tick and (times.astype("int64") % tick == 0).all()), 1)


def calendar_of(cells: pd.Series) -> Literal["D", "M"] | None:
    if cells.dtype.kind == "M" and cells.dt.tz is None:
        return "M" if (cells.dt.is_month_start & (cells == cells.dt.normalize())).all() else None
    if cells.dtype.kind not in "iuf" or cells.nunique() < 3:
        return None
    for calendar, per_year in (("D", 10_000), ("M", 100)):
        years = cells.astype(float) // per_year
        if (years.between(1800, 2200) | (years == 9999)).all() and (cells % 1 == 0).all():
            return calendar if _from_digits(cells, calendar).notna().all() else None  # type: ignore[return-value]
    return None


def _counted(cells: pd.Series, calendar: str | None) -> np.ndarray:
    if not calendar:
        return as_floats(cells)
    dates = cells if cells.dtype.kind == "M" else _from_digits(cells, calendar)
    if dates.isna().any():
        raise BlobsmithError(f"{cells[dates.isna()].iloc[0]} is not a date, as the others are")
    return dates.to_numpy().astype(f"datetime64[{calendar}]").astype(np.float64)


def _from_digits(cells: pd.Series, calendar: str) -> pd.Series:
    text = cells.astype("int64").astype(str)
    return pd.to_datetime(text, format=_DIGITS[calendar], errors="coerce")
