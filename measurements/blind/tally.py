"""Open the key, and count each version's wins and passable results in a judge's verdicts."""

import argparse
from pathlib import Path
from typing import Literal

import numpy as np

from blobsmith.bench.study.key import Key
from blobsmith.bench.study.tally import preferences_of
from blobsmith.files import read_json
from blobsmith.validation import Request
from measurements.blind.sheets import SIDES, VERDICTS, key_of


class Verdict(Request):
    better: Literal["A", "B", "tie"]
    passable: set[Literal["A", "B"]]
    fault: dict[Literal["A", "B"], str]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sheets", type=Path, help=f"the folder with the judge's {VERDICTS}")
    parser.add_argument("--cases", action="store_true", help="also list each case")
    arguments = parser.parse_args()
    key, given = Key.read(key_of(arguments.sheets)), read_json(arguments.sheets / VERDICTS)
    versions = sorted(next(iter(key.cases.values())))
    votes, passable = np.zeros((2, len(key.cases), 2))
    for row, (name, order) in enumerate(key.cases.items()):
        verdict = Verdict.model_validate(given[str(row + 1)])
        for column, version in enumerate(versions):
            side = SIDES[order.index(version)]
            votes[row, column] = 0.5 if verdict.better == "tie" else verdict.better == side
            passable[row, column] = side in verdict.passable
            if arguments.cases:
                outcome = ("lost", "tied", "won")[round(2 * votes[row, column])]
                print(name, version, outcome, verdict.fault.get(side, ""), sep="\t")

    kinds = np.array([name.partition("-")[0] for name in key.cases])
    for kind in ("all", *np.unique(kinds)):
        chosen = (kinds == kind) | (kind == "all")
        own = votes[chosen]
        print(f"{kind}: {len(own)} cases, {(own[:, 0] == 0.5).sum()} ties")
        for column, one in enumerate(preferences_of(own[None])):
            print(
                f"  {versions[column]}: {(own[:, column] == 1).sum()} wins,"
                f" {passable[chosen, column].sum():.0f} passable,"
                f" {one.share:.2f} of the preference ({one.low:.2f} to {one.high:.2f})"
            )


if __name__ == "__main__":
    main()
