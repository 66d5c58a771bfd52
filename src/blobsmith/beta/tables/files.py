"""Tables in CSV and Parquet files."""

import codecs
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import pyarrow
from pyarrow import parquet

from blobsmith.beta.tables.dates import spelt_dates, to_serials
from blobsmith.beta.tables.layout import find_table, without_sums
from blobsmith.beta.tables.notation import (
    FORMULA_START,
    SERIAL,
    SYMBOL,
    DecimalMark,
    Kind,
    Notation,
    Spelling,
    Symbols,
)
from blobsmith.beta.tables.parsing import Reading, parse_cells
from blobsmith.beta.tables.schema import MAX_VALUES, check_names
from blobsmith.errors import BlobsmithError, first_line
from blobsmith.files import check_writable, write_atomically

_MAX_CSV_BYTES = 100 * 10**6
_PARQUET, _CSV = (".parquet", ".pq"), (".csv", ".tsv", ".txt")
_SIGNED_NUMBER = rf"[-+]({SYMBOL} ?)?[\d.,]+([eE][-+]?\d+)?( ?{SYMBOL})?"


class Sheet(NamedTuple):
    table: pd.DataFrame  # From a CSV file, indexed by line.
    notation: Notation
    text: str | None = None  # A CSV file's.
    header_line: int = 0

    @property
    def rows(self) -> pd.DataFrame:
        """To learn from: without a CSV file's empty ones."""
        is_csv = self.text is not None
        return self.table.dropna(how="all").reset_index(drop=True) if is_csv else self.table


def check_output(path: Path, *, overwrite: bool) -> None:
    _check_name(path)
    check_writable(path, overwrite=overwrite)


def is_parquet(path: Path) -> bool:
    return path.suffix.lower() in _PARQUET


def read_table(
    path: Path,
    decimal: str | None = None,
    dates: str | None = None,
    kind_of: Callable[[str], Kind] = lambda _: None,
) -> tuple[pd.DataFrame, Notation]:
    sheet = read_sheet(path, Reading.of(decimal, dates, kind_of))
    return sheet.rows, sheet.notation


def read_sheet(path: Path, reading: Reading, usual: DecimalMark = ".") -> Sheet:
    """The `usual` decimal mark holds if none is named and no cell has one."""
    _check_name(path)
    try:
        if is_parquet(path):
            return Sheet(_read_parquet(path), Notation())
        return _read_csv(path, reading, usual)
    except UnicodeDecodeError as error:
        raise BlobsmithError(f"{path} is not in UTF-8; save it as 'CSV UTF-8'") from error
    except (OSError, BlobsmithError, pyarrow.ArrowException) as error:
        raise BlobsmithError(f"cannot read {path}: {first_line(error)}") from error


def write_table(path: Path, table: pd.DataFrame, notation: Notation) -> None:
    if is_parquet(path):
        try:
            write_atomically(path, table.to_parquet())
        except pyarrow.ArrowException as error:
            raise BlobsmithError(f"cannot write {path}: {first_line(error)}") from error
        return
    if any(name and name not in table for name in table.index.names):
        table = table.reset_index()
    cells = pd.DataFrame({guarded(str(name)): spelt(one, notation) for name, one in table.items()})
    text = cells.to_csv(sep=notation.separator_for(path), index=False, lineterminator="\r\n")
    write_atomically(path, text.encode(notation.encoding))


def _check_name(path: Path) -> None:
    if path.suffix.lower() not in (*_CSV, *_PARQUET):
        raise BlobsmithError(f"a table's file must be .csv, .tsv or .parquet, and {path} is not")


def _read_parquet(path: Path) -> pd.DataFrame:
    with path.open("rb") as file:
        about = parquet.read_metadata(file)
        if about.num_rows * about.num_columns > MAX_VALUES:
            raise BlobsmithError(f"it is above the limit of {MAX_VALUES:,} cells")
        return pd.read_parquet(file)


def _read_csv(path: Path, reading: Reading, usual: DecimalMark) -> Sheet:
    if path.stat().st_size > _MAX_CSV_BYTES:
        raise BlobsmithError(f"it is above the limit of {_MAX_CSV_BYTES // 10**6} MB; use Parquet")
    data = path.read_bytes()
    text = data.decode("utf-8-sig")
    cells, separator, header_line = find_table(text)
    check_names(cells)
    parsed = parse_cells(cells, reading, by_commas=separator == ",")
    notation = Notation(
        separator=separator,
        decimal=parsed.decimal or usual,
        byte_order_mark=data.startswith(codecs.BOM_UTF8),
        symbols=parsed.symbols,
        spellings=parsed.spellings,
    )
    return Sheet(without_sums(parsed.table), notation, text, header_line)


def spelt(cells: pd.Series, notation: Notation) -> pd.Series:
    spelling = notation.spellings.get(str(cells.name), Spelling())
    if cells.dtype.kind == "M" and spelling.date:
        if spelling.date != SERIAL:
            return spelt_dates(cells, spelling).map(guarded, na_action="ignore")
        cells = to_serials(cells)
    text = cells.astype("str")
    if cells.dtype.kind not in "iuf":
        return text.map(guarded, na_action="ignore")
    if spelling.places:
        text = cells.map(f"{{:.{spelling.places}f}}".format, na_action="ignore").astype("str")
    if spelling.plus:
        text = text.mask((cells > 0).fillna(False), "+" + text)
    symbols = notation.symbols.get(str(cells.name), Symbols())
    return symbols.before + text.str.replace(".", notation.decimal) + symbols.after


def guarded(text: str) -> str:
    """An apostrophe keeps a spreadsheet from running it."""
    is_formula = re.match(f"'*{FORMULA_START}", text) and not re.fullmatch(_SIGNED_NUMBER, text)
    return f"'{text}" if is_formula else text
