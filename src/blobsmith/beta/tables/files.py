"""Tables in CSV and Parquet files."""

import codecs
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import pyarrow
from pyarrow import parquet

from blobsmith.beta.tables.layout import find_table, without_sums
from blobsmith.beta.tables.notation import FORMULA_START, SYMBOL, DecimalMark, Notation, Symbols
from blobsmith.beta.tables.parsing import parse_cells
from blobsmith.beta.tables.schema import MAX_VALUES, check_names
from blobsmith.errors import BlobsmithError, first_line
from blobsmith.files import check_writable, write_atomically
from blobsmith.validation import one_line_errors

_MAX_CSV_BYTES = 100 * 10**6
_PARQUET, _CSV = (".parquet", ".pq"), (".csv", ".tsv", ".txt")
_SIGNED_NUMBER = rf"[-+]({SYMBOL} ?)?[\d.,]+([eE][-+]?\d+)?( ?{SYMBOL})?"


class Sheet(NamedTuple):
    table: pd.DataFrame  # From a CSV file, indexed by line.
    notation: Notation
    text: str | None = None  # A CSV file's.
    header_line: int = 0


def check_output(path: Path, *, overwrite: bool) -> None:
    _check_name(path)
    check_writable(path, overwrite=overwrite)


def is_parquet(path: Path) -> bool:
    return path.suffix.lower() in _PARQUET


def read_table(
    path: Path, decimal: str | None = None, is_text: Callable[[str], bool] = lambda _: False
) -> tuple[pd.DataFrame, Notation]:
    """To learn from: without rows that are empty."""
    sheet = read_sheet(path, decimal, is_text)
    if sheet.text is None:
        return sheet.table, sheet.notation
    return sheet.table.dropna(how="all").reset_index(drop=True), sheet.notation


def read_sheet(
    path: Path, decimal: str | None, is_text: Callable[[str], bool], usual: DecimalMark = "."
) -> Sheet:
    """In a CSV file, a column that `is_text` is left as it is written.

    The `usual` decimal mark holds if none is named and no cell has one.
    """
    _check_name(path)
    with one_line_errors():
        mark = None if decimal is None else Notation.model_validate({"decimal": decimal}).decimal
    try:
        if is_parquet(path):
            return Sheet(_read_parquet(path), Notation())
        return _read_csv(path, mark, is_text, usual)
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


def _read_csv(
    path: Path, decimal: DecimalMark | None, is_text: Callable[[str], bool], usual: DecimalMark
) -> Sheet:
    if path.stat().st_size > _MAX_CSV_BYTES:
        raise BlobsmithError(f"it is above the limit of {_MAX_CSV_BYTES // 10**6} MB; use Parquet")
    data = path.read_bytes()
    text = data.decode("utf-8-sig")
    cells, separator, header_line = find_table(text)
    check_names(cells)
    table, decimal, symbols = parse_cells(cells, decimal, is_text, by_commas=separator == ",")
    has_mark = data.startswith(codecs.BOM_UTF8)
    notation = Notation(
        separator=separator, decimal=decimal or usual, byte_order_mark=has_mark, symbols=symbols
    )
    return Sheet(without_sums(table), notation, text, header_line)


def spelt(cells: pd.Series, notation: Notation) -> pd.Series:
    text = cells.astype("str")
    if cells.dtype.kind not in "iuf":
        return text.map(guarded, na_action="ignore")
    symbols = notation.symbols.get(str(cells.name), Symbols())
    return symbols.before + text.str.replace(".", notation.decimal) + symbols.after


def guarded(text: str) -> str:
    """An apostrophe keeps a spreadsheet from running it."""
    is_formula = re.match(f"'*{FORMULA_START}", text) and not re.fullmatch(_SIGNED_NUMBER, text)
    return f"'{text}" if is_formula else text
