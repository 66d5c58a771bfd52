"""Tables in CSV, Excel and Parquet files."""

import re
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import chardet
import pandas as pd
import pyarrow
from pyarrow import parquet
from python_calamine import CalamineError, CalamineWorkbook

from blobsmith.beta.tables.dates import spelt_dates, to_serials
from blobsmith.beta.tables.layout import Row, find_table, split_csv, without_sums
from blobsmith.beta.tables.notation import (
    FORMULA_START,
    SERIAL,
    SYMBOL,
    DecimalMark,
    Kind,
    Notation,
    Separator,
    Spelling,
    Symbols,
)
from blobsmith.beta.tables.parsing import ParseOptions, parse_cells
from blobsmith.beta.tables.schema import MAX_VALUES, check_names
from blobsmith.errors import BlobsmithError, first_line
from blobsmith.files import check_writable, write_atomically
from blobsmith.notes import note
from blobsmith.validation import one_line_errors

_MAX_CSV_BYTES = 100 * 10**6
_PARQUET, _CSV, _WORKBOOK = (".parquet", ".pq"), (".csv", ".tsv", ".txt"), ".xlsx"
# Among more than these, short files are misread.
_ENCODINGS = "ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"
_SIGNED_NUMBER = rf"[-+]({SYMBOL} ?)?[\d.,]+([eE][-+]?\d+)?( ?{SYMBOL})?"


class Sheet(NamedTuple):
    table: pd.DataFrame  # From a CSV file, indexed by line.
    notation: Notation
    written: list[Row] | None = None  # All the text of a CSV file or a sheet.
    header_line: int = 0

    @property
    def rows(self) -> pd.DataFrame:
        """To learn from: without a CSV file's empty ones."""
        is_csv = self.written is not None
        return self.table.dropna(how="all").reset_index(drop=True) if is_csv else self.table


def check_output(path: Path, *, overwrite: bool) -> None:
    _check_name(path, *_CSV, *_PARQUET)
    check_writable(path, overwrite=overwrite)


def is_parquet(path: Path) -> bool:
    return path.suffix.lower() in _PARQUET


def read_sheet(
    path: Path,
    decimal: Any = None,
    dates: Any = None,
    kind_of: Callable[[str], Kind] = lambda _: None,
    usual: DecimalMark = ".",
) -> Sheet:
    with one_line_errors():
        options = ParseOptions(decimal=decimal, dates=dates, kind_of=kind_of, usual_decimal=usual)
    _check_name(path, *_CSV, _WORKBOOK, *_PARQUET)
    try:
        if is_parquet(path):
            return Sheet(_read_parquet(path), Notation())
        return _read_text(path, options)
    except UnicodeDecodeError as error:
        raise BlobsmithError(f"{path} is in an unknown encoding; save it as CSV UTF-8") from error
    except zipfile.BadZipFile as error:
        raise BlobsmithError(f"{path} is not a whole workbook, or has a password") from error
    except (OSError, BlobsmithError, CalamineError, pyarrow.ArrowException) as error:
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


def _check_name(path: Path, *suffixes: str) -> None:
    if path.suffix.lower() not in suffixes:
        raise BlobsmithError(f"{path} should end in one of {', '.join(suffixes)}")


def _read_parquet(path: Path) -> pd.DataFrame:
    with path.open("rb") as file:
        about = parquet.read_metadata(file)
        if about.num_rows * about.num_columns > MAX_VALUES:
            raise BlobsmithError(f"it is above the limit of {MAX_VALUES:,} cells")
        return pd.read_parquet(file)


def _read_text(path: Path, options: ParseOptions) -> Sheet:
    separator: Separator = ","
    if path.suffix.lower() == _WORKBOOK:
        written, is_plain = _read_workbook(path), False
    else:
        _check_size(path.stat().st_size)
        data = path.read_bytes()
        guess = chardet.detect(data, max_bytes=_MAX_CSV_BYTES, include_encodings=_ENCODINGS)
        encoding = guess["encoding"]
        if encoding is None:
            raise BlobsmithError("it is not text; save it as CSV or .xlsx")
        written, separator = split_csv(data.decode(encoding))
        is_plain = encoding in ("ascii", "utf-8")
        if encoding == "Windows-1252":
            note(
                f"read {path} as Windows-1252",
                "file",
                remedy="if its letters come out wrong, save it as CSV UTF-8",
            )
    cells, header_line = find_table(written)
    check_names(cells)
    table, notation = parse_cells(cells, options, by_commas=separator == ",")
    # Without a byte order mark, Excel would take UTF-8 for Windows-1252.
    notation = notation.model_copy(update={"separator": separator, "byte_order_mark": not is_plain})
    return Sheet(without_sums(table), notation, written, header_line)


def _read_workbook(path: Path) -> list[Row]:
    with zipfile.ZipFile(path) as archive:
        _check_size(sum(part.file_size for part in archive.infolist()))
    with CalamineWorkbook.from_path(path) as book:
        sheets = (
            book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names
        )
        sheet = max(sheets, key=lambda one: one.height * one.width)
        if len(book.sheet_names) > 1:
            note(f"read only the largest sheet, {sheet.name!r}", "file")
        rows = sheet.to_python(skip_empty_area=False)
    # A spreadsheet shows 15 digits, and the rest is the error of its arithmetic.
    text = ([f"{one:.15g}" if type(one) is float else str(one) for one in row] for row in rows)
    return [*enumerate(text, 1)]


def _check_size(size: int) -> None:
    if size > _MAX_CSV_BYTES:
        raise BlobsmithError(f"it is above the limit of {_MAX_CSV_BYTES // 10**6} MB; use Parquet")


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
