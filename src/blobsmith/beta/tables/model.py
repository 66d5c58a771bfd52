"""A trained model of a table."""

from collections.abc import Mapping
from itertools import count
from typing import Any, Literal

import numpy as np
import pandas as pd
import torch
from pydantic import Field
from torch import nn

from blobsmith.beta.diffusion import Diffusion, ExtrapolatingDiffusion, FewStepDiffusion
from blobsmith.beta.model import OWN_NETWORK, Model, Sampling
from blobsmith.beta.statistics import Statistics
from blobsmith.beta.tables import conditions
from blobsmith.beta.tables.cells import Coordinates, Name
from blobsmith.beta.tables.description import TableDescription
from blobsmith.beta.tables.network import TableNetwork
from blobsmith.beta.tables.rules.kinds import Draft, mend
from blobsmith.beta.tables.schema import MAX_VALUES, Rows
from blobsmith.diffusion.given import Given
from blobsmith.errors import BlobsmithError
from blobsmith.notes import note
from blobsmith.progress import Progress, no_progress
from blobsmith.validation import Request, one_line_errors

_LEAST_NOISE = 0.002
_ROWS_AT_ONCE = 1024
_MOST_REDRAWS = 30


class _Summary(Request):
    by: Literal["draw", "mean", "mode"]
    draws: int = Field(ge=1, le=10_000)


class TableModel(Model[TableDescription]):
    @property
    def rules(self) -> list[str]:
        """What holds in every new row."""
        return [*map(str, self.description.rules)]

    def sample(
        self,
        count: int,
        *,
        given: Mapping[Name, Any] | None = None,
        steps: int | None = None,
        seed: int | None = None,
        progress: Progress | None = None,
    ) -> pd.DataFrame:
        """New rows, with the columns and types of the table, and with empty cells as often.

        Every row has the `given` values. Without a seed, each call goes on to new rows.
        """
        schema, sampling = self.description.table, self._sampling(count, steps, seed)
        self._check_size(count)
        known = conditions.given_rows(self.description, given or {}, count)
        return schema.to_table(self._rows(sampling, known, None, progress or no_progress))

    def impute(
        self,
        table: pd.DataFrame,
        *,
        by: Literal["draw", "mean", "mode"] = "draw",
        draws: int = 64,
        steps: int | None = None,
        seed: int = 0,
        progress: Progress | None = None,
    ) -> pd.DataFrame:
        """A copy whose empty cells are drawn given the rest of their row.

        The `mean` or `mode` of several `draws` predicts them better, but varies too little.
        A column that the table lacks counts as empty. One that the model lacks is left alone.
        """
        with one_line_errors():
            summary = _Summary(by=by, draws=draws)
        schema, sampling = self.description.table, self._sampling(len(table), steps, seed)
        rows = conditions.known_rows(schema, table)
        names = [name for name in rows if name not in schema.identifiers]
        wanting = np.flatnonzero(np.isnan([rows[name] for name in names]).any(axis=0))
        own, filled = table.reindex(columns=names).reset_index(drop=True), table.copy()
        drawn = own[:0]
        if len(wanting):
            draws = 1 if summary.by == "draw" else summary.draws
            self._check_size(len(wanting) * draws)
            known = {name: values[wanting].repeat(draws) for name, values in rows.items()}
            sampling = sampling.model_copy(update={"count": len(wanting) * draws})
            rows = self._rows(sampling, known, True, progress or no_progress)
            drawn = conditions.summarised(schema, rows, summary.by, draws).set_axis(wanting)
        for name in names:
            if own[name].isna().any():
                filled[name] = _completed(own[name], drawn[name]).set_axis(table.index)
        blank = [name for name in schema.names if name not in [*schema.codecs, *filled]]
        return filled.reindex(columns=[*filled, *blank])

    def coordinates(
        self, sampling: Sampling, known: Coordinates | None, progress: Progress
    ) -> Coordinates:
        """What the network draws. In `known`, NaN stands for what is not."""
        given = None
        if known is not None and not np.isnan(known).all():
            values = torch.from_numpy(known).float()
            given = Given(values.nan_to_num(0.5), ~values.isnan())
        network = self.diffusion.network(self.backbone)
        drawn = self._draw(lambda _: network, sampling, _ROWS_AT_ONCE, given, progress)
        return drawn.numpy().astype(np.float64)

    def _rows(
        self, sampling: Sampling, known: Rows, filled: bool | None, progress: Progress
    ) -> Rows:
        """A row that can't be mended to keep the rules is drawn again."""
        schema, rules = self.description.table, self.description.rules
        rows = {name: values.copy() for name, values in known.items()}
        rng, pending = np.random.default_rng(sampling.seed), np.arange(sampling.count)
        for attempt in count():
            asked = {name: values[pending] for name, values in known.items()}
            drawn = schema.decode(
                self.coordinates(sampling, schema.encode(asked, filled), progress)
            )
            free = {name: np.isnan(values) for name, values in asked.items()}
            drawn = {name: np.where(free[name], drawn[name], asked[name]) for name in drawn}
            mend(rules, draft := Draft(schema.codecs, drawn, dict(free), rng))
            for name, values in drawn.items():
                rows[name][pending] = values
            broken = {
                str(rule): rule.broken(draft)
                & np.any([free[name] for name in rule.columns], axis=0)
                for rule in rules
            }
            pending = pending[np.any([*broken.values()], axis=0)] if rules else pending[:0]
            if not len(pending) or attempt == _MOST_REDRAWS:
                break
            again = {"count": len(pending), "seed": int(rng.integers(2**63))}
            sampling, progress = sampling.model_copy(update=again), no_progress
        for rule, where in broken.items():
            if where.any():
                note(f"the rule {rule} could not be kept in {where.sum():,} of the rows drawn")
        return rows

    def _check_size(self, rows: int) -> None:
        schema = self.description.table
        if rows > (most := MAX_VALUES // max(schema.width, len(schema.columns))):
            raise BlobsmithError(f"this model draws at most {most:,} rows at a time")

    def _build_backbone(self) -> nn.Module:
        if self.description.architecture is None:
            raise BlobsmithError(OWN_NETWORK)
        return TableNetwork(self.description.architecture, self.description.table.width)

    def _build_diffusion(self, statistics: Statistics) -> Diffusion:
        about = self.description
        design = ExtrapolatingDiffusion if about.extrapolates else FewStepDiffusion
        return design.of(about.method, statistics, _LEAST_NOISE, about.choices)


def _completed(given: pd.Series, drawn: pd.Series) -> pd.Series:
    """In the type of the given cells if they have the model's, which then holds them all."""
    cells = given.astype(object).fillna(drawn.astype(object)).infer_objects()
    return cells.astype(given.dtype) if given.dtype == drawn.dtype else cells
