"""How close generated rows are to held-out ones."""

import numpy as np
import pandas as pd
from scipy import spatial, stats
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import StratifiedKFold, cross_val_score


def measure(generated: pd.DataFrame, held_out: pd.DataFrame, train: pd.DataFrame) -> pd.Series:
    """Distances are in units of each column's range in the training rows."""
    varying = train.columns[train.nunique() > 1]
    span = (train.max() - train.min())[varying]
    ours, real, seen = (table[varying] / span for table in (generated, held_out, train))
    pairs = np.triu_indices(len(varying), 1)
    correlation_errors = (ours.corr().fillna(0) - real.corr().fillna(0)).to_numpy()[pairs]
    return pd.Series(
        {
            "W1": np.mean([stats.wasserstein_distance(ours[name], real[name]) for name in varying]),
            "Correlation error": np.abs(correlation_errors).mean(),
            "Zeros": (ours == 0).mean(axis=None),
            "Classifier AUC": _told_apart(ours[: len(real)], real),
            "Nearest row": spatial.KDTree(seen).query(ours)[0].mean(),
        }
    )


def _told_apart(first: pd.DataFrame, second: pd.DataFrame) -> float:
    is_second = np.arange(len(first) + len(second)) >= len(first)
    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    classifier = HistGradientBoostingClassifier(random_state=0)
    rows = pd.concat([first, second])
    return cross_val_score(classifier, rows, is_second, cv=folds, scoring="roc_auc").mean()
