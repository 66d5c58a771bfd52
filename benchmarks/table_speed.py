"""Seconds to fit 10,000 rows of 20 columns and to draw as many, beside Gaussian diffusion."""

import time

import numpy as np
import pandas as pd

from blobsmith import beta

ROWS, COLUMNS = 10_000, 20

if __name__ == "__main__":
    rng = np.random.default_rng(0)
    mixed = rng.normal(size=(ROWS, COLUMNS)) @ rng.normal(size=(COLUMNS, COLUMNS))
    table = pd.DataFrame(np.tanh(mixed / 4).clip(-0.5))
    for method in ("klub", "gauss"):
        start = time.perf_counter()
        model = beta.fit(table, method=method)
        fitted = time.perf_counter()
        model.sample(ROWS)
        print(f"{method}: fit {fitted - start:.0f} s, sample {time.perf_counter() - fitted:.0f} s")
