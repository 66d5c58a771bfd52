"""From the text of cells to numbers and dates. What could be read in two ways is refused."""

import re
from collections.abc import Callable
from typing import get_args

import pandas as pd

from blobsmith.beta.tables.notation import FORMULA_START, SYMBOL, DecimalMark, Symbols
from blobsmith.errors import BlobsmithError, first_line
from blobsmith.notes import note

_MISSING = r"(?i)n/?a|nan|null|none|[-–—?.]|#n/a|#[a-z/0]+[!?]"  # Outside columns of text.
_DATE = r"\d{4}[-/]\d\d[-/]\d\d([ T].+)?"
_DRESSED = (
    rf"^(?P<sign>[-+]?)(?P<before>{SYMBOL} ?)?(?P<number>[-+]?[\d.,' ]*\d\.?(?:[eE][-+]?\d+)?)"
    rf"(?P<after> ?{SYMBOL})?$"
)
_FEW_LABELS = 20  # Such as the ages 18-24 and 25-34.


def parse_cells(
    cells: pd.DataFrame,
    decimal: DecimalMark | None,
    is_text: Callable[[str], bool],
    *,
    by_commas: bool,
) -> tuple[pd.DataFrame, DecimalMark | None, dict[str, Symbols]]:
    """`cells` is indexed by line. `by_commas` tells that commas separated them."""
    filled = {name: _filled(cells[name]) for name in cells.columns if not is_text(unguarded(name))}
    parts = {name: _taken_apart(column) for name, column in filled.items()}
    parts = {name: one for name, one in parts.items() if one["number"].notna().mean() > 0.5}
    decimal = decimal or _decimal_mark(
        [one["number"].dropna() for one in parts.values()], by_commas
    )

    table, symbols = {}, {}
    for name in cells.columns:
        if name in parts and not parts[name]["number"].str.match(r"0\d+$").any():  # Not a code.
            column, symbols[name] = _numbers(filled[name], parts[name], decimal or ".")
        elif name in filled and filled[name].empty:
            column = filled[name]
        elif name in filled and filled[name].str.fullmatch(_DATE).mean() > 0.5:
            column = _dates(filled[name])
        else:
            column = cells[name][cells[name] != ""].map(unguarded).astype("str")
            if name in filled:
                _check_is_text(filled[name])
        has_gaps = len(column) < len(cells) and column.dtype.kind == "i"
        table[unguarded(name)] = (column.astype("Int64") if has_gaps else column).reindex(
            cells.index
        )
    used = {unguarded(name): one for name, one in symbols.items() if one != Symbols()}
    return pd.DataFrame(table), decimal, used


def unguarded(text: str) -> str:
    """Without the apostrophe that stops a spreadsheet from taking it for a formula."""
    return text[1:] if re.match(f"'+{FORMULA_START}", text) else text


def _filled(cells: pd.Series) -> pd.Series:
    return cells[(cells != "") & ~cells.str.fullmatch(_MISSING)]


def _taken_apart(cells: pd.Series) -> pd.DataFrame:
    plain = cells.str.normalize("NFKC").str.replace("−", "-").str.replace("’", "'")
    parts = plain.str.replace(r"^\((.*)\)$", r"-\1", regex=True).str.extract(_DRESSED)
    number = parts["sign"] + parts["number"]
    is_number = _fits(number, ".") | _fits(number, ",")
    return parts[["before", "after"]].fillna("").assign(number=number.where(is_number))


def _fits(numbers: pd.Series, decimal: DecimalMark) -> pd.Series:
    grouped = rf"[1-9]\d?\d?([{',' if decimal == '.' else '.'}' ]\d\d\d)+"
    return numbers.str.fullmatch(rf"[-+]?({grouped}|\d*)([{decimal}]\d*)?([eE].+)?", na=False)


def _decimal_mark(columns: list[pd.Series], by_commas: bool) -> DecimalMark | None:
    """The one that more cells fit. If all fit both, none may depend on it."""
    points, commas = (
        sum(_fits(column, mark).sum() for column in columns) for mark in get_args(DecimalMark)
    )
    if points != commas:
        return "." if points > commas else ","
    for column in columns:
        if len(unclear := column[column.str.contains("," if by_commas else "[.,]")]):
            raise BlobsmithError(
                f"line {unclear.index[0]}: {unclear.iloc[0]} could have decimals or thousands; "
                "name the decimal mark with --decimal"
            )
    return "." if any(column.str.contains(".", regex=False).any() for column in columns) else None


def _numbers(
    cells: pd.Series, parts: pd.DataFrame, decimal: DecimalMark
) -> tuple[pd.Series, Symbols]:
    _refuse(cells[parts["number"].isna()], "is not a number, as the others are")
    _refuse(cells[~_fits(parts["number"], decimal)], f"does not have the decimal mark {decimal!r}")
    usual = {side: parts[side].mode()[0] for side in ("before", "after")}
    for side, symbol in usual.items():
        odd = cells[parts[side].str.strip() != symbol.strip()]
        _refuse(odd, f"lacks the others' {symbol.strip()}" if symbol else "alone has a symbol")
    digits = parts["number"].str.replace(rf"[^-\deE{decimal}]", "", regex=True)
    are_whole = digits.str.fullmatch(r"-?\d{1,18}").all()
    numbers = digits.str.replace(",", ".").astype("int64" if are_whole else "float64")
    return numbers, Symbols(**usual)


def _dates(cells: pd.Series) -> pd.Series:
    has_zones = cells.str.contains(r":\d\d.*(?:Z|[-+]\d\d:?\d*)$").any()
    try:
        dates = pd.to_datetime(cells, format="ISO8601", utc=bool(has_zones), errors="coerce")
    except ValueError as error:
        raise BlobsmithError(f"column {cells.name!r}: {first_line(error)}") from error
    _refuse(cells[dates.isna()], "is not a date, as the others are")
    return dates


def _check_is_text(cells: pd.Series) -> None:
    """As categories, measurements with units or dates in a local order would only be repeated."""
    if cells.nunique() <= min(_FEW_LABELS, len(cells) / 2):
        return
    if cells.str.match(r"[-+]?\d").all():
        _refuse(cells, "is neither a plain number nor a date such as 2024-03-31")
    elif cells.nunique() > _FEW_LABELS and cells.str.contains(r"\d").all():
        note(f"took column {cells.name!r} for categories, such as {cells.iloc[0]!r}")


def _refuse(cells: pd.Series, fault: str) -> None:
    if len(cells):
        raise BlobsmithError(
            f"line {cells.index[0]}: {cells.iloc[0]!r} in column {cells.name!r} {fault}; "
            "mend it, or name the column with --categorical or --drop"
        )
