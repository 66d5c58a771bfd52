"""What rows give away about the real entities that a model learned from."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from blobsmith.beta.tables.cells import Name, present

_MOST_COMBINED = 12


def real_identifiers(rows: pd.DataFrame, training: pd.DataFrame, name: Name) -> float:
    """The share of rows with a training row's value."""
    ours, theirs = (present(one[name]).convert_dtypes().astype(str) for one in (rows, training))
    return ours.isin(theirs).sum() / len(rows)


def combinations_of(training: pd.DataFrame, entities: Sequence[Sequence[Name]]) -> list[list[Name]]:
    """Each entity's attributes, and the pairs among the columns that vary most."""
    names: list[Name] = [*training.columns]
    varied = training.nunique().nlargest(_MOST_COMBINED).index
    attributes = [tuple(name for name in names if name in own) for own in entities]
    pairs = combinations([name for name in names if name in varied], 2)
    return [[*one] for one in dict.fromkeys([*attributes, *pairs]) if one]


def singling_out(
    rows: pd.DataFrame, training: pd.DataFrame, members: np.ndarray, names: list[Name]
) -> float:
    """The share of rows whose values in these columns are those of exactly one training entity."""
    joined = pd.concat([training[names], rows[names]], ignore_index=True)
    kinds = joined.groupby(names).ngroup().to_numpy()  # NaN where a cell is empty.
    holders = pd.Series(members).groupby(kinds[: len(training)]).nunique()
    return float(np.isin(kinds[len(training) :], holders.index[holders == 1]).mean())
