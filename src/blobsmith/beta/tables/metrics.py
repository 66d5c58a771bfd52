"""How real a model's rows look, how useful they are, and how near they lie to those it learned."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.metrics import balanced_accuracy_score, r2_score
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold, cross_val_score
from sklearn.neighbors import NearestNeighbors

from blobsmith.beta.tables.cells import Name, present
from blobsmith.beta.tables.numbers import as_floats

_FOLDS, _MOST_REPEATS = 3, 10


def comparable(tables: Sequence[pd.DataFrame]) -> list[pd.DataFrame]:
    """Numbers and dates as floats, and anything else as categories that all the tables share."""
    joined, columns = pd.concat(tables, ignore_index=True), {}
    for name in joined.columns:
        cells = present(joined[name])
        if cells.dtype.kind in "iufmM":
            columns[name] = pd.Series(as_floats(cells), cells.index)
        else:
            columns[name] = cells.astype(str).astype("category")
    joined, ends = pd.DataFrame(columns, joined.index), np.cumsum([*map(len, tables)])
    return [joined[end - len(table) : end] for table, end in zip(tables, ends, strict=True)]


def detection(drawn: pd.DataFrame, real: pd.DataFrame, members: Sequence[np.ndarray] = ()) -> float:
    """The cross-validated AUC of gradient boosting at telling as many of each apart.

    For a few real rows, it is the mean over several sets of drawn ones. The `members` number
    each table's entities, whose rows share a fold so that none is known by heart.
    """
    count, scores = min(len(drawn), len(real)), []
    for repeat in range(min(len(drawn) // count, -(-2000 // count), _MOST_REPEATS)):
        rows = pd.concat([drawn[repeat * count :][:count], real[:count]])
        [rows] = _as_features(rows)
        classifier = HistGradientBoostingClassifier(random_state=0)
        is_real = np.arange(2 * count) >= count
        folds, groups = StratifiedKFold(_FOLDS, shuffle=True, random_state=repeat), None
        if members:
            folds = StratifiedGroupKFold(_FOLDS, shuffle=True, random_state=repeat)
            groups = np.append(members[0][repeat * count :][:count], -1 - members[1][:count])
        how = {"cv": folds, "groups": groups, "scoring": "roc_auc"}
        scores += [*cross_val_score(classifier, rows, is_real, **how)]
    return float(np.mean(scores))


def prediction(taught: pd.DataFrame, tested: pd.DataFrame, target: Name) -> float:
    """By gradient boosting: the balanced accuracy for categories, and R² for numbers."""
    taught, tested = (table.dropna(subset=[target]) for table in (taught, tested))
    known, asked = _as_features(taught.drop(columns=target), tested.drop(columns=target))
    if taught[target].dtype == "category":
        learner = HistGradientBoostingClassifier(early_stopping=False, random_state=0)
        score = balanced_accuracy_score
    else:
        learner, score = HistGradientBoostingRegressor(random_state=0), r2_score
    return float(score(tested[target], learner.fit(known, taught[target]).predict(asked)))


def _as_features(*tables: pd.DataFrame) -> list[pd.DataFrame]:
    """A gap lies below its column's numbers, since boosting fails on a column that has none."""
    lowest = pd.concat(tables).select_dtypes("number").min().fillna(0)
    return [table.fillna(lowest - lowest.abs() - 1).rename(columns=str) for table in tables]


def distances(rows: pd.DataFrame, training: pd.DataFrame) -> np.ndarray:
    """To the nearest training row: the sum of differences, in units of each column's range.

    Another category counts as 1, and so does an empty cell beside a filled one, or up to 1.5.
    """
    numbers = training.select_dtypes("number")
    low, span = numbers.min(), (numbers.max() - numbers.min()).replace(0, 1)

    def placed(table: pd.DataFrame) -> np.ndarray:
        scaled = (table[numbers.columns] - low) / span
        labels = [
            pd.get_dummies(table[name], dummy_na=True) / 2
            for name in table.columns.difference(numbers.columns, sort=False)
        ]
        return np.hstack([scaled.fillna(0.5), scaled.isna(), *labels]).astype(float)

    index = NearestNeighbors(n_neighbors=1, metric="manhattan").fit(placed(training))
    return index.kneighbors(placed(rows))[0][:, 0]
