"""A trained model of a table."""

from collections.abc import Collection, Mapping
from typing import Any, Literal

import numpy as np
import pandas as pd
import torch
from pydantic import Field
from torch import nn

from blobsmith.beta.diffusion import Diffusion, ExtrapolatingDiffusion, FewStepDiffusion
from blobsmith.beta.model import OWN_NETWORK, SCORED_STEPS, Model, Sampling
from blobsmith.beta.statistics import Statistics
from blobsmith.beta.tables import conditions
from blobsmith.beta.tables.cells import Coordinates, Name, Rows
from blobsmith.beta.tables.description import TableDescription
from blobsmith.beta.tables.entities import gathered
from blobsmith.beta.tables.network import TableNetwork
from blobsmith.beta.tables.rules.kinds import Draft, mend
from blobsmith.beta.tables.schema import MAX_VALUES
from blobsmith.beta.tables.scoring import scored_coordinates
from blobsmith.diffusion.given import Given
from blobsmith.errors import BlobsmithError
from blobsmith.notes import note
from blobsmith.progress import Progress, no_progress
from blobsmith.validation import Request, one_line_errors

_LEAST_NOISE = 0.002
_ROWS_AT_ONCE = 1024
_MOST_REDRAWS = 30
_MOST_MOVED = 0.1  # Of a coordinate, before the rest of its row no longer suits it.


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
        rows = self._rows(sampling, known, None, progress or no_progress)
        rows |= {name: rows[name] + np.arange(count) for name in schema.identifiers}
        if schema.entities:
            rows = self._of_entities(rows, sampling, known, progress or no_progress)
        for name in schema.identifiers:
            rows[name] = np.where(np.isnan(rows[name]), np.nan, pd.factorize(rows[name])[0])
        for name in schema.unique:
            low, high = (codec := schema.numbers[name]).range
            if count > high - low + 1:
                note(
                    f"{name!r} can't stay unique in its range",
                    remedy="fit it with {identifier} or wider {bounds}",
                )
            elif np.isnan(known[name]).all():
                rows[name] = codec.spread_out(rows[name])
        self._note_broken(rows, known)
        return schema.to_table(rows)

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
            self._note_broken(rows, known)
            drawn = conditions.summarised(schema, rows, summary.by, draws).set_axis(wanting)
        for name in names:
            if own[name].isna().any():
                filled[name] = _completed(own[name], drawn[name]).set_axis(table.index)
        blank = [name for name in schema.names if name not in [*schema.codecs, *filled]]
        return filled.reindex(columns=[*filled, *blank])

    def score_samples(
        self,
        rows: pd.DataFrame,
        *,
        steps: int = SCORED_STEPS,
        seed: int = 0,
        progress: Progress | None = None,
    ) -> np.ndarray:
        """A lower bound on each row's log-density, in nats. An outlier's is low."""
        sampling = self._sampling(len(rows), steps, seed)
        self._check_size(len(rows))

        def usual() -> Coordinates:
            return self.coordinates(self._sampling(_ROWS_AT_ONCE, None, seed), None, no_progress)

        data = torch.from_numpy(scored_coordinates(self.description.table, rows, usual)).float()
        network = self.diffusion.network(self.backbone)
        return self._score(
            lambda _: network, data, sampling, _ROWS_AT_ONCE, progress or no_progress
        )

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
        self,
        sampling: Sampling,
        known: Rows,
        filled: bool | None,
        progress: Progress,
        settled: Collection[Name] = (),
    ) -> Rows:
        """A row that can't be mended to keep the rules is drawn again."""
        schema, rules = self.description.table, self.description.rules
        rows = {name: values.copy() for name, values in known.items()}
        rng, pending = np.random.default_rng(sampling.seed), np.arange(sampling.count)
        for _ in range(1 + _MOST_REDRAWS):
            asked = {name: values[pending] for name, values in known.items()}
            places = self.coordinates(sampling, schema.encode(asked, filled, settled), progress)
            drawn, spare = schema.decode(places, asked)
            drawn |= {name: asked[name] for name in settled}
            free = {name: np.isnan(asked[name]) & (name not in settled) for name in asked}
            mend(rules, Draft(schema, drawn, dict(free), spare, rng))
            for name, values in drawn.items():
                rows[name][pending] = values
            if not len(pending := pending[self._broken(drawn, free).any(axis=0)]):
                break
            sampling, progress = _anew(sampling, len(pending), rng), no_progress
        return rows

    def _of_entities(self, rows: Rows, sampling: Sampling, known: Rows, progress: Progress) -> Rows:
        """A row that is unlike its entity is drawn again, given that entity."""
        schema, rng = self.description.table, np.random.default_rng([sampling.seed, 1])
        before, rows = schema.encode(rows), gathered(schema.entities, rows, schema.identifiers, rng)
        settled = {name for entity in schema.entities for name in entity.columns}
        free = {name: np.isnan(known[name]) & (name not in settled) for name in known}
        unlike = (np.abs(schema.encode(rows) - before) > _MOST_MOVED).any(axis=1)
        if (unlike := unlike | self._broken(rows, free).any(axis=0)).any():
            asked = {name: (rows if name in settled else known)[name][unlike] for name in rows}
            again = self._rows(_anew(sampling, unlike.sum(), rng), asked, None, progress, settled)
            for name in {*schema.identifiers} - settled:
                again[name] += np.flatnonzero(unlike)
            for name, values in again.items():
                rows[name][unlike] = values
        return rows

    def _broken(self, rows: Rows, free: dict[Name, np.ndarray]) -> np.ndarray:
        """Rules × rows. Given cells may break a rule among themselves."""
        draft, rules = Draft(self.description.table, rows), self.description.rules
        broken = [one.broken(draft) & np.any([free[n] for n in one.columns], 0) for one in rules]
        return np.array(broken, bool).reshape(len(rules), len(next(iter(rows.values()))))

    def _note_broken(self, rows: Rows, known: Rows) -> None:
        counts = self._broken(rows, {name: np.isnan(known[name]) for name in known}).sum(axis=1)
        for rule, count in zip(self.rules, counts, strict=True):
            if count:
                note(f"the rule {rule} could not be kept in {count:,} of the rows drawn")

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


def _anew(sampling: Sampling, count: int, rng: np.random.Generator) -> Sampling:
    return sampling.model_copy(update={"count": int(count), "seed": int(rng.integers(2**63))})


def _completed(given: pd.Series, drawn: pd.Series) -> pd.Series:
    """In the type of the given cells if they have the model's, which then holds them all."""
    cells = given.astype(object).fillna(drawn.astype(object)).infer_objects()
    return cells.astype(given.dtype) if given.dtype == drawn.dtype else cells
