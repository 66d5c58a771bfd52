"""Rows as a model scores them, and a file with their scores."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from blobsmith.beta.tables import files
from blobsmith.beta.tables.cells import Coordinates
from blobsmith.beta.tables.description import TableDescription
from blobsmith.beta.tables.schema import Schema, check_among, check_names
from blobsmith.errors import BlobsmithError

COLUMN = "log_likelihood"


def scored_coordinates(
    schema: Schema, table: pd.DataFrame, usual: Callable[[], Coordinates]
) -> Coordinates:
    """As in training, an empty cell borrows a `usual` row's value.

    A number beyond its column's range lies beyond the range's place, and not on it.
    """
    check_names(table)
    check_among([one.name for one in schema.columns if one.width], table.columns.tolist())
    rows = schema.to_rows(table)
    coordinates = schema.encode(rows)
    learned = schema.numbers | {one.end: one.length for one in schema.intervals}
    values = rows | schema.lengths(rows)
    for column, own in schema.split(coordinates):
        if column.width and (codec := learned.get(column.name)) and np.ptp(codec.range):
            excess = values[column.name] - values[column.name].clip(*codec.range)
            own[:, 0] = (own[:, 0] + excess / np.ptp(codec.range)).clip(0, 1)
    if (is_empty := np.isnan(coordinates)).any():
        coordinates[is_empty] = np.resize(usual(), coordinates.shape)[is_empty]
    return coordinates


def score_file(
    source: Path,
    output: Path,
    model: TableDescription,
    score: Callable[[pd.DataFrame], np.ndarray],
    decimal: str | None,
    dates: str | None,
) -> None:
    sheet = model.read(source, decimal, dates)
    if COLUMN in sheet.table:
        raise BlobsmithError(f"{source} has a column {COLUMN!r} already; rename it")
    scored = sheet.table.assign(**{COLUMN: score(sheet.table).round(2)})
    is_by_line = sheet.written is not None
    files.write_table(
        output, scored.reset_index(drop=True) if is_by_line else scored, sheet.notation
    )
