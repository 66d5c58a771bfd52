"""Training a model of a table."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Self

import numpy as np
import pandas as pd
import torch
from pydantic import Field, model_validator
from torch import Tensor, nn

from blobsmith.arrays import digest
from blobsmith.beta.fitting import Examples, Fitting, Regimen, begun_with, fit_backbone
from blobsmith.beta.model import Sampling
from blobsmith.beta.statistics import Statistics
from blobsmith.beta.tables.cells import Name
from blobsmith.beta.tables.description import TableDescription
from blobsmith.beta.tables.earlier import earlier_regimen, earlier_schema
from blobsmith.beta.tables.model import TableModel
from blobsmith.beta.tables.network import Architecture
from blobsmith.beta.tables.notation import DateOrder, DecimalMark, Notation
from blobsmith.beta.tables.rules.kinds import Draft
from blobsmith.beta.tables.rules.reading import chosen_rules
from blobsmith.beta.tables.schema import MAX_VALUES, Schema, check_among, check_names
from blobsmith.diffusion.preconditioning import Inner
from blobsmith.errors import BlobsmithError
from blobsmith.notes import note
from blobsmith.progress import Progress
from blobsmith.training.loop import seeded

MAX_COORDINATES = 2000
_LEAST_ROWS, _SMALL_TABLE = 10, 1000
_BATCH, _MOST_ITERATIONS = 256, 6000
_PASSES = 150  # Over a small table. With many more, the model would learn its rows by heart.
_MATCHED_ROWS = 1024, 16_384  # The least and the most; otherwise twice the table's.

_Finite = Annotated[float, Field(allow_inf_nan=False)]


class TableFitting(Fitting):
    bounds: dict[Name, tuple[_Finite, _Finite]] = Field(default_factory=dict)
    categorical: tuple[Name, ...] = ()
    continuous: tuple[Name, ...] = ()
    drop: tuple[Name, ...] = ()
    identifier: tuple[Name, ...] = ()
    rule: tuple[str, ...] = ()
    no_rule: tuple[str, ...] = ()
    decimal: DecimalMark | None = None
    dates: DateOrder | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for name, (low, high) in self.bounds.items():
            if low >= high:
                raise ValueError(f"the bounds of {name!r} must rise, got {low:g} to {high:g}")
        return self


def fit_table(
    table: pd.DataFrame,
    notation: Notation,
    asked: TableFitting,
    network: nn.Module | None,
    folder: Path,
    progress: Progress,
) -> TableModel:
    _check(table, asked)
    table = table.drop(columns=[*asked.drop])
    if earlier := _earlier_run(table, notation, asked, folder):
        return _trained(earlier, table, earlier_regimen(len(table)), asked, None, folder, progress)

    schema = Schema.of(table, asked.bounds, asked.categorical, asked.continuous, asked.identifier)
    if schema.identifiers:
        note(
            f"new rows get made-up {', '.join(map(repr, schema.identifiers))}; "
            "--categorical COLUMN would copy a column's values"
        )
    if not 0 < schema.width <= min(MAX_COORDINATES, MAX_VALUES // len(table)):
        raise BlobsmithError(
            f"the table has {len(table):,} rows of {schema.width:,} numbers and categories; a row "
            f"needs 1 to {MAX_COORDINATES:,}, and the limit in all is {MAX_VALUES:,}"
        )
    rows = schema.to_rows(table)
    real = Draft(schema.codecs, rows, {}, np.random.default_rng(0))
    rules = chosen_rules(real, asked.rule, asked.no_rule)

    is_small = len(table) < _SMALL_TABLE
    architecture = Architecture(width=128 if schema.width <= 128 else 256, blocks=3 - is_small)
    regimen = Regimen(
        iterations=min(_PASSES * len(table) // _BATCH, _MOST_ITERATIONS),
        batch_size=_BATCH,
        learning_rate=1e-2 if is_small else 6e-3,
        optimiser="muon",
        averaged_examples=10 * _BATCH,
        validated=not asked.iterations,
    )
    description = TableDescription(
        method=asked.method,
        architecture=architecture if network is None else None,
        table=schema,
        notation=notation,
        choices=asked.choices,
        extrapolates=True,
    )
    model = _trained(description, table, regimen, asked, network, folder, progress)

    count = int(np.clip(2 * len(table), *_MATCHED_ROWS))
    sampling = Sampling(count=count, steps=model.usual_steps, seed=2**62 + asked.seed // 2)
    drawn = model.coordinates(sampling, None, lambda _, share: progress("Calibrating", share))
    learned = {"table": schema.matched(drawn, rows), "rules": rules}
    model.description = description.model_copy(update=learned)
    return model


def _trained(
    description: TableDescription,
    table: pd.DataFrame,
    regimen: Regimen,
    asked: TableFitting,
    network: nn.Module | None,
    folder: Path,
    progress: Progress,
) -> TableModel:
    data, run = _encoded(description, table)
    with seeded(asked.seed):
        model = TableModel(description, Statistics.of(data), network)

    def batches(
        backbone: Callable[..., Tensor], indices: Tensor, rng: torch.Generator
    ) -> tuple[Tensor, Inner]:
        return data[indices].to(rng.device), backbone

    examples = Examples(count=len(data), batches=batches, digest=run)
    fit_backbone(model.backbone, model.diffusion, examples, regimen, asked, folder, progress)
    return model


def _earlier_run(
    table: pd.DataFrame, notation: Notation, asked: TableFitting, folder: Path
) -> TableDescription | None:
    """The description under which format 1 began the run in `folder`, if it did."""
    if not asked.overwrite and (begun := begun_with(folder)):
        with suppress(BlobsmithError):
            description = TableDescription(
                method=asked.method,
                architecture=Architecture(),
                table=earlier_schema(table, asked.bounds, asked.categorical, asked.continuous),
                notation=notation.model_copy(update={"spellings": {}}),
                choices=asked.choices,
            )
            return description if _encoded(description, table)[1] == begun else None
    return None


def _check(table: pd.DataFrame, asked: TableFitting) -> None:
    check_names(table)
    if len(table) < _LEAST_ROWS:
        raise BlobsmithError(f"the table has {len(table)} rows; a model needs {_LEAST_ROWS}")
    named = (*asked.bounds, *asked.categorical, *asked.continuous, *asked.drop, *asked.identifier)
    check_among(named, table.columns.tolist())


def _encoded(description: TableDescription, table: pd.DataFrame) -> tuple[Tensor, str]:
    """With a digest that tells this run from others.

    An empty cell borrows a random row's value. Its mark tells the model to expect just that.
    """
    schema, rng = description.table, np.random.default_rng(0)
    coordinates = schema.encode(schema.to_rows(table))
    for column, own in schema.split(coordinates):
        if column.has_gaps and (empty := np.isnan(own).any(axis=1)).any():
            own[empty, :-1] = rng.choice(own[~empty, :-1], empty.sum())
    data = torch.from_numpy(coordinates).float()
    return data, digest(data.numpy(), description.model_dump_json())
