"""New rows against held-out ones, beside sequential CART and Gaussian diffusion."""

import argparse
import time
from collections.abc import Callable

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer
from sklearn.tree import DecisionTreeRegressor
from statsmodels import api as statsmodels

from blobsmith import beta
from blobsmith.beta.tables.metrics import comparable, detection, distances


def from_statsmodels(name: str) -> Callable[[], pd.DataFrame]:
    return lambda: getattr(statsmodels.datasets, name).load_pandas().data


REPORTED: dict[str, Callable[[], pd.DataFrame]] = {
    "fair": from_statsmodels("fair"),
    "randhie": from_statsmodels("randhie"),
    "star98": from_statsmodels("star98"),
    "diabetes": lambda: datasets.load_diabetes(as_frame=True).frame,
    "digits": lambda: datasets.load_digits(as_frame=True).data,
    "wine": lambda: datasets.load_wine(as_frame=True).frame,
}
TUNING: dict[str, Callable[[], pd.DataFrame]] = {
    "anes96": from_statsmodels("anes96"),
    "modechoice": from_statsmodels("modechoice"),
    "breast_cancer": lambda: datasets.load_breast_cancer(as_frame=True).frame,
}
DRAWN_ROWS, LEAST_LEAF = 5000, 5
IMPUTED_ROWS, HIDDEN_SHARE = 100, 0.2


def cart(train: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Each column comes from a training row in the same leaf, given the columns before it."""
    rng, real = np.random.default_rng(seed), train.to_numpy(float)
    drawn = np.empty((DRAWN_ROWS, real.shape[1]))
    drawn[:, 0] = rng.choice(real[:, 0], DRAWN_ROWS)
    for column in range(1, real.shape[1]):
        tree = DecisionTreeRegressor(min_samples_leaf=LEAST_LEAF, random_state=seed)
        tree.fit(real[:, :column], real[:, column])
        theirs, ours = (tree.apply(rows[:, :column]) for rows in (real, drawn))
        for leaf in np.unique(ours):
            drawn[ours == leaf, column] = rng.choice(
                real[theirs == leaf, column], sum(ours == leaf)
            )
    return pd.DataFrame(drawn, columns=train.columns)


def judged(drawn: pd.DataFrame, held_out: pd.DataFrame, train: pd.DataFrame) -> dict[str, float]:
    drawn, held_out, train = comparable([drawn, held_out, train])
    return {"Detection": detection(drawn, held_out), "Copies": copies(drawn, train)}


def copies(rows: pd.DataFrame, train: pd.DataFrame) -> float:
    return float((distances(rows, train) < 1e-9).mean())


def imputation(
    model: beta.TableModel, train: pd.DataFrame, held_out: pd.DataFrame, seed: int
) -> tuple[float, float]:
    """Our error and IterativeImputer's: the root mean square, in each column's deviations."""
    true = held_out[:IMPUTED_ROWS].astype(float)
    hidden = (np.random.default_rng(seed).random(true.shape) < HIDDEN_SHARE) & (
        train.std() > 0
    ).values
    gappy, spread = true.mask(hidden), train.std().replace(0, 1)
    peer = IterativeImputer(random_state=seed).fit(train / spread)
    guesses = model.impute(gappy, by="mean", seed=seed) / spread, peer.transform(gappy / spread)
    ours, theirs = (
        np.sqrt(np.mean((one - true / spread).to_numpy()[hidden] ** 2)) for one in guesses
    )
    return ours, theirs


def split(table: pd.DataFrame, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    shuffled = table.sample(frac=1, random_state=seed)
    return shuffled[: len(table) * 4 // 5], shuffled[len(table) * 4 // 5 :]


def compare(table: pd.DataFrame, seed: int, methods: list[str]) -> pd.DataFrame:
    train, held_out = split(table, seed)
    rows = {"CART": judged(cart(train, seed), held_out, train)}
    beta.fit(train[:20], iterations=1)  # Imports are not timed.
    for method in methods:
        start = time.process_time()
        model = beta.fit(train, method=method, seed=seed)
        seconds = time.process_time() - start
        rows[method] = judged(model.sample(DRAWN_ROWS, seed=seed), held_out, train)
        rows[method]["CPU s to fit"] = seconds
        if method == "klub":
            ours, theirs = imputation(model, train, held_out, seed)
            rows[method]["Imputation"], rows["IterativeImputer"] = ours, {"Imputation": theirs}
    rows["Held-out rows"] = {"Copies": copies(*comparable([held_out, train]))}
    return pd.DataFrame(rows).T


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=[*REPORTED], help=", ".join(REPORTED | TUNING))
    parser.add_argument("--methods", nargs="+", default=["klub", "gauss"])
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    for name in arguments.tables:
        table = (REPORTED | TUNING)[name]()
        runs = pd.concat(compare(table, 10 + n, arguments.methods) for n in range(arguments.seeds))
        summary = runs.groupby(level=0, sort=False).agg(["mean", "sem"])
        print(name, table.shape, summary.round(4).to_string(), sep="\n", flush=True)
