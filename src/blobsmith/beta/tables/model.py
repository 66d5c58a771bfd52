"""A trained model of a table."""

from typing import Literal

import numpy as np
import pandas as pd
import torch
from torch import nn

from blobsmith.beta.choices import Method
from blobsmith.beta.diffusion import Diffusion, FewStepDiffusion
from blobsmith.beta.model import Model, Sampling
from blobsmith.beta.statistics import Statistics
from blobsmith.beta.tables.network import Architecture, TableNetwork
from blobsmith.beta.tables.notation import Notation
from blobsmith.beta.tables.schema import MAX_VALUES, Schema
from blobsmith.diffusion.given import Given
from blobsmith.errors import BlobsmithError
from blobsmith.progress import Progress, no_progress
from blobsmith.validation import Request, one_line_errors

_LEAST_NOISE = 0.002
_ROWS_AT_ONCE = 1024


class TableDescription(Request):
    kind: Literal["table"] = "table"
    method: Method
    architecture: Architecture
    table: Schema
    notation: Notation


class TableModel(Model[TableDescription]):
    def sample(
        self,
        count: int,
        *,
        steps: int | None = None,
        seed: int = 0,
        progress: Progress | None = None,
    ) -> pd.DataFrame:
        """New rows, with the columns and types of the table, and with empty cells as often."""
        with one_line_errors():
            sampling = Sampling(count=count, steps=self._steps(steps), seed=seed)
        return self._rows(sampling, None, progress or no_progress)

    def impute(
        self,
        table: pd.DataFrame,
        *,
        steps: int | None = None,
        seed: int = 0,
        progress: Progress | None = None,
    ) -> pd.DataFrame:
        """A copy whose empty cells are drawn given the rest of their row.

        A column that the table lacks counts as empty. One that the model lacks is left alone.
        """
        with one_line_errors():
            sampling = Sampling(count=len(table), steps=self._steps(steps), seed=seed)
        schema = self.description.table
        names = [column.name for column in schema.columns]
        if not table.columns.is_unique or not table.columns.isin(names).any():
            wanted = ", ".join(map(repr, names))
            raise BlobsmithError(
                f"the table should have some of these columns, once each: {wanted}"
            )
        own = table.reindex(columns=names).reset_index(drop=True)
        values = torch.from_numpy(schema.encode(own, as_filled=True)).float()
        given = Given(values.nan_to_num(0.5), ~values.isnan())
        drawn = self._rows(sampling, given, progress or no_progress)

        filled = table.copy()
        for name in names:
            cells = own[name].astype(object).fillna(drawn[name].astype(object)).infer_objects()
            filled[name] = _like(cells, own[name], drawn[name]).set_axis(table.index)
        return filled

    def _rows(self, sampling: Sampling, given: Given | None, progress: Progress) -> pd.DataFrame:
        schema = self.description.table
        if sampling.count > (most := MAX_VALUES // max(schema.width, len(schema.columns))):
            raise BlobsmithError(f"this model draws at most {most:,} rows at a time")
        network = self.diffusion.network(self.backbone)
        drawn = self._draw(lambda _: network, sampling, _ROWS_AT_ONCE, given, progress)
        return schema.decode(drawn.numpy().astype(np.float64))

    def _build_backbone(self) -> nn.Module:
        return TableNetwork(self.description.architecture, self.description.table.width)

    def _build_diffusion(self, statistics: Statistics) -> Diffusion:
        return FewStepDiffusion.of(self.description.method, statistics, _LEAST_NOISE)


def _like(cells: pd.Series, given: pd.Series, drawn: pd.Series) -> pd.Series:
    """In the type of the given cells if they have the model's, which then holds them all."""
    return cells.astype(given.dtype) if given.dtype == drawn.dtype else cells
