"""What rows give away about the real entities that a model learned from."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from blobsmith.beta.tables.cells import Name, present

_MOST_COMBINED, _MOST_LISTED = 12, 5


def real_identifiers(rows: pd.DataFrame, training: pd.DataFrame, name: Name) -> float:
    """The share of rows with a training row's value."""
    ours, theirs = (present(one[name]).convert_dtypes().astype(str) for one in (rows, training))
    return ours.isin(theirs).sum() / len(rows)


def worst_combinations(
    new: pd.DataFrame,
    held_out: pd.DataFrame,
    training: pd.DataFrame,
    members: np.ndarray,
    entities: Sequence[Sequence[Name]],
) -> dict[tuple[Name, ...], list[float]]:
    """Each entity's attributes, and the pairs by which new rows most outdo held-out ones."""
    names: list[Name] = [*training.columns]
    varied = training.nunique().nlargest(_MOST_COMBINED).index
    attributes = [own for one in entities if (own := tuple(n for n in names if n in one))]
    pairs = [*combinations([name for name in names if name in varied], 2)]
    shares = {
        one: [singling_out(rows, training, members, [*one]) for rows in (new, held_out)]
        for one in (*attributes, *pairs)
    }
    pairs.sort(key=lambda pair: shares[pair][1] - shares[pair][0])
    return {one: shares[one] for one in (*attributes, *pairs[:_MOST_LISTED])}


def singling_out(
    rows: pd.DataFrame, training: pd.DataFrame, members: np.ndarray, names: list[Name]
) -> float:
    """The share of rows whose values in these columns are those of exactly one training entity."""
    joined = pd.concat([training[names], rows[names]], ignore_index=True)
    kinds = joined.groupby(names).ngroup().to_numpy()  # NaN where a cell is empty.
    holders = pd.Series(members).groupby(kinds[: len(training)]).nunique()
    return float(np.isin(kinds[len(training) :], holders.index[holders == 1]).mean())
