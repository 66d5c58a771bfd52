"""The columns of a run that format 1 began, which must be encoded as they were then to go on."""

import numpy as np
import pandas as pd

from blobsmith.beta.fitting import Regimen
from blobsmith.beta.tables.categories import Categories
from blobsmith.beta.tables.cells import Name, present, type_name
from blobsmith.beta.tables.numbers import Numbers, as_floats, decimals_of, tick_of
from blobsmith.beta.tables.scale import Scale
from blobsmith.beta.tables.schema import Bounds, Codec, Column, Schema

_QUANTILES, _FEW_VALUES = 32, 32
_ATOM_WIDTH = 0.2  # Beside 1 for all the other values' mass, and 1 for their range.


def earlier_regimen(rows: int) -> Regimen:
    iterations = min(200 * rows // 256, 8000)
    return Regimen(
        iterations=iterations, batch_size=256, learning_rate=3e-3, calibration_examples=4096
    )


def earlier_schema(
    table: pd.DataFrame, bounds: Bounds, categorical: tuple[Name, ...], continuous: tuple[Name, ...]
) -> Schema:
    columns = []
    for name in table.columns.tolist():
        cells = present(table[name])
        codec: Codec | None = None
        if len(cells) and cells.dtype.kind in "iufmM" and name not in categorical:
            codec = _numbers(cells, bounds.get(name), name in continuous)
        elif len(cells):
            codec = Categories.of(cells)
        columns.append(Column(name=name, codec=codec, has_gaps=len(cells) < len(table)))
    return Schema(columns=tuple(columns))


def _numbers(cells: pd.Series, bounds: tuple[float, float] | None, continuous: bool) -> Numbers:
    data = as_floats(cells)
    low, high = bounds or (data.min(), data.max())
    atoms = _atoms(data, (0, low, high)) if not continuous or low == high else data[:0]
    tick = tick_of(cells) if cells.dtype.kind in "mM" else 1
    return Numbers(
        dtype=type_name(cells),
        scale=_scale(data, low, high, atoms),
        decimals=None if continuous and cells.dtype.kind == "f" else decimals_of(cells),
        tick=tick,
    )


def _atoms(data: np.ndarray, special: tuple[float, ...]) -> np.ndarray:
    values, counts = np.unique(data, return_counts=True)
    if len(values) <= min(_FEW_VALUES, len(data) / 4) or len(values) == 1:
        return values
    frequent = counts >= max(len(data) / _FEW_VALUES, 5)
    return values[frequent | (np.isin(values, special) & (counts >= 3))]


def _scale(data: np.ndarray, low: float, high: float, atoms: np.ndarray) -> Scale:
    rest = np.sort(data[~np.isin(data, atoms)])
    knots, widths, room = atoms, np.zeros(len(atoms))[1:], np.full(len(atoms), _ATOM_WIDTH)
    if len(rest):
        quantiles = np.quantile(rest, np.linspace(0, 1, _QUANTILES + 1), method="nearest")
        knots = np.unique([low, high, *atoms, *quantiles])
        below, up_to = (np.searchsorted(rest, knots, side) for side in ("left", "right"))
        mass = np.diff(below + up_to) / (2 * len(data))
        between_atoms = np.isin(knots[:-1], atoms) & np.isin(knots[1:], atoms) & (mass == 0)
        widths = np.where(between_atoms, 0, mass + np.diff(knots) / (high - low))
        room = room.clip(max=[2 * (data == atom).mean() for atom in atoms])

    values = np.sort(np.concatenate([knots, atoms]))
    steps, is_atom = np.empty(len(values) - 1), np.diff(values) == 0
    steps[is_atom], steps[~is_atom] = room, widths
    places = np.concatenate([[0], steps.cumsum()])
    return Scale(values=values.tolist(), places=(places / places[-1]).tolist())
