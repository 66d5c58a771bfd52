"""How much of a strongly coloured background comes along when a soft-edged element is moved."""

import argparse
from collections.abc import Callable
from unittest.mock import patch

import numpy as np
import pandas as pd

from test_support.soft_edges import EDGES, Composite, blobsmith, hard_mask


def narrow_band(case: Composite) -> np.ndarray:
    with patch("blobsmith.matting.outline._wisps", lambda rgba, depth, width: depth > np.inf):
        return blobsmith(case)


METHODS: dict[str, Callable[[Composite], np.ndarray]] = {
    "Blobsmith": blobsmith,
    "Without wisps": narrow_band,
    "Hard mask": hard_mask,
}


def main(count: int, seed: int) -> None:
    rows = []
    for number in range(count):
        edge = EDGES[number % len(EDGES)]
        case = Composite.random(edge, np.random.default_rng([seed, number]))
        rows += [
            {"Edge": edge, "Method": name} | case.faults(method(case))
            for name, method in METHODS.items()
        ]
    table = pd.DataFrame(rows)
    table = pd.concat([table, table.assign(Edge="all")]).groupby(["Edge", "Method"]).mean()
    print(table.round(1), (table / table.xs("Hard mask", level="Method")).round(2), sep="\n\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=60)
    parser.add_argument("--seed", type=int, default=1, help="0 is for tuning")
    main(**vars(parser.parse_args()))
