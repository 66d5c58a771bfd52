"""From the text of cells to numbers and dates. What could be read in two ways is refused."""

import re
from collections.abc import Callable
from typing import Any, get_args

import pandas as pd

from blobsmith.beta.tables import dates
from blobsmith.beta.tables.cells import FEW
from blobsmith.beta.tables.notation import (
    CLOCK,
    FORMULA_START,
    SERIAL,
    SYMBOL,
    DateOrder,
    DecimalMark,
    Kind,
    Notation,
    Spelling,
    Symbols,
    refuse,
)
from blobsmith.errors import BlobsmithError
from blobsmith.notes import note
from blobsmith.validation import Request

_MISSING = r"(?i)n/?a|nan|null|none|[-–—?.]|#n/a|#[a-z/0]+[!?]"  # Outside columns of text.
_DRESSED = (
    rf"^(?P<sign>[-+]?)(?P<before>{SYMBOL} ?)?(?P<number>[-+]?[\d.,' ]*\d\.?(?:[eE][-+]?\d+)?)"
    rf"(?P<after> ?{SYMBOL})?$"
)
_UNIT = r"[^\d\s⁰¹²³⁴-⁹][^\d\s]{0,7}"
_MEASURE = rf"[-+]?[\d.,' ]*\d ?{_UNIT}|\D{{1,4}}[\d,' ]+[.,]\d\d?|\d\d?:\d\d(:\d\d)?( ?[AP]M)?"
_PLAIN = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)}  # NFKC would make 10² into 102.
_PLAIN |= str.maketrans("−’\xa0\u2009\u202f￥￡", "-'   ¥£")
_MONTH = "Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec"
_ODD_DATE = rf".{{0,16}}\b({_MONTH})[a-z]*\b.{{1,7}}\d{{4}}([ ,:].{{0,16}})?"


class ParseOptions(Request):
    """What is known of a file beforehand."""

    decimal: DecimalMark | None
    dates: DateOrder | None
    kind_of: Callable[[str], Kind]
    usual_decimal: DecimalMark = "."  # If none is named, and no cell has one.


def parse_cells(
    cells: pd.DataFrame, options: ParseOptions, *, by_commas: bool
) -> tuple[pd.DataFrame, Notation]:
    """`cells` is indexed by line. `by_commas` tells that commas separated them."""
    cells = cells.rename(columns=unguarded)
    kinds = {name: options.kind_of(name) for name in cells.columns}
    filled = {name: _filled(cells[name]) for name, kind in kinds.items() if kind != "text"}
    parts = {name: _taken_apart(column) for name, column in filled.items()}
    parts = {
        name: one
        for name, one in parts.items()
        if one["number"].notna().mean() > 0.5 and (kinds[name] or not _are_codes(one["number"]))
    }
    numbers = [one["number"].dropna() for one in parts.values()]
    decimal = options.decimal or _decimal_mark(numbers, by_commas)
    patterns = {name: dates.patterns_of(one) for name, one in filled.items() if name not in parts}
    orders = options.dates, dates.order_shown(patterns.values())

    table, symbols, spellings = {}, {}, {}
    for name in cells.columns:
        if name in parts:
            column, symbols[name] = _numbers(filled[name], parts[name], decimal or ".")
            spellings[name] = _spelling(parts[name]["number"], decimal or ".")
            if kinds[name] == "dates" or (not kinds[name] and dates.are_serials(column)):
                column, spellings[name] = _serials(column.rename(name))
        elif name in filled and filled[name].str.fullmatch(CLOCK).all():  # Also if it is empty.
            column = filled[name]
        elif patterns.get(name):
            column, spellings[name] = dates.read_dates(filled[name], patterns[name], *orders)
        else:
            column = cells[name][cells[name] != ""].map(unguarded).astype("str")
            if name in filled:
                _check_is_text(filled[name])
        has_gaps = len(column) < len(cells) and column.dtype.kind == "i"
        table[name] = (column.astype("Int64") if has_gaps else column).reindex(cells.index)
    return pd.DataFrame(table), Notation(
        decimal=decimal or options.usual_decimal,
        symbols={name: one for name, one in symbols.items() if one != Symbols()},
        spellings={name: one for name, one in spellings.items() if one != Spelling()},
    )


def read_cell(text: str, name: str, kind: Kind, notation: Notation) -> Any:
    """A number or date that was typed as in the file, or else plainly."""
    order = dates.order_of(notation.spellings.get(name, Spelling()).date or "")
    decimal = notation.decimal if "," in text else "."
    options = ParseOptions(decimal=decimal, dates=order, kind_of=lambda _: kind)
    try:
        cells = pd.DataFrame({name: [text.strip()]}, dtype="str")
        cell = parse_cells(cells, options, by_commas=False)[0].iloc[0, 0]
    except BlobsmithError:
        cell = None
    if isinstance(cell, str) or pd.isna(cell):
        raise BlobsmithError(f"it holds {kind}, and {text!r} can't be read as one")
    return cell


def unguarded(text: str) -> str:
    """Without the apostrophe that stops a spreadsheet from taking it for a formula."""
    return text[1:] if re.match(f"'+{FORMULA_START}", text) else text


def _filled(cells: pd.Series) -> pd.Series:
    return cells[(cells != "") & ~cells.str.fullmatch(_MISSING)]


def _taken_apart(cells: pd.Series) -> pd.DataFrame:
    plain = cells.str.translate(_PLAIN)
    parts = plain.str.replace(r"^\((.*)\)$", r"-\1", regex=True).str.extract(_DRESSED)
    number = parts["sign"] + parts["number"]
    is_number = _fits(number, ".") | _fits(number, ",")
    return parts[["before", "after"]].fillna("").assign(number=number.where(is_number))


def _are_labels(cells: pd.Series) -> bool:
    return cells.nunique() <= min(FEW, len(cells) / 2)


def _are_codes(numbers: pd.Series) -> bool:
    """Such as 01067, +44, and the versions 1.9 and 1.10, whose spelling is their meaning."""
    numbers = numbers.dropna()
    if numbers.str.fullmatch(r"0\d+|\d{16,}").any() or numbers.str.fullmatch(r"\+[\d ]+").all():
        return True
    return bool(
        _are_labels(numbers)
        and numbers.str.fullmatch(r"\d+\.\d\d?").all()
        and numbers.str.fullmatch(r".*\.[1-9]0").any()
        and numbers.str.fullmatch(r".*\.\d").any()
    )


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
    refuse(cells[parts["number"].isna()], "is not a number, as the others are")
    refuse(cells[~_fits(parts["number"], decimal)], f"does not have the decimal mark {decimal!r}")
    usual = {side: parts[side].mode()[0] for side in ("before", "after")}
    for side, symbol in usual.items():
        odd = cells[parts[side].str.strip() != symbol.strip()]
        refuse(odd, f"lacks the others' {symbol.strip()}" if symbol else "alone has a symbol")
    digits = parts["number"].str.replace(rf"[^-\deE{decimal}]", "", regex=True)
    are_whole = digits.str.fullmatch(r"-?\d{1,18}").all()
    numbers = digits.str.replace(",", ".").astype("int64" if are_whole else "float64")
    numbers.name = cells.name
    return numbers, Symbols(**usual)


def _spelling(numbers: pd.Series, decimal: DecimalMark) -> Spelling:
    places = numbers.str.extract(rf"[{decimal}](\d{{2,20}})$", expand=False).str.len()
    return Spelling(
        places=int(places.iloc[0]) if places.notna().all() and places.nunique() == 1 else None,
        plus=bool(numbers.str.startswith("+").any()),
    )


def _serials(numbers: pd.Series) -> tuple[pd.Series, Spelling]:
    read = dates.from_serials(numbers)
    note(f"took {numbers.iloc[0]} in column {numbers.name!r} for the date {read.iloc[0].date()}")
    return read, Spelling(date="%Y%m%d" if numbers.iloc[0] > 10**7 else SERIAL)


def _check_is_text(cells: pd.Series) -> None:
    """As text, measurements with units, times and dates would only be repeated or made up."""
    if _are_labels(cells):
        return
    if (are_times := cells.str.fullmatch(CLOCK)).mean() > 0.5:
        refuse(cells[~are_times], "is not a time of day, as the others are")
    odd = cells[cells.str.fullmatch(_MEASURE) | cells.str.fullmatch(_ODD_DATE)]
    if len(odd) > len(cells) / 2:
        refuse(odd, "is neither a plain number nor a date such as 2024-03-31")
