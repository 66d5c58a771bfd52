"""Finding the table in a CSV file or a sheet: its header and its rows, all still as text."""

import csv
import io
import re
from itertools import islice
from typing import Any, get_args

import numpy as np
import pandas as pd
from clevercsv import Sniffer

from blobsmith.beta.tables.notation import Separator
from blobsmith.errors import BlobsmithError
from blobsmith.notes import detail

Row = tuple[int, list[str]]  # With its line number.

_ROWS_TO_SNIFF, _FOOTER_ROWS = 200, 5
_NUMBER = re.compile(r"[-+]?[\d.,]*\d(e[-+]?\d+)?%?", re.IGNORECASE)
_ONE_COLUMN_OF_COMMAS = r"[^,;|\t\r\n]+([\r\n]+[-+]?[\d.]+(,\d+)?%?)+\s*"
_TOTAL = re.compile(r"(grand )?(totals?|sum):?", re.IGNORECASE)
_SUMMARY = r"(?i)(average|mean|median|min|max|count|grand total):?"


def split_csv(text: str) -> tuple[list[Row], Separator]:
    lines = io.StringIO(text, newline="").readlines()
    if "\0" in text:
        line = next(number for number, one in enumerate(lines, 1) if "\0" in one)
        raise BlobsmithError(f"line {line} holds a NUL character, as a damaged file does")
    quoted = islice((line for line in lines[_ROWS_TO_SNIFF:] if '"' in line), _ROWS_TO_SNIFF)
    sample = "".join([*lines[:_ROWS_TO_SNIFF], *quoted])
    dialect = Sniffer().sniff(sample, delimiters=get_args(Separator))
    separator: Any = (dialect and dialect.delimiter) or (";" if "," in sample else ",")
    if re.fullmatch(_ONE_COLUMN_OF_COMMAS, sample):
        separator = ";"
    quote = '"' if not dialect or dialect.quotechar == '"' else None
    reader = csv.reader(
        lines, delimiter=separator, quotechar=quote, skipinitialspace=True, strict=True
    )
    rows, line = [], 1
    try:
        for row in reader:
            rows.append((line, row))
            line = reader.line_num + 1
    except csv.Error as error:
        raise BlobsmithError(f"line {line} has a quote that is not closed with its cell") from error
    return rows, separator


def find_table(written: list[Row]) -> tuple[pd.DataFrame, int]:
    """The cells, indexed by their line numbers; and the header's line."""
    stripped = ((line, [cell.strip() for cell in row]) for line, row in written)
    rows = [(line, cells) for line, cells in stripped if any(cells)]
    if not rows:
        raise BlobsmithError("it is empty")

    start = _header_index(rows)
    (line, names), body = rows[start], rows[start + 1 :]
    if any(not row[0].startswith("sep=") for _, row in rows[:start]):
        detail(f"skipped the text above the header on line {line}")
    _check_header(line, names)
    width = _reach(names)
    for number, row in body:
        if len(row) < width or _reach(row) > width:
            raise BlobsmithError(
                f"line {number} has {len(row)} cells, but the header on line {line} has {width}"
            )
    lines, cells = [number for number, _ in body], [row[:width] for _, row in body]
    table = pd.DataFrame(cells, index=lines, columns=names[:width], dtype="str")
    _check_is_no_row(line, table[:_ROWS_TO_SNIFF])
    return _without_unnamed(_without_total(table)), line


def without_sums(table: pd.DataFrame) -> pd.DataFrame:
    """A total need not be labelled."""
    numbers = table.select_dtypes("number").astype(float)
    if len(table) > _FOOTER_ROWS and numbers.shape[1]:
        last, above = numbers.iloc[-1], numbers.iloc[:-1]
        is_sum = np.isclose(last, above.sum(), rtol=1e-3) & (last > above.max())
        if is_sum.mean() > 0.5:
            detail(f"ignored the total on line {table.index[-1]}")
            return table.iloc[:-1]
    return table


def _header_index(rows: list[Row]) -> int:
    """A title, or a label with its value, is short and stops before the rows below it do."""
    reaches = sorted(_reach(row) for _, row in rows[:_ROWS_TO_SNIFF])
    usual = reaches[len(reaches) * 3 // 4]
    return next(i for i, (_, row) in enumerate(rows) if _reach(row) >= min(usual, 3))


def _reach(row: list[str]) -> int:
    """How many cells there are up to the last filled one."""
    return next(count for count in range(len(row), 0, -1) if row[count - 1])


def _check_header(line: int, names: list[str]) -> None:
    """Names may be numbers that count up evenly, or rising years."""
    numbers = [name for name in names if _NUMBER.fullmatch(name)]
    if all(map(str.isdecimal, numbers)):
        steps = set(pd.Series([*map(float, numbers)]).diff()[1:])
        are_regular = len(steps) <= 1 or all(1900 <= int(one) <= 2100 for one in numbers)
        if len(numbers) <= len(names) / 2 or (are_regular and min(steps, default=1) > 0):
            return
    raise BlobsmithError(f"line {line} holds numbers such as {numbers[0]}; add a row of names")


def _check_is_no_row(line: int, table: pd.DataFrame) -> None:
    """Taken for the header, a real row would be stored, and would head every new table."""
    alike, numbers = [], 0
    for name, column in table.items():
        cells = column[column != ""]
        shape, shapes = _shape(str(name)), cells.map(_shape)
        if shape == name and (shapes != cells).mean() > 0.5:  # A word over digits or addresses.
            return
        if _NUMBER.fullmatch(str(name)):
            numbers += 1
        elif (shapes == shape).any() and cells.nunique() > 1:
            alike.append(name)
    if alike and len(alike) + numbers >= max(table.shape[1] / 2, 2):
        raise BlobsmithError(f"line {line} holds values such as {alike[0]!r}; add a row of names")


def _shape(cell: str) -> str:
    return re.sub(r"\d+", "#", re.sub(r"\S+@\S+", "@", cell))


def _without_unnamed(table: pd.DataFrame) -> pd.DataFrame:
    for index, (name, cells) in enumerate(table.items()):
        if not name and (cells != "").any():
            if index:
                raise BlobsmithError(f"column {index + 1} has values but no name in the header")
            detail("ignored the first column, which has no name")
    return table.loc[:, table.columns != ""]


def _without_total(table: pd.DataFrame) -> pd.DataFrame:
    """Nor the averages and footnotes below it."""
    for _, cells in table.items():
        for line, cell in cells.tail(_FOOTER_ROWS).items():
            if _TOTAL.fullmatch(cell) and (cells == cell).sum() == 1:
                below = table.loc[table.index > line]
                is_note = (below != "").sum(axis=1) == 1
                if (is_note | cells.loc[below.index].str.fullmatch(_SUMMARY)).all():
                    detail(f"ignored the total on line {line}")
                    return table.loc[table.index < line]
    return table
