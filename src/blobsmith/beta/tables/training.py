"""Training a model of a table."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from pydantic import Field
from torch import Tensor, nn

from blobsmith.arrays import digest
from blobsmith.beta.model import Sampling
from blobsmith.beta.statistics import Statistics
from blobsmith.beta.tables import migration
from blobsmith.beta.tables.cells import Rows
from blobsmith.beta.tables.census import take_census
from blobsmith.beta.tables.description import HeldOut, TableDescription
from blobsmith.beta.tables.model import TableModel
from blobsmith.beta.tables.network import Architecture
from blobsmith.beta.tables.notation import DecimalMark, Notation
from blobsmith.beta.tables.rules.kinds import Draft, Rule
from blobsmith.beta.tables.rules.syntax import chosen_rules
from blobsmith.beta.tables.schema import (
    MAX_COORDINATES,
    MAX_VALUES,
    Schema,
    check_among,
    check_names,
)
from blobsmith.beta.tables.survey import Roles, survey
from blobsmith.beta.training import (
    Examples,
    Hyperparameters,
    TrainingSettings,
    begun_with,
    fit_backbone,
)
from blobsmith.diffusion.preconditioning import Inner
from blobsmith.errors import BlobsmithError
from blobsmith.progress import Progress
from blobsmith.training.loop import seeded

_LEAST_ROWS, _SMALL_TABLE = 10, 1000
_BATCH, _MOST_ITERATIONS = 256, 6000
_PASSES = 150  # Over a small table. With many more, the model would learn its rows by heart.
_MATCHED_ROWS = 1024, 16_384  # The least and the most; otherwise twice the table's.


class TableSettings(TrainingSettings, Roles):
    rule: tuple[str, ...] = ()
    no_rule: tuple[str, ...] = ()
    hold_out: float = Field(default=0.1, ge=0, le=0.5)
    decimal: DecimalMark | None = None


def fit_table(
    table: pd.DataFrame,
    notation: Notation,
    asked: TableSettings,
    network: nn.Module | None,
    folder: Path,
    progress: Progress,
) -> TableModel:
    _check(table, asked)
    run = _Run(notation, asked, network, folder, progress)
    if model := run.resumed_from_earlier_format(table.drop(columns=[*asked.drop])):
        return migration.without_real_entities(model)

    schema, census, real, learned = survey(table, asked)
    if not schema.width:
        raise BlobsmithError("nothing is left to learn: each column is an identifier or constant")
    if schema.width > min(MAX_COORDINATES, MAX_VALUES // len(table)):
        raise BlobsmithError(
            f"the table has {len(table):,} rows of {schema.width:,} numbers and categories; a row "
            f"may have {MAX_COORDINATES:,}, and the limit in all is {MAX_VALUES:,}"
        )
    rules = chosen_rules(real, census, asked.rule, asked.no_rule)
    held_out = HeldOut.of(real.rows, asked.hold_out, census.subject)
    is_held = held_out.among(real.rows)
    order, held = torch.from_numpy(np.argsort(~is_held, kind="stable")), int(is_held.sum())
    description = run.description(schema, len(table)).model_copy(update={"held_out": held_out})
    data = _encoded(schema, learned)
    model = run.trained(
        description, data, data[order[held:]], order, held, _hyperparameters(len(table))
    )
    run.calibrate(model, {name: values[~is_held] for name, values in learned.items()}, rules)
    return model


@dataclass(frozen=True)
class _Run:
    notation: Notation
    asked: TableSettings
    network: nn.Module | None
    folder: Path
    progress: Progress

    def description(self, schema: Schema, rows: int) -> TableDescription:
        width, blocks = 128 if schema.width <= 128 else 256, 3 - (rows < _SMALL_TABLE)
        return TableDescription(
            method=self.asked.method,
            architecture=Architecture(width=width, blocks=blocks) if self.network is None else None,
            table=schema,
            notation=self.notation,
            choices=self.asked.choices,
            extrapolates=True,
        )

    def trained(
        self,
        description: TableDescription,
        data: Tensor,
        summarised: Tensor,
        order: Tensor,
        held: int,
        hyperparameters: Hyperparameters,
    ) -> TableModel:
        """The first `held` rows in this `order` are held back."""
        with seeded(self.asked.seed):
            model = TableModel(description, Statistics.of(summarised), self.network)

        def batches(
            backbone: Callable[..., Tensor], indices: Tensor, rng: torch.Generator
        ) -> tuple[Tensor, Inner]:
            return data[order[indices]].to(rng.device), backbone

        run = _digest(description, data)
        examples = Examples(count=len(data), batches=batches, digest=run, held_back=held)
        how = hyperparameters, self.asked, self.folder, self.progress
        fit_backbone(model.backbone, model.diffusion, examples, *how)
        return model

    def calibrate(self, model: TableModel, rows: Rows, rules: tuple[Rule, ...]) -> None:
        count = int(np.clip(2 * len(next(iter(rows.values()))), *_MATCHED_ROWS))
        sampling = Sampling(count=count, steps=model.usual_steps, seed=2**62 + self.asked.seed // 2)
        drawn = model.coordinates(sampling, None, lambda _, at: self.progress("Calibrating", at))
        learned = {"table": model.description.table.matched(drawn, rows), "rules": rules}
        model.description = model.description.model_copy(update=learned)

    def resumed_from_earlier_format(self, table: pd.DataFrame) -> TableModel | None:
        """Such a run can only go on in the design that it began with."""
        asked, count = self.asked, len(table)
        if asked.overwrite or not (begun := begun_with(self.folder)):
            return None
        for version, schema in migration.schemas(table, asked):
            description, rows = self.description(schema, count), schema.to_rows(table)
            if version == 1:
                notation = self.notation.model_copy(update={"spellings": {}})
                then = {"architecture": Architecture(), "notation": notation, "extrapolates": False}
                description = description.model_copy(update=then)
            if _digest(description, data := _encoded(schema, rows)) != begun:
                continue
            hyperparameters = (
                migration.hyperparameters(count) if version == 1 else _hyperparameters(count)
            )
            order, held = migration.split(count, validated=version > 1 and not asked.iterations)
            model = self.trained(description, data, data, order, held, hyperparameters)
            if version > 1:
                real, nobody = Draft(schema, rows), take_census(table[[]])
                self.calibrate(model, rows, chosen_rules(real, nobody, asked.rule, asked.no_rule))
            return model
        return None


def _hyperparameters(rows: int) -> Hyperparameters:
    return Hyperparameters(
        iterations=min(_PASSES * rows // _BATCH, _MOST_ITERATIONS),
        batch_size=_BATCH,
        learning_rate=1e-2 if rows < _SMALL_TABLE else 6e-3,
        optimiser="muon",
        averaged_examples=10 * _BATCH,
    )


def _check(table: pd.DataFrame, asked: TableSettings) -> None:
    check_names(table)
    if len(table) < _LEAST_ROWS:
        raise BlobsmithError(f"the table has {len(table)} rows; a model needs {_LEAST_ROWS}")
    named = (*asked.bounds, *asked.categorical, *asked.continuous, *asked.drop, *asked.identifier)
    check_among(named, table.columns.tolist())


def _encoded(schema: Schema, rows: Rows) -> Tensor:
    """An empty cell borrows a random row's value. Its mark tells the model to expect just that."""
    coordinates, rng = schema.encode(rows), np.random.default_rng(0)
    for column, own in schema.split(coordinates):
        if (empty := np.isnan(own).any(axis=1)).any():
            values = own[:, : column.width - column.has_gaps]
            values[empty] = rng.choice(values[~empty], empty.sum())
    return torch.from_numpy(coordinates).float()


def _digest(description: TableDescription, data: Tensor) -> str:
    """It tells this run from others."""
    return digest(data.numpy(), description.model_dump_json())
