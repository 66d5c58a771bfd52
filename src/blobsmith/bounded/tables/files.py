"""Tables in CSV and Parquet files."""

import codecs
import re
from collections.abc import Callable
from pathlib import Path

import pandas as pd
import pyarrow
from pyarrow import parquet

from blobsmith.bounded.tables.layout import find_table
from blobsmith.bounded.tables.notation import FORMULA_START, DecimalMark, Notation, Symbols
from blobsmith.bounded.tables.parsing import parse_cells
from blobsmith.bounded.tables.schema import MAX_VALUES, check_names
from blobsmith.errors import BlobsmithError, first_line
from blobsmith.files import check_writable, write_atomically
from blobsmith.validation import one_line_errors

_MAX_CSV_BYTES = 100 * 10**6
_PARQUET, _CSV = (".parquet", ".pq"), (".csv", ".tsv", ".txt")


def check_output(path: Path, *, overwrite: bool) -> None:
    _check_name(path)
    check_writable(path, overwrite=overwrite)


def read_table(
    path: Path, decimal: str | None = None, is_text: Callable[[str], bool] = lambda _: False
) -> tuple[pd.DataFrame, Notation]:
    """In a CSV file, a column that `is_text` is left as it is written."""
    _check_name(path)
    with one_line_errors():
        mark = None if decimal is None else Notation.model_validate({"decimal": decimal}).decimal
    try:
        if path.suffix.lower() in _PARQUET:
            return _read_parquet(path), Notation()
        return _read_csv(path, mark, is_text)
    except UnicodeDecodeError as error:
        raise BlobsmithError(f"{path} is not in UTF-8; save it as 'CSV UTF-8'") from error
    except (OSError, BlobsmithError, pyarrow.ArrowException) as error:
        raise BlobsmithError(f"cannot read {path}: {first_line(error)}") from error


def write_table(path: Path, table: pd.DataFrame, notation: Notation) -> None:
    if path.suffix.lower() in _PARQUET:
        try:
            write_atomically(path, table.to_parquet())
        except pyarrow.ArrowException as error:
            raise BlobsmithError(f"cannot write {path}: {first_line(error)}") from error
        return
    separator = "\t" if path.suffix.lower() == ".tsv" else notation.separator
    spelt = {_guarded(str(name)): _spelt(cells, notation) for name, cells in table.items()}
    text = pd.DataFrame(spelt).to_csv(sep=separator, index=False, lineterminator="\r\n")
    write_atomically(path, text.encode("utf-8-sig" if notation.byte_order_mark else "utf-8"))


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
    path: Path, decimal: DecimalMark | None, is_text: Callable[[str], bool]
) -> tuple[pd.DataFrame, Notation]:
    if path.stat().st_size > _MAX_CSV_BYTES:
        raise BlobsmithError(f"it is above the limit of {_MAX_CSV_BYTES // 10**6} MB; use Parquet")
    data = path.read_bytes()
    cells, separator = find_table(data.decode("utf-8-sig"))
    check_names(cells)
    table, decimal, symbols = parse_cells(cells, decimal, is_text, by_commas=separator == ",")
    has_mark = data.startswith(codecs.BOM_UTF8)
    return table, Notation(
        separator=separator, decimal=decimal, byte_order_mark=has_mark, symbols=symbols
    )


def _spelt(cells: pd.Series, notation: Notation) -> pd.Series:
    text = cells.astype("str")
    if cells.dtype.kind not in "iuf":
        return text.map(_guarded, na_action="ignore")
    symbols = notation.symbols.get(str(cells.name), Symbols())
    return symbols.before + text.str.replace(".", notation.decimal) + symbols.after


def _guarded(text: str) -> str:
    """An apostrophe keeps a spreadsheet from running it."""
    is_formula = re.match(f"'*{FORMULA_START}", text) and not re.fullmatch(r"-[\d.,]+", text)
    return f"'{text}" if is_formula else text
