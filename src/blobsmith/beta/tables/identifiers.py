"""Keys, names, addresses and free text. A model keeps none of them, and makes up new ones."""

import re
from typing import Literal, Self

import numpy as np
import pandas as pd
from pandas.api.types import pandas_dtype

from blobsmith.beta.tables.appearance import DIGIT, are_codes, holds_emails, shapes_of
from blobsmith.beta.tables.cells import Coordinates, Values, type_name
from blobsmith.validation import Request, added


class Identifiers(Request):
    """They count up from `first`, whose digits take the places that the `pattern` leaves."""

    kind: Literal["identifiers"] = "identifiers"
    dtype: str
    pattern: str
    first: int
    width: int = added(0, ge=0)  # Of coordinates that an earlier format learned, and are ignored.

    @classmethod
    def after(cls, cells: pd.Series, least: int = 1) -> Self:
        """Going on from the greatest real one, which gives it away until they are `detached`.

        A pattern keeps the letters of real ones, so it needs at `least` so many of them.
        """
        if cells.dtype.kind in "iuf":
            dtype = type_name(cells) if cells.dtype.itemsize == 8 else "Int64"  # type: ignore[union-attr]
            return cls(dtype=dtype, pattern=DIGIT, first=int(cells.max()) + 1)
        text = cells.map(str).astype(str)
        patterns, shapes = text.str.replace("[0-9]", DIGIT, regex=True), shapes_of(text)
        if holds_emails(text):
            pattern = f"person{DIGIT}@example.org"
        elif are_codes(text) and text.nunique() >= least:
            pattern = patterns[shapes == shapes.mode()[0]].mode()[0]
        else:
            pattern = f"{cells.name} {DIGIT}"
        alike = text[shapes == re.sub(f"{DIGIT}+", DIGIT, pattern)]
        last = max(map(int, alike.str.replace("[^0-9]", "", regex=True)), default=0)
        dtype = "object" if cells.dtype == object else "str"
        return cls(dtype=dtype, pattern=pattern, first=last + 1)

    def detached(self) -> Self:
        """From 900…0, or else one digit longer. None is real, and only a length can be inferred."""
        if self.first <= 1 and self.pattern.count(DIGIT) == 1:
            return self
        top = 10 ** max(len(str(self.first - 1)), self.pattern.count(DIGIT))
        first = top // 10 * 9 if self.first <= top // 10 * 9 else top
        is_long = first > 2**53 and pandas_dtype(self.dtype).kind in "iuf"
        dtype = ("Int64" if first < 2**63 else "str") if is_long else self.dtype
        return self.model_copy(update={"first": first, "dtype": dtype})

    def to_values(self, cells: pd.Series) -> Values:
        return pd.factorize(cells.map(str) if cells.dtype == object else cells)[0].astype(float)

    def to_cells(self, values: Values) -> pd.Series:
        numbers = [self.first + int(value) for value in values]
        is_number = pandas_dtype(self.dtype).kind in "iuf"
        return pd.Series(numbers if is_number else [*map(self._spelt, numbers)], dtype=self.dtype)

    def encode(self, values: Values) -> Coordinates:
        return np.full((len(values), self.width), np.nan)

    def decode(self, coordinates: Coordinates) -> Values:
        return np.zeros(len(coordinates))

    def matched(self, drawn: Coordinates, values: Values, name: object) -> Self:
        return self

    def _spelt(self, number: int) -> str:
        """A number that outgrows its places takes more at the first."""
        start, *after = self.pattern.split(DIGIT)
        digits = str(number).zfill(len(after))
        extra = len(digits) - len(after)
        return start + digits[:extra] + "".join(map(str.__add__, digits[extra:], after))
