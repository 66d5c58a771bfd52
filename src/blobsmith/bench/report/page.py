"""The report's two files. The page holds its own pictures, and runs no script."""

import json
from base64 import b64encode
from io import BytesIO
from typing import Any

from jinja2 import Environment, PackageLoader
from PIL import Image

from blobsmith.arrays import Pixels
from blobsmith.bench.cases import OPERATIONS, Case
from blobsmith.bench.report.columns import COLUMNS
from blobsmith.bench.run import Row
from blobsmith.bench.store import Store
from blobsmith.files import write_atomically

DATA, PAGE = "report.json", "report.html"
_THUMBNAIL = 384


def write_report(summary: dict[str, Any], cases: list[Case], rows: list[Row], store: Store) -> None:
    write_atomically(store.folder / DATA, json.dumps(summary, indent=1, allow_nan=False).encode())
    templates = Environment(
        loader=PackageLoader(__package__), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    strips = {case.name: _strip(case, rows, store) for case in cases}
    page = templates.get_template("page.html.jinja").render(
        report=summary, columns=COLUMNS, operations=OPERATIONS, strips=strips
    )
    write_atomically(store.folder / PAGE, page.encode(errors="replace"))


def _strip(case: Case, rows: list[Row], store: Store) -> dict[str, Any]:
    task = case.open()
    return {
        "frame": task.frame,
        "photo": _embedded(task.photo),
        "element": _embedded(task.element.rgba),
        "results": {
            row.method.name: _embedded(store.picture(row.method, case.name))
            for row in rows
            if case.name in row.records and not row.records[case.name].error
        },
    }


def _embedded(pixels: Pixels) -> str:
    image, file = Image.fromarray(pixels), BytesIO()
    image.thumbnail((_THUMBNAIL, _THUMBNAIL))
    image.save(file, "WEBP", quality=75, method=1)
    return f"data:image/webp;base64,{b64encode(file.getvalue()).decode()}"
