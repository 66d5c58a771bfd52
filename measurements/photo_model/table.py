"""A report of `bench run` in the layout of the paper's Table 1, and a sheet of each operation."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np

from blobsmith.bench.cases import Case, read_bench
from blobsmith.bench.report.page import DATA
from blobsmith.bench.store import Store
from blobsmith.files import read_json
from blobsmith.photo import Photo, write_photo
from measurements.photo_model.panels import captioned, enlarged, result_of

_PLACED, _REMOVED = ("clip", "dino", "mse"), ("clip_leftover", "dino_leftover")
_FIGURES = dict.fromkeys(("add", "move", "resize", "replace"), _PLACED) | {"remove": _REMOVED}
_SHOWN = 2  # Of each operation, the first. Nobody picks them.


def table(methods: dict[str, Any]) -> str:
    def cell(method: dict[str, Any], op: str) -> str:
        values = map(method["operations"].get(op, {}).get, _FIGURES[op])
        return " / ".join(f"{one:.1f}" if isinstance(one, float) else "–" for one in values)

    rows = [["CLIP-I / DINO / MSE", *map(str.title, _FIGURES)], ["---"] * (len(_FIGURES) + 1)]
    rows += [[name, *(cell(method, op) for op in _FIGURES)] for name, method in methods.items()]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def sheet(cases: list[Case], folders: list[Path]) -> Photo:
    def panels(case: Case) -> np.ndarray:
        photo = captioned(enlarged(case.open().photo), case.brief.description)
        return np.hstack([photo, *(captioned(result_of(case, one), one.name) for one in folders)])

    groups = ([case for case in cases if case.brief.op == op][:_SHOWN] for op in _FIGURES)
    return Photo(np.vstack([np.hstack([*map(panels, group)]) for group in groups]))


def main(bench: Path, report: Path) -> None:
    methods = read_json(report / DATA)["methods"]
    methods = {name: method for name, method in methods.items() if not method["control"]}
    print(table(methods))
    folders = [*map(Store(report).results_of, methods)]
    write_photo(sheet(read_bench(bench), folders), report / "sheet.png", overwrite=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bench", type=Path)
    parser.add_argument("report", type=Path, help="its report's folder, which gets sheet.png")
    main(**vars(parser.parse_args()))
