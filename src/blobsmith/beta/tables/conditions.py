"""The cells that users give a model, and what is made of several draws for the others."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import pandas_dtype

from blobsmith.beta.tables.categories import Categories
from blobsmith.beta.tables.cells import Name, Rows
from blobsmith.beta.tables.description import TableDescription
from blobsmith.beta.tables.parsing import read_cell
from blobsmith.beta.tables.rules.kinds import Draft
from blobsmith.beta.tables.schema import Schema, about, check_among, closest
from blobsmith.errors import BlobsmithError
from blobsmith.notes import note

_MORE_DECIMALS = 2  # For a mean, than the data has.


def given_rows(model: TableDescription, given: Mapping[Name, Any], count: int) -> Rows:
    """Text is read as it would be in the model's own file."""
    schema, cells = model.table, {}
    by_text = {str(name): name for name in schema.names}
    given = {by_text.get(str(name), name): cell for name, cell in given.items()}
    check_among(given, schema.names)
    for name, cell in given.items():
        with about(name):
            if name in schema.identifiers or name not in schema.codecs or pd.isna(cell):
                raise BlobsmithError("the model has learned no such values, so none can be given")
            kind, codec = schema.kind_of(name), schema.codecs[name]
            if isinstance(codec, Categories):  # Its pool would take any value.
                codec.model_copy(update={"rest": None}).to_values(pd.Series([cell]))
            is_spelt = isinstance(cell, str) and kind in ("numbers", "dates")
            cells[name] = read_cell(cell, str(name), kind, model.notation) if is_spelt else cell
            if isinstance(cells[name], pd.Timestamp) and not cells[name].tz:
                zone = getattr(pandas_dtype(codec.dtype), "tz", None)
                cells[name] = cells[name].tz_localize(zone)
    rows = schema.to_rows(pd.DataFrame(cells, index=[0]))
    for name in _beyond_range(schema, rows):
        low, high = schema.numbers[name].to_cells(np.array(schema.numbers[name].range))
        raise BlobsmithError(
            f"column {name!r}: {given[name]} is outside its range, {low} to {high}"
        )
    rules = [rule for rule in model.rules if {*rule.columns} <= {*given}]
    if broken := [rule for rule in rules if rule.broken(Draft(schema, rows)).any()]:
        raise BlobsmithError(f"the given values break the rule {broken[0]}")
    return {name: values.repeat(count) for name, values in rows.items()}


def known_rows(schema: Schema, table: pd.DataFrame) -> Rows:
    if not table.columns.is_unique or not table.columns.isin(schema.names).any():
        wanted = ", ".join(map(repr, schema.names))
        raise BlobsmithError(f"the table should have some of these columns, once each: {wanted}")
    others = [name for name in table.columns.tolist() if name not in schema.names]
    for name in schema.names:
        if name not in table and (close := closest(name, others)) is not None:
            note(f"the column {name!r} is missing and was drawn; if {close!r} is meant, rename it")
    rows = schema.to_rows(table)
    for name in _beyond_range(schema, rows):
        note(f"column {name!r} has values beyond the model's range, which count as its ends")
    return rows


def summarised(schema: Schema, rows: Rows, by: str, draws: int) -> pd.DataFrame:
    """One row for each run of `draws`. Only numbers and dates have a mean."""
    runs = {name: values.reshape(-1, draws) for name, values in rows.items()}
    modes = {name: _modes(values) for name, values in runs.items()}
    numbers = schema.numbers if by == "mean" else {}
    means = {name: pd.DataFrame(runs[name]).mean(axis=1).to_numpy() for name in numbers}
    table = schema.to_table(modes | means)
    for name, codec in numbers.items():
        if not codec.is_date and table[name].dtype.kind != "m":
            places = codec.decimals
            table[name] = (
                means[name] if places is None else means[name].round(places + _MORE_DECIMALS)
            )
    return table


def _modes(runs: np.ndarray) -> np.ndarray:
    """Of equally frequent values, the one nearest to the median."""
    modes = []
    for run in runs:
        values, counts = np.unique(run, return_counts=True)
        modes.append(values[np.lexsort([np.abs(values - np.median(run)), -counts])[0]])
    return np.array(modes)


def _beyond_range(schema: Schema, rows: Rows) -> list[Name]:
    ranges = {name: one.range for name, one in schema.numbers.items()}
    return [
        name
        for name, (low, high) in ranges.items()
        if ((rows[name] < low) | (rows[name] > high)).any()
    ]
