"""Toy 1 as a table of one continuous column, fitted and sampled with the defaults."""

import pandas as pd
import torch

from blobsmith import beta
from blobsmith.beta.toys.data import distances, five_atoms

COUNT, SEEDS = 100_000, 3


def run(seed: int) -> dict[str, float]:
    rng = torch.Generator().manual_seed(seed)
    seen, fresh = (five_atoms(COUNT, rng).numpy() for _ in range(2))
    model = beta.fit(pd.DataFrame({"x": seen}), bounds={"x": (0, 1)}, continuous=["x"], seed=seed)
    drawn = model.sample(COUNT, seed=seed).x
    return distances(drawn.to_numpy(), fresh) | {"Different values": drawn.nunique()}


if __name__ == "__main__":
    runs = pd.DataFrame(map(run, range(SEEDS)))
    print(pd.concat([runs, runs.agg(["median"])]).round(4).to_string())
