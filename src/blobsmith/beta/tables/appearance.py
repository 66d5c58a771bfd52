"""Whether a column identifies someone, to judge by its heading and its own cells."""

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype
from scipy import stats

from blobsmith.beta.tables.cells import CODES, FEW, is_called, surprise
from blobsmith.beta.tables.numbers import calendar_of

KEYS = "id|key|uuid|guid|no|nr|number|^index|row index|ref|#"
_PERSONAL = (
    "(first|last|full|given|family|middle|user|customer|client|patient|employee|student) ?name"
    "|^name|surname|e ?mail|(tele)?phone( number| no)?|tel|mobile|address|street|ssn|iban"
)
_PERSONAL_IF_VARIED = "name|comments?|notes?|remarks?"
_IMPERSONAL = (
    "country|nationality|state|province|region|county|district|city|town|language|category|type"
    "|kind|class|group|brand|make|model|product|colou?r|species|breed|genre|department|occupation"
)
_LONG_NUMBER = r"[0-9]{7}|(?:[0-9][ ()./-]{0,2}){9}"
_EMAIL = r"[^@\s]+@[^@\s]+\.\w+"
_LONG_TEXT = 40
DIGIT = "\0"  # Stands for one in a pattern.
ALL_BUT_UNIQUE, _MOST = 0.9, 0.8  # Shares of a column's cells, and of its labels.
_MANY, _HEAD = 60, 10  # Among many labels, as among towns, the first has ten times the mean share.
_PLACEHOLDER = 4  # Times as common as the next label.


def is_text(cells: pd.Series) -> bool:
    return infer_dtype(cells.astype(object)) == "string"


def is_whole(cells: pd.Series) -> bool:
    return cells.dtype.kind in "iuf" and bool((cells % 1 == 0).all())


def are_common_words(cells: pd.Series) -> bool:
    return cells.nunique() <= _MANY and bool(cells.astype(str).str.isalpha().all())


def are_days(cells: pd.Series) -> bool:
    return calendar_of(cells) is not None


def are_years(cells: pd.Series) -> bool:
    return bool(cells.between(1800, 2200).all())


def is_unique_by_design(cells: pd.Series) -> bool:
    return is_whole(cells) and cells.is_unique and are_crowded(cells)


def identifies(cells: pd.Series, table: pd.DataFrame) -> bool:
    different = cells.drop_duplicates()
    if plainly_identifies(cells, table):
        return True
    if is_text(cells):
        return _are_many_names(cells) or _are_spelt_as_identifiers(different.astype(str))
    if not is_whole(cells):
        return False
    if len(different) <= FEW:
        return 3 < len(different) < len(cells) / 2 and are_serial_numbers(different, 9)
    if is_called(cells.name, "id|key" if cells.min() < 100 else KEYS):
        return True
    if are_days(cells):
        return False
    if len(different) >= ALL_BUT_UNIQUE * len(cells):
        is_key = is_unique_by_design(cells) or are_serial_numbers(different, 6)
        return is_key and (cells.min() >= 10**7 or not is_axis(cells, table))
    is_sparse = cells.max() - cells.min() > 100 * len(different)
    return is_sparse and not is_called(cells.name, CODES) and are_serial_numbers(different, 5)


def _are_many_names(cells: pd.Series) -> bool:
    """In any script. Unlike towns, none stands out, except perhaps a placeholder like "guest"."""
    counts = cells.astype(str).value_counts()
    if len(counts) <= FEW:
        return False
    counts = counts[1:] if counts.iloc[0] > _PLACEHOLDER * counts.iloc[1] else counts
    labels = counts.index.str
    is_proper = ~labels.islower() & ~labels.fullmatch("[A-Z]{1,3}")
    may_be_names = is_proper.mean() > _MOST and not is_called(cells.name, _IMPERSONAL)
    are_open = may_be_names or labels.contains(" ").mean() > _MOST or len(counts) > _MANY
    return bool(are_open and counts.iloc[0] < _HEAD * counts.mean())


def _are_spelt_as_identifiers(different: pd.Series) -> bool:
    """Codes, hashes, phone and account numbers, street addresses, and full names."""
    text, count = different.str, len(different)
    is_token = text.fullmatch(r"\S{8,}") & text.contains(r"\d")
    is_long_number = text.contains(_LONG_NUMBER) & ~text.contains("000")  # Unlike a bracket.
    numbers = text.extract(r"([0-9]+)", expand=False).astype(float)
    is_address = text.contains(" ") & numbers.notna() & ~shapes_of(different).duplicated()
    return bool(
        (count > FEW and (are_codes(different) or is_token.mean() > _MOST))
        or is_long_number.mean() > _MOST
        or (count >= FEW / 2 and is_address.mean() > _MOST and numbers.max() > 2 * count)
        or (is_called(different.name, _PERSONAL) and text.contains(" ").all())
        or _are_full_names(different)
    )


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
    if holds_emails(text) or (is_called(cells.name, _PERSONAL) and different > 3):
        return True
    is_open = is_called(cells.name, _PERSONAL_IF_VARIED) or text.str.len().max() > _LONG_TEXT
    return different > max(len(cells) / 2, 3) or (is_open and different > FEW)


def is_axis(cells: pd.Series, table: pd.DataFrame) -> bool:
    """Such as years, or steps on which other numbers depend."""
    others = table.drop(columns=cells.name).select_dtypes("number", exclude="timedelta")
    in_order = others.astype(float).iloc[np.argsort(table[cells.name].astype(float).to_numpy())]
    is_smooth = roughness(in_order) < 1 - 3 / np.sqrt(len(cells))
    return are_years(cells) or bool(is_smooth.any())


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
    shapes = shapes_of(text)
    return bool((shapes == shapes.mode()[0]).mean() > 0.5 and DIGIT in shapes.mode()[0])


def _are_full_names(different: pd.Series) -> bool:
    """Nearly all have two capitalised words that vary, whatever titles and particles they have."""
    words = [
        [one for one in str(cell).split() if one[0].isupper() and one[1:]] for cell in different
    ]
    names = [one for one in words if len(one) > 1]
    firsts, lasts = ({one[place] for one in names} for place in (-2, -1))
    are_varied = len(firsts) > 2 and len(lasts) > min(len(words) / 2, 5)
    return len(words) > 3 and len(names) > _MOST * len(words) and are_varied


def shapes_of(text: pd.Series) -> pd.Series:
    return text.str.replace("[0-9]+", DIGIT, regex=True)


def holds_emails(text: pd.Series) -> bool:
    return bool(text.str.fullmatch(_EMAIL).any())
