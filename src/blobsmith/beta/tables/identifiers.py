"""Keys, names, addresses and free text. A model keeps none of them, and makes up new ones."""

import re
from typing import Literal, Self

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, pandas_dtype

from blobsmith.beta.tables.cells import Coordinates, Values, is_called, type_name
from blobsmith.validation import Request

_KEYS = "id|key|uuid|guid|no|nr|number|^index|row index|ref|#"
_PERSONAL = (
    "(first|last|full|given|family|middle|user|customer|client|patient|employee|student) ?name"
    "|^name|surname|e ?mail|(tele)?phone( number| no)?|tel|mobile|address|street|ssn|iban"
)
_PERSONAL_IF_VARIED = "name|comments?|notes?|remarks?"
_EMAIL = r"[^@\s]+@[^@\s]+\.\w+"
_FEW_LABELS, _LONG_TEXT = 20, 40
_DIGIT = "\0"  # Stands for one in a pattern.


class Identifiers(Request):
    """They count up from `first`, whose digits take the places that the `pattern` leaves."""

    kind: Literal["identifiers"] = "identifiers"
    dtype: str
    pattern: str
    first: int

    @classmethod
    def of(cls, cells: pd.Series) -> Self:
        """Numbers and codes go on from the greatest one, so that none is a real one."""
        if cells.dtype.kind in "iuf":
            dtype = type_name(cells) if cells.dtype.itemsize == 8 else "Int64"  # type: ignore[union-attr]
            return cls(dtype=dtype, pattern=_DIGIT, first=int(cells.max()) + 1)
        text = cells.astype(str)
        patterns = text.str.replace("[0-9]", _DIGIT, regex=True)
        shapes = patterns.str.replace(f"{_DIGIT}+", _DIGIT, regex=True)
        if _holds_emails(text):
            pattern = f"person{_DIGIT}@example.org"
        elif (shapes == shapes.mode()[0]).mean() > 0.5 and _DIGIT in shapes.mode()[0]:
            pattern = patterns[shapes == shapes.mode()[0]].mode()[0]
        else:
            pattern = f"{cells.name} {_DIGIT}"
        alike = text[shapes == re.sub(f"{_DIGIT}+", _DIGIT, pattern)]
        last = max(map(int, alike.str.replace("[^0-9]", "", regex=True)), default=0)
        dtype = "object" if cells.dtype == object else "str"
        return cls(dtype=dtype, pattern=pattern, first=last + 1)

    @property
    def width(self) -> int:
        return 0

    def to_values(self, cells: pd.Series) -> Values:
        return np.zeros(len(cells))

    def to_cells(self, values: Values) -> pd.Series:
        numbers = range(self.first, self.first + len(values))
        if pandas_dtype(self.dtype).kind in "iuf":
            return pd.Series(numbers).astype(pandas_dtype(self.dtype))
        return pd.Series([*map(self._spelt, numbers)], dtype=self.dtype)

    def encode(self, values: Values) -> Coordinates:
        return np.empty((len(values), 0))

    def decode(self, coordinates: Coordinates) -> Values:
        return np.zeros(len(coordinates))

    def matched(self, drawn: Coordinates, values: Values, name: object) -> Self:
        return self

    def _spelt(self, number: int) -> str:
        """A number that outgrows its places takes more at the first."""
        start, *after = self.pattern.split(_DIGIT)
        digits = str(number).zfill(len(after))
        extra = len(digits) - len(after)
        return start + digits[:extra] + "".join(map(str.__add__, digits[extra:], after))


def identifies(cells: pd.Series, table: pd.DataFrame) -> bool:
    """Whether these filled cells of the table tell rows or people apart, and measure nothing."""
    if cells.dtype.kind in "iuf":
        if not (cells % 1 == 0).all():
            return False
        if is_called(cells.name, _PERSONAL):
            return bool(cells.min() >= 10**5)  # Smaller ones count something, such as phones.
        is_key = is_called(cells.name, _KEYS) or _numbers_the_rows(cells, table)
        return cells.is_unique and is_key
    if infer_dtype(cells.astype(object)) != "string":
        return False
    text, different = cells.astype(str), cells.nunique()
    if _holds_emails(text) or (is_called(cells.name, _PERSONAL) and different > 3):
        return True
    is_open = is_called(cells.name, _PERSONAL_IF_VARIED) or text.str.len().max() > _LONG_TEXT
    return different > max(len(cells) / 2, 3) or (is_open and different > _FEW_LABELS)


def _holds_emails(text: pd.Series) -> bool:
    return bool(text.str.fullmatch(_EMAIL).any())


def _numbers_the_rows(cells: pd.Series, table: pd.DataFrame) -> bool:
    """Unlike years or steps of time, on which other columns depend."""
    is_dense = len(cells) > _FEW_LABELS and cells.max() - cells.min() == len(cells) - 1
    if cells.name != table.columns[0] or not is_dense or cells.between(1800, 2200).all():
        return False
    others = table.iloc[:, 1:].select_dtypes("number", exclude="timedelta").astype(float)
    in_order = others.iloc[np.argsort(table.iloc[:, 0].astype(float).to_numpy())]
    jumps = in_order.diff().pow(2).mean() / (2 * in_order.var())  # 1 if the order means nothing.
    return len(table.columns) > 1 and not (jumps < 1 - 3 / np.sqrt(len(cells))).any()
