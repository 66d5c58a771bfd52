"""Dates in a CSV file, read and written as the file spells them."""

import re
from collections.abc import Iterable
from datetime import UTC

import pandas as pd
from pandas.api.types import infer_dtype

from blobsmith.beta.tables.cells import is_called
from blobsmith.beta.tables.notation import CLOCK, DateOrder, Spelling, refuse
from blobsmith.notes import detail, note

_TIME = r"(?:T|,? +)\d\d?:\d\d.*"
_SOME_DAY, _TIME_OBJECTS = "2000-01-01 ", "time"
_ZONE = r"(Z| ?(?:UTC|GMT)| ?(?:UTC|GMT)?[-+]\d\d?(?::?\d\d)?)$"
_BEFORE_OFFSET = "(UTC|GMT)(?=[-+])"  # After these, pandas would reverse the offset's sign.
_LOCAL = r"\d\d?([-/])\d\d?\1(\d\d){1,2}|\d\d?\.\d\d?\.\d{4}|\d\d\.\d\d\.\d\d"
_SHAPES = {
    r"\d{4}([-/.])\d\d?\1\d\d?": ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d"],
    r"(19|20)\d\d-\d\d": ["%Y-%m"],
    _LOCAL: [f"%{a}{s}%{b}{s}%{y}" for a, b in ("dm", "md") for s in "/-." for y in "Yy"],
    r"\d\d?[- ][A-Za-z]{3,9}[- ](\d\d){1,2}": ["%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y"],
    r"[A-Za-z]{3,9} (\d\d?,? )?\d{4}": [f"%{m} {d}%Y" for m in "bB" for d in ("%d, ", "%d ", "")],
}
_EPOCH = pd.Timestamp("1899-12-30")  # Spreadsheets count days from it.
# From 1927 to 2099; and from 1990 to 2040 for words that also end "amount due" or "steps per day".
_LIKELY_SERIALS = {
    "date( .*)?|datetime|timestamp|dob|birthday|birthdate|born|datum|fecha": (10_000, 73_050),
    "day|at|on|since|until|start|end|due|created|updated|joined": (32_874, 51_501),
}


def patterns_of(cells: pd.Series) -> list[str]:
    """The patterns that read the most days. There are none unless most cells look like dates."""
    days = _days(cells).drop_duplicates()
    for shape, patterns in _SHAPES.items():
        if days.map(re.compile(shape).fullmatch).notna().mean() > 0.5:
            read = {one: _read(days, one).count() for one in patterns}
            return [one for one, count in read.items() if count == max(read.values()) > 0]
    return []


def order_shown(columns: Iterable[list[str]]) -> DateOrder | None:
    """By those columns that can be read in only one way, if they agree."""
    local = ([*filter(None, map(order_of, patterns))] for patterns in columns)
    orders = {orders[0] for orders in local if len(orders) == 1}
    return orders.pop() if len(orders) == 1 else None


def order_of(pattern: str) -> DateOrder | None:
    orders: dict[str, DateOrder] = {"%d%m": "day-first", "%m%d": "month-first"}
    return orders.get(pattern[:2] + pattern[3:5])


def read_dates(
    cells: pd.Series, patterns: list[str], asked: DateOrder | None, shown: DateOrder | None
) -> tuple[pd.Series, Spelling]:
    """The order that the user `asked` for counts before that `shown` by other columns."""
    days = _days(cells)
    order = asked or ("day-first" if "." in patterns[0] else shown)
    pattern, *others = [one for one in patterns if order_of(one) == order] or patterns
    dates = _read(days, pattern)
    refuse(cells[dates.isna()], "is not a date, as the others are")
    for other in others:
        advice = "say which with --dates day-first or --dates month-first"
        refuse(cells[_read(days, other) != dates], "could start with the day or the month", advice)
    if "%y" in pattern:
        note(f"took the years in column {cells.name!r} to lie between 1969 and 2068")
    padded = not days.str.contains(r"(?<!\d)\d(?!\d)").any()

    times = cells.str.extract(f"({_TIME})$", expand=False)
    if times.isna().all():
        return dates, Spelling(date=pattern, padded=padded)
    dates, clock = _with_times(cells, dates, times)
    return dates, Spelling(date=pattern + clock, padded=padded)


def are_serials(numbers: pd.Series) -> bool:
    return any(
        is_called(numbers.name, names) and numbers.between(*likely).all()
        for names, likely in _LIKELY_SERIALS.items()
    )


def from_serials(numbers: pd.Series) -> pd.Series:
    """Numbers too great for serials may be days in eight digits."""
    if (numbers > 10**7).all():
        dates = pd.to_datetime(numbers.astype(str), format="%Y%m%d", errors="coerce")
    else:
        days = numbers.where(numbers.between(61, 2_958_465))  # From March 1900 to the year 9999.
        dates = _EPOCH + pd.to_timedelta((days * 86_400).round().astype("Int64"), "s")
    refuse(numbers[dates.isna()], "is not a date")
    return dates.dt.as_unit("us")


def to_serials(dates: pd.Series) -> pd.Series:
    return ((dates.dt.tz_localize(None) - _EPOCH) / pd.Timedelta(days=1)).round(6).convert_dtypes()


def spelt_dates(dates: pd.Series, spelling: Spelling) -> pd.Series:
    def spelt(date: pd.Timestamp) -> str:
        # Platforms differ on how many digits an early year has.
        day, clock = re.fullmatch("(.*?)(,? ?T?%[HI].*)?", spelling.date or "").groups("")  # type: ignore[union-attr]
        day = date.strftime(day.replace("%Y", f"{date.year:04}"))
        day = day if spelling.padded else re.sub(r"(?<!\d)0(?=\d[^\d])", "", day)
        return day + date.strftime(clock.replace("%3f", f"{date.microsecond // 1000:03}"))

    return dates.map(spelt, na_action="ignore").astype("str")


def spelling_of(cells: pd.Series, order: DateOrder | None) -> Spelling | None:
    """Of filled cells that are times of day, or dates that are still text."""
    kind = infer_dtype(cells)
    if kind == "string" and cells.str.fullmatch(CLOCK).all():
        clock = read_dates(_SOME_DAY + cells, ["%Y-%m-%d"], None, None)[1].date or ""
        return Spelling(date=clock.partition(" ")[2], padded=not cells.str.match(r"\d:").any())
    if kind == "string" and (patterns := patterns_of(cells)):
        return read_dates(cells, patterns, order, None)[1]
    return Spelling(date=_TIME_OBJECTS) if kind == "time" else None


def from_text(cells: pd.Series, spelling: Spelling) -> pd.Series:
    if cells.dtype.kind == "M":
        return cells
    text = cells.astype(str)
    text = _SOME_DAY + text if is_clock(spelling) else text
    patterns = patterns_of(text) or ["%Y-%m-%d"]
    return read_dates(text, patterns, order_of(spelling.date or ""), None)[0]


def to_text(dates: pd.Series, spelling: Spelling) -> pd.Series:
    if spelling.date == _TIME_OBJECTS:
        return dates.dt.time
    text = spelt_dates(dates, spelling)
    return text.str.removeprefix("0") if is_clock(spelling) and not spelling.padded else text


def is_clock(spelling: Spelling) -> bool:
    return (spelling.date or "").startswith(("%H", "%I", _TIME_OBJECTS))


def _days(cells: pd.Series) -> pd.Series:
    return cells.str.replace(f"{_TIME}$", "", regex=True)


def _read(days: pd.Series, pattern: str) -> pd.Series:
    return pd.to_datetime(days, format=pattern, errors="coerce")


def _with_times(cells: pd.Series, days: pd.Series, times: pd.Series) -> tuple[pd.Series, str]:
    """In the commonest time zone; and the pattern of the longest time."""
    zones = times.str.extract(_ZONE, expand=False)
    if has_zones := bool(zones.notna().any()):
        refuse(cells[zones.isna()], "has no time zone, as the others have")
    text = days.astype(str) + " " + times.fillna("00:00").str.lstrip("T, ")
    text = text.str.replace(_BEFORE_OFFSET, "", regex=True)
    dates = pd.to_datetime(text, format="mixed", utc=has_zones, errors="coerce")
    refuse(cells[dates.isna()], "is not a date, as the others are")
    zone = zones.mode()[0] if has_zones else ""
    if has_zones:
        offset = re.sub(_BEFORE_OFFSET, "", zone)
        dates = dates.dt.tz_convert(pd.Timestamp(f"2000-01-01 00:00{offset}").tz or UTC)
        if zones.nunique() > 1:
            detail(f"column {cells.name!r} has several time zones; new times are all in {zone}")

    clock = max(times.dropna().str.replace(_ZONE, "", regex=True), key=len)
    hour = "%I" if clock[-1] in "mM" else "%H"
    for digits, code in [
        (r"\d\d?:\d\d", f"{hour}:%M"),
        (r":\d\d", ":%S"),
        (r"\.\d{4,}", ".%f"),
        (r"\.\d+", ".%3f"),
        ("(?i)[ap]m", "%p"),
    ]:
        clock = re.sub(digits, code, clock, count=1)
    return dates, clock + zone
