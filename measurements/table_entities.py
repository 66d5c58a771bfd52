"""What models of tables about people give away, and which of their relations they keep."""

import argparse
import json
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from blobsmith import beta
from test_support import entity_tables
from test_support.entity_tables import Case

DRAWN_ROWS = 5000


def measure(case: Case, seed: int) -> dict[str, float]:
    """With the defaults, from a CSV file."""
    real = case.table
    with TemporaryDirectory() as folder:
        real.to_csv(path := Path(folder, "table.csv"), index=False)
        model = beta.fit(path, seed=seed)
        model.save(folder)
        stored = Path(folder, "model.safetensors").read_bytes()
    new = model.sample(DRAWN_ROWS, seed=seed)

    names = pd.concat([real[name] for name in case.names]).unique()
    spellings = [(name.encode(), json.dumps(name)[1:-1].encode()) for name in names]
    are_real = [new[name].astype(str).isin(real[name].astype(str)) for name in case.identifiers]
    own = new.groupby(case.key)[[*case.attributes]].nunique()
    figures = {
        "% of rows with a real identifier": 100 * pd.concat(are_real, axis=1).any(axis=1).mean(),
        f"names in the file, of {len(names)}": sum(
            a in stored or b in stored for a, b in spellings
        ),
        "% of entities that keep their attributes": 100 * (own <= 1).all(axis=1).mean(),
    }
    theirs, ours = summary(case, real), summary(case, new)
    return figures | {f"{name}, really {theirs[name]:.4g}": ours.get(name) for name in theirs}


def summary(case: Case, rows: pd.DataFrame) -> dict[str, float]:
    start, end = (rows[name] for name in case.dates)
    medians = rows.groupby(case.group)[case.amount].median()
    return {
        "rows of an entity": len(rows) / rows[case.key].nunique(),
        "mean days": (end - start).dt.days.mean(),
        **{f"median for {group}": median for group, median in medians.items()},
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "tables", nargs="*", default=["shop", "clinic", "rentals", "claims", "freight"]
    )
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    for name in arguments.tables:
        case = getattr(entity_tables, name)()
        runs = pd.DataFrame([measure(case, seed) for seed in range(arguments.seeds)])
        print(name, case.table.shape, runs.T.round(2).to_string(), sep="\n", flush=True)
