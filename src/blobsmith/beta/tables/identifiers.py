"""Keys, names, addresses and free text. A model keeps none of them, and makes up new ones."""

import re
from typing import Literal, Self

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, pandas_dtype
from scipy import stats

from blobsmith.beta.tables.cells import FEW, Coordinates, Values, is_called, surprise, type_name
from blobsmith.validation import Request, added

KEYS = "id|key|uuid|guid|no|nr|number|^index|row index|ref|#"
_PERSONAL = (
    "(first|last|full|given|family|middle|user|customer|client|patient|employee|student) ?name"
    "|^name|surname|e ?mail|(tele)?phone( number| no)?|tel|mobile|address|street|ssn|iban"
)
_PERSONAL_IF_VARIED = "name|comments?|notes?|remarks?"
_EMAIL = r"[^@\s]+@[^@\s]+\.\w+"
_LONG_TEXT = 40
_DIGIT = "\0"  # Stands for one in a pattern.


class Identifiers(Request):
    """They count up from `first`, whose digits take the places that the `pattern` leaves."""

    kind: Literal["identifiers"] = "identifiers"
    dtype: str
    pattern: str
    first: int
    width: int = added(0, ge=0)  # Of coordinates that an earlier format learned, and are ignored.

    @classmethod
    def after(cls, cells: pd.Series) -> Self:
        """Going on from the greatest real one, which gives it away until they are `detached`."""
        if cells.dtype.kind in "iuf":
            dtype = type_name(cells) if cells.dtype.itemsize == 8 else "Int64"  # type: ignore[union-attr]
            return cls(dtype=dtype, pattern=_DIGIT, first=int(cells.max()) + 1)
        text = cells.astype(str)
        patterns, shapes = text.str.replace("[0-9]", _DIGIT, regex=True), _shapes(text)
        if _holds_emails(text):
            pattern = f"person{_DIGIT}@example.org"
        elif are_codes(text):
            pattern = patterns[shapes == shapes.mode()[0]].mode()[0]
        else:
            pattern = f"{cells.name} {_DIGIT}"
        alike = text[shapes == re.sub(f"{_DIGIT}+", _DIGIT, pattern)]
        last = max(map(int, alike.str.replace("[^0-9]", "", regex=True)), default=0)
        dtype = "object" if cells.dtype == object else "str"
        return cls(dtype=dtype, pattern=pattern, first=last + 1)

    def detached(self) -> Self:
        """From 900…0, or else one digit longer. None is real, and only a length can be inferred."""
        if self.first <= 1 and self.pattern.count(_DIGIT) == 1:
            return self
        top = 10 ** max(len(str(self.first - 1)), self.pattern.count(_DIGIT))
        first = top // 10 * 9 if self.first <= top // 10 * 9 else top
        is_long = first > 2**53 and pandas_dtype(self.dtype).kind in "iuf"
        dtype = ("Int64" if first < 2**63 else "str") if is_long else self.dtype
        return self.model_copy(update={"first": first, "dtype": dtype})

    def to_values(self, cells: pd.Series) -> Values:
        return pd.factorize(cells)[0].astype(float)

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
        start, *after = self.pattern.split(_DIGIT)
        digits = str(number).zfill(len(after))
        extra = len(digits) - len(after)
        return start + digits[:extra] + "".join(map(str.__add__, digits[extra:], after))


def is_text(cells: pd.Series) -> bool:
    return infer_dtype(cells.astype(object)) == "string"


def is_whole(cells: pd.Series) -> bool:
    return cells.dtype.kind in "iuf" and bool((cells % 1 == 0).all())


def plainly_identifies(cells: pd.Series, table: pd.DataFrame) -> bool:
    """By an English heading, or by all but never repeating. Format 2 knew no other identifiers."""
    if is_whole(cells):
        if is_called(cells.name, _PERSONAL):
            return bool(cells.min() >= 10**5)  # Smaller ones count something, such as phones.
        is_dense = len(cells) > FEW and cells.max() - cells.min() == len(cells) - 1
        is_first = cells.name == table.columns[0] and table.shape[1] > 1
        numbers_rows = is_dense and is_first and not is_axis(cells, table)
        return cells.is_unique and (is_called(cells.name, KEYS) or bool(numbers_rows))
    if not is_text(cells):
        return False
    text, different = cells.astype(str), cells.nunique()
    if _holds_emails(text) or (is_called(cells.name, _PERSONAL) and different > 3):
        return True
    is_open = is_called(cells.name, _PERSONAL_IF_VARIED) or text.str.len().max() > _LONG_TEXT
    return different > max(len(cells) / 2, 3) or (is_open and different > FEW)


def is_axis(cells: pd.Series, table: pd.DataFrame) -> bool:
    """Such as years, or steps on which other numbers depend."""
    others = table.drop(columns=cells.name).select_dtypes("number", exclude="timedelta")
    in_order = others.astype(float).iloc[np.argsort(table[cells.name].astype(float).to_numpy())]
    is_smooth = roughness(in_order) < 1 - 3 / np.sqrt(len(cells))
    return bool(cells.between(1800, 2200).all() or is_smooth.any())


def roughness(table: pd.DataFrame) -> pd.Series:
    """Von Neumann's ratio for each column: 1 if the order of the rows means nothing."""
    return table.diff().pow(2).mean() / (2 * table.var())


def are_crowded(numbers: pd.Series) -> bool:
    """Whether different whole numbers lie so close that chance would have repeated some."""
    span = 2 * stats.iqr(numbers.astype(float)) + 1
    return bool(len(numbers) ** 2 / (2 * span) > surprise(1) or span == len(numbers))


def are_serial_numbers(numbers: pd.Series, digits: int) -> bool:
    """Long, not round, and without the skew of a measure."""
    data = numbers.to_numpy(float)
    if data.min() < 10 ** (digits - 1) or (data % 10 == 0).mean() > 0.5 or not np.ptp(data):
        return False
    is_even = stats.kstest(data, "uniform", (data.min(), np.ptp(data))).pvalue > 1e-3
    extra_digits = np.ptp(np.log10(data) // 1)
    return bool(extra_digits <= 1 if data.min() >= 10**7 else is_even and not extra_digits)


def are_codes(text: pd.Series) -> bool:
    """Whether most differ only in their digits."""
    shapes = _shapes(text)
    return bool((shapes == shapes.mode()[0]).mean() > 0.5 and _DIGIT in shapes.mode()[0])


def are_full_names(different: pd.Series) -> bool:
    """Nearly all have two capitalised words that vary, whatever titles and particles they have."""
    words = [
        [one for one in str(cell).split() if one[0].isupper() and one[1:]] for cell in different
    ]
    names = [one for one in words if len(one) > 1]
    firsts, lasts = ({one[place] for one in names} for place in (-2, -1))
    are_varied = len(firsts) > 2 and len(lasts) > min(len(words) / 2, 5)
    return len(words) > 3 and len(names) > 0.8 * len(words) and are_varied


def _shapes(text: pd.Series) -> pd.Series:
    return text.str.replace("[0-9]+", _DIGIT, regex=True)


def _holds_emails(text: pd.Series) -> bool:
    return bool(text.str.fullmatch(_EMAIL).any())
