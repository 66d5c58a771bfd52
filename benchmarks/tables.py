"""Generated rows against held-out ones, beside Gaussian diffusion and a Gaussian copula."""

import argparse
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import stats
from sklearn import datasets
from statsmodels import api as statsmodels

from benchmarks.table_measures import measure
from blobsmith import beta
from blobsmith.beta.tables.schema import Schema


def from_statsmodels(name: str) -> pd.DataFrame:
    return getattr(statsmodels.datasets, name).load_pandas().data


REPORTED: dict[str, Callable[[], pd.DataFrame]] = {
    "fair": lambda: from_statsmodels("fair"),
    "randhie": lambda: from_statsmodels("randhie"),
    "digits": lambda: datasets.load_digits(as_frame=True).data,
}
TUNING: dict[str, Callable[[], pd.DataFrame]] = {
    "anes96": lambda: from_statsmodels("anes96"),
    "modechoice": lambda: from_statsmodels("modechoice"),
    "breast_cancer": lambda: datasets.load_breast_cancer(as_frame=True).frame,
}
GENERATED_ROWS = 5000


def diffusion(method: str) -> Callable[[pd.DataFrame, int], pd.DataFrame]:
    return lambda train, seed: beta.fit(train, method=method, seed=seed).sample(
        GENERATED_ROWS, seed=seed
    )


def copula(train: pd.DataFrame, seed: int) -> pd.DataFrame:
    """In the diffusion models' coordinates, so that zeros and integers are handled alike."""
    schema = Schema.of(train, {}, (), ())
    coordinates = schema.encode(train)
    scores = stats.norm.ppf(stats.rankdata(coordinates, axis=0) / (len(train) + 1))
    correlation = pd.DataFrame(scores).corr().fillna(0).to_numpy(copy=True)
    np.fill_diagonal(correlation, 1)
    rng = np.random.default_rng(seed)
    drawn = rng.multivariate_normal(np.zeros(schema.width), correlation, GENERATED_ROWS)
    ranks = stats.norm.cdf(drawn)
    return schema.decode(np.stack([*map(np.quantile, coordinates.T, ranks.T)], axis=1))


METHODS = {"Beta": diffusion("klub"), "Gauss": diffusion("gauss"), "Copula": copula}


def compare(table: pd.DataFrame, seed: int) -> pd.DataFrame:
    shuffled = table.sample(frac=1, random_state=seed)
    train, held_out = shuffled[: len(table) * 4 // 5], shuffled[len(table) * 4 // 5 :]
    rows = {name: measure(draw(train, seed), held_out, train) for name, draw in METHODS.items()}
    # The best that can be hoped for: the training rows' distances, and the held-out rows' own.
    own = measure(held_out, train[: len(held_out)], train)[["Zeros", "Nearest row"]]
    rows["Real"] = own.combine_first(measure(train, held_out, train))
    return pd.DataFrame(rows).T[rows["Beta"].index]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true", help="use the tables meant for tuning")
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    for name, load in (TUNING if arguments.tuning else REPORTED).items():
        table = load()
        runs = pd.concat(compare(table, seed) for seed in range(arguments.seeds))
        summary = runs.groupby(level=0, sort=False).agg(["mean", "sem"])
        print(name, table.shape, summary.round(4).to_string(), sep="\n", flush=True)
