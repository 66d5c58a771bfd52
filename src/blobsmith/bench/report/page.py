"""The report's two files. The page holds its own pictures, and runs no script."""

import json
from typing import Any

from jinja2 import Environment, PackageLoader

from blobsmith.bench.cases import OPERATIONS, Case
from blobsmith.bench.report.columns import COLUMNS, KNOWN_COLUMNS, PLACING_COLUMNS
from blobsmith.bench.report.strips import strip
from blobsmith.bench.run import Row
from blobsmith.bench.store import Store
from blobsmith.files import write_atomically

DATA, PAGE = "report.json", "report.html"


def write_report(summary: dict[str, Any], cases: list[Case], rows: list[Row], store: Store) -> None:
    write_atomically(store.folder / DATA, json.dumps(summary, indent=1, allow_nan=False).encode())
    templates = Environment(
        loader=PackageLoader(__package__), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    measured = {card["name"] for card in summary["metrics"]}
    page = templates.get_template("page.html.jinja").render(
        report=summary,
        columns=COLUMNS,
        known_columns=[column for column in KNOWN_COLUMNS if column.metric in measured],
        placing_columns=PLACING_COLUMNS,
        operations=OPERATIONS,
        edits=[case.name for case in cases if not case.answers],
        strips={case.name: strip(case, rows, store) for case in cases},
    )
    write_atomically(store.folder / PAGE, page.encode(errors="replace"))
