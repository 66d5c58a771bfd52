"""Formats 1 and 2: their models, which may hold real entities, and their unfinished runs."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import pandas as pd
import torch

from blobsmith.beta.model import Sampling
from blobsmith.beta.tables.appearance import plainly_identifies
from blobsmith.beta.tables.cells import FEW, Name, filled_columns, type_name
from blobsmith.beta.tables.census import blurred, take_census
from blobsmith.beta.tables.identifiers import Identifiers
from blobsmith.beta.tables.model import TableModel
from blobsmith.beta.tables.numbers import Numbers, as_floats, decimals_of, tick_of
from blobsmith.beta.tables.rules.kinds import Draft, Fixed, Pairs, mend
from blobsmith.beta.tables.scale import Scale
from blobsmith.beta.tables.schema import MAX_COORDINATES, Codec, Schema
from blobsmith.beta.tables.survey import Roles
from blobsmith.beta.training import Hyperparameters
from blobsmith.errors import BlobsmithError
from blobsmith.notes import note
from blobsmith.progress import no_progress

_SURVEYED_ROWS = 1024
_QUANTILES, _FEW_VALUES = 32, 32
_ATOM_WIDTH = 0.2  # Beside 1 for all the other values' mass, and 1 for their range.


def without_real_entities(model: TableModel) -> TableModel:
    """Its table is gone, so they are looked for in rows that it draws."""
    schema, rules = model.description.table, model.description.rules
    places = model.coordinates(Sampling(count=_SURVEYED_ROWS, steps=24, seed=0), None, no_progress)
    unknown = {name: np.full(_SURVEYED_ROWS, np.nan) for name in schema.codecs}
    rows, spare = schema.decode(places, unknown)
    free = {name: np.isnan(values) for name, values in unknown.items()}
    mend(rules, Draft(schema, rows, free, spare, np.random.default_rng(0)))
    table = schema.to_table(rows).drop(columns=schema.identifiers)
    census = take_census(table, least=1)

    codecs: dict[Name, Codec] = {}
    for column, own in schema.split(places):
        name, codec = column.name, column.codec
        if isinstance(codec, Identifiers):
            codecs[name] = codec.detached()
        elif codec and name in census.identifiers:
            known = codec.range if isinstance(codec, Numbers) else range(len(codec.values))
            made_up = Identifiers.after(codec.to_cells(np.array(known, float)).rename(name))
            codecs[name] = made_up.detached().model_copy(update={"width": codec.width})
        elif isinstance(codec, Numbers) and census.entities and table[name].nunique() > FEW:
            # However weakly the network ties a value to an entity, the file lists it.
            values = rows[name][~np.isnan(rows[name])]
            _, kinds, counts = np.unique(values, return_inverse=True, return_counts=True)
            values = blurred(values, (counts[kinds] < len(values) / 10) | (name in census.personal))
            scale = codec.respaced(values).matched(own[:, :1], values, None).drawn
            codecs[name] = codec.model_copy(update={"scale": scale, "drawn": None})
    if census.identifiers or census.entities:
        note(
            "new rows leave out the real entities in this model",
            "model",
            remedy="fit it anew to share its file",
        )
    schema = schema.changed("codec", codecs).model_copy(update={"entities": (*census.entities,)})
    rules = tuple(
        rule
        for rule in rules
        if not {*rule.columns}
        & {*(codecs if isinstance(rule, Fixed | Pairs) else schema.identifiers)}
    )
    model.description = model.description.model_copy(update={"table": schema, "rules": rules})
    return model


def schemas(table: pd.DataFrame, roles: Roles) -> Iterator[tuple[int, Schema]]:
    """As each format made it."""
    cells = filled_columns(table)
    chosen = table, roles.bounds, roles.categorical, roles.continuous
    identifiers = {
        name: Identifiers.after(one)
        for name, one in cells.items()
        if name in roles.identifier or (name not in roles.exempt and plainly_identifies(one, table))
    }
    with suppress(BlobsmithError):
        yield 2, Schema.of(*chosen, identifiers)
        schema, codecs = Schema.of(*chosen, {}), {}
        for name, codec in schema.numbers.items():
            codecs[name] = _numbers(cells[name], codec.bounds, codec.continuous)
        if schema.width <= MAX_COORDINATES:
            yield 1, schema.changed("codec", codecs)


def split(rows: int, *, validated: bool) -> tuple[torch.Tensor, int]:
    """The order of the rows, and how many of the first are held back."""
    if not validated:
        return torch.arange(rows), 0
    return torch.randperm(rows, generator=torch.Generator().manual_seed(0)), min(rows // 10, 2048)


def hyperparameters(rows: int) -> Hyperparameters:
    iterations = min(200 * rows // 256, 8000)
    return Hyperparameters(
        iterations=iterations, batch_size=256, learning_rate=3e-3, calibration_examples=4096
    )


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
