"""Training a model of a table."""

import difflib
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Self

import numpy as np
import pandas as pd
import torch
from pydantic import Field, model_validator
from torch import Tensor

from blobsmith.arrays import digest
from blobsmith.beta.fitting import Examples, Fitting, Regimen, fit_backbone
from blobsmith.beta.statistics import Statistics
from blobsmith.beta.tables.model import TableDescription, TableModel
from blobsmith.beta.tables.network import Architecture
from blobsmith.beta.tables.notation import DecimalMark, Notation
from blobsmith.beta.tables.schema import MAX_VALUES, Name, Schema, check_names
from blobsmith.diffusion.preconditioning import Inner
from blobsmith.errors import BlobsmithError
from blobsmith.progress import Progress
from blobsmith.training.loop import seeded

MAX_COORDINATES = 2000
_LEAST_ROWS = 10
_BATCH, _MOST_ITERATIONS = 256, 8000
_PASSES = 200  # Over a small table. With many more, the model would learn its rows by heart.

_Finite = Annotated[float, Field(allow_inf_nan=False)]


class TableFitting(Fitting):
    bounds: dict[Name, tuple[_Finite, _Finite]] = Field(default_factory=dict)
    categorical: tuple[Name, ...] = ()
    continuous: tuple[Name, ...] = ()
    drop: tuple[Name, ...] = ()
    decimal: DecimalMark | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for name, (low, high) in self.bounds.items():
            if low >= high:
                raise ValueError(f"the bounds of {name!r} must rise, got {low:g} to {high:g}")
        return self


def fit_table(
    table: pd.DataFrame, notation: Notation, asked: TableFitting, folder: Path, progress: Progress
) -> TableModel:
    _check(table, asked)
    table = table.drop(columns=[*asked.drop])
    schema = Schema.of(table, asked.bounds, asked.categorical, asked.continuous)
    if not 0 < schema.width <= min(MAX_COORDINATES, MAX_VALUES // len(table)):
        raise BlobsmithError(
            f"the table has {len(table):,} rows of {schema.width:,} numbers and categories; a row "
            f"needs 1 to {MAX_COORDINATES:,}, and the limit in all is {MAX_VALUES:,}"
        )
    data = torch.from_numpy(_with_stand_ins(schema, schema.encode(table))).float()
    description = TableDescription(
        method=asked.method, architecture=Architecture(), table=schema, notation=notation
    )
    with seeded(asked.seed):
        model = TableModel(description, Statistics.of(data))

    def batches(
        backbone: Callable[..., Tensor], indices: Tensor, rng: torch.Generator
    ) -> tuple[Tensor, Inner]:
        return data[indices].to(rng.device), backbone

    regimen = Regimen(
        iterations=min(_PASSES * len(data) // _BATCH, _MOST_ITERATIONS),
        batch_size=_BATCH,
        learning_rate=3e-3,
        calibration_examples=4096,
    )
    run = digest(data.numpy(), description.model_dump_json())
    examples = Examples(count=len(data), batches=batches, digest=run)
    fit_backbone(model.backbone, model.diffusion, examples, regimen, asked, folder, progress)
    return model


def _check(table: pd.DataFrame, asked: TableFitting) -> None:
    names = table.columns.tolist()
    check_names(table)
    if len(table) < _LEAST_ROWS:
        raise BlobsmithError(f"the table has {len(table)} rows; a model needs {_LEAST_ROWS}")
    for name in (*asked.bounds, *asked.categorical, *asked.continuous, *asked.drop):
        if name not in names:
            close = difflib.get_close_matches(str(name), map(str, names), n=1)
            hint = f"did you mean {close[0]!r}?" if close else f"it has {names}"
            raise BlobsmithError(f"the table has no column {name!r}; {hint}")


def _with_stand_ins(schema: Schema, coordinates: np.ndarray) -> np.ndarray:
    """An empty cell borrows a random row's value. Its mark tells the model to expect just that."""
    rng = np.random.default_rng(0)
    for column, own in schema.split(coordinates):
        if column.has_gaps and (empty := np.isnan(own).any(axis=1)).any():
            own[empty, :-1] = rng.choice(own[~empty, :-1], empty.sum())
    return coordinates
