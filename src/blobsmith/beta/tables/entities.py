"""Made-up customers or patients, to whom new rows belong."""

from collections.abc import Collection, Mapping, Sequence
from typing import Annotated, Self

import numpy as np
import pandas as pd
from pydantic import Field

from blobsmith.beta.tables.cells import LEAST_ENTITIES, Name, Rows
from blobsmith.validation import Request

_MOST_SIZES = 64


class Entity(Request):
    key: Name
    columns: tuple[Name, ...]  # The key, and those that it determines.
    sizes: tuple[Annotated[float, Field(ge=1)], ...]  # Each is the mean of several entities'.
    parts: Name | None = None  # The key of what the sizes count, such as orders. Otherwise rows.

    def counted(self, finer: Sequence[Self], members: Mapping[Name, np.ndarray]) -> Self:
        parts = next((one.key for one in reversed(finer) if self.key in one.columns), None)
        own = members[self.key]
        own = own if parts is None else own[np.unique(members[parts], return_index=True)[1]]
        sizes = np.sort(np.unique(own, return_counts=True)[1])
        runs = np.array_split(sizes, np.clip(len(sizes) // LEAST_ENTITIES, 1, _MOST_SIZES))
        means = tuple(float(run.mean()) for run in runs)
        return self.model_copy(update={"sizes": means, "parts": parts})


def gathered(
    entities: Sequence[Entity], rows: Rows, identifiers: Collection[Name], rng: np.random.Generator
) -> Rows:
    """Like rows become one entity's, and take its columns from one of them.

    Dealing out rows that are already drawn keeps each column's distribution, however few the
    entities. The finer entities come first.
    """
    rows, count = dict(rows), len(next(iter(rows.values())))
    leaders: dict[Name | None, np.ndarray] = {None: np.arange(count)}
    for entity in entities:
        parts, part_of_row = np.unique(leaders[entity.parts], return_inverse=True)
        columns = [rows[name][parts] * (name not in identifiers) for name in entity.columns]
        order = np.lexsort(sorted(columns, key=lambda values: -len(pd.unique(values))))
        sizes = (rng.choice(entity.sizes, len(parts)) + rng.random(len(parts))).astype(int)
        starts = np.append(0, sizes.cumsum()[sizes.cumsum() < len(parts)])
        sizes = np.diff(starts, append=len(parts))
        chosen = parts[order[starts + rng.integers(sizes)]].repeat(sizes)
        leaders[entity.key] = leader = chosen[np.argsort(order)][part_of_row]
        rows |= {name: rows[name][leader] for name in entity.columns}
    return rows
