"""Filling the gaps of a table's file. A CSV file keeps everything else as it was written."""

import csv
import io
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from blobsmith.beta.tables import files
from blobsmith.beta.tables.description import TableDescription
from blobsmith.beta.tables.layout import Row
from blobsmith.beta.tables.notation import Notation
from blobsmith.beta.tables.parsing import unguarded
from blobsmith.files import write_atomically
from blobsmith.notes import note


def fill_file(
    source: Path,
    output: Path,
    model: TableDescription,
    impute: Callable[[pd.DataFrame], pd.DataFrame],
    decimal: str | None,
    dates: str | None = None,
) -> None:
    sheet = model.read(source, decimal, dates)
    table, filled = sheet.table, impute(sheet.table)
    # A column without any value can't show how its numbers are written.
    blank = filled.columns[table.reindex(columns=filled.columns).isna().all()]
    parts = {}
    for part in ("symbols", "spellings"):
        ours = {name: one for name, one in getattr(model.notation, part).items() if name in blank}
        parts[part] = ours | getattr(sheet.notation, part)
    notation = sheet.notation.model_copy(update=parts)
    if sheet.written is None:
        files.write_table(output, filled, notation)
    elif files.is_parquet(output):
        files.write_table(output, filled.reset_index(drop=True), notation)
    else:
        rows = _with_gaps_filled(sheet.written, sheet.header_line, table, filled, notation)
        text = io.StringIO()
        csv.writer(text, delimiter=notation.separator_for(output)).writerows(rows)
        write_atomically(output, text.getvalue().encode(notation.encoding))


def _with_gaps_filled(
    written: list[Row],
    header_line: int,
    table: pd.DataFrame,
    filled: pd.DataFrame,
    notation: Notation,
) -> list[list[str]]:
    rows = {line: [files.guarded(unguarded(cell)) for cell in row] for line, row in written}
    header, markers = rows[header_line], set()
    header += [files.guarded(str(name)) for name in filled.columns if name not in table]
    names = [unguarded(name.strip()) for name in header]
    was_empty = table.reindex(columns=filled.columns).isna() & filled.notna()
    for name, cells in filled.items():
        column = names.index(str(name))
        for line, cell in files.spelt(cells[was_empty[name]], notation).to_dict().items():
            row = rows[int(str(line))]
            row += [""] * (len(header) - len(row))
            markers.add(unguarded(row[column].strip()))
            row[column] = cell
    if markers := markers - {""}:
        note(f"took cells with {', '.join(map(repr, sorted(markers)))} for empty", "file")
    return [*rows.values()]
