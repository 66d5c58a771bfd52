"""How well the fill continues generated facades and printed screens."""

import argparse

import numpy as np

import blobsmith
from test_support.patterns import facade, screentone


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=20)
    parser.add_argument("--fill", default="auto")
    arguments = parser.parse_args()
    for make in (facade, screentone):
        scores = []
        for seed in range(2000, 2000 + arguments.draws):
            truth, hole = make(np.random.default_rng(seed))
            filled = blobsmith.fill(truth, hole, method=arguments.fill)
            scores.append(np.corrcoef(filled[hole].mean(axis=1), truth[hole].mean(axis=1))[0, 1])
        print(f"{make.__name__}: mean {np.mean(scores):.3f}; lowest", np.sort(scores)[:4].round(3))


if __name__ == "__main__":
    main()
