"""One file that holds its pictures, and says nothing of who made them."""

import random
from pathlib import Path
from secrets import token_hex
from typing import Any

import cv2
from jinja2 import Environment, PackageLoader

from blobsmith.arrays import Srgb
from blobsmith.bench.cases import Case
from blobsmith.bench.methods import Method
from blobsmith.bench.report.strips import embedded
from blobsmith.bench.study.key import FORMAT, KEY, PAGE, Key
from blobsmith.errors import BlobsmithError
from blobsmith.files import check_writable, make_folder, write_atomically
from blobsmith.notes import note
from blobsmith.progress import Progress

_SIDE, _QUALITY = 1024, 92
_OUTLINES = {"source": (255, 255, 255), "target": (0, 204, 255)}


def write_study(
    folder: Path,
    cases: list[Case],
    methods: list[Method],
    progress: Progress,
    *,
    rates: bool,
    overwrite: bool,
) -> int:
    """Returns the number of cases that every method has a picture for."""
    if len({method.name for method in methods}) < max(len(methods), 2):
        raise BlobsmithError("a study needs two or more --results, in folders of different names")
    make_folder(folder)
    check_writable(folder / KEY, overwrite=overwrite)
    orders, shown = {}, []
    for index, case in enumerate(cases):
        progress("Reading the pictures", index / len(cases))
        # With a seed, a rater could work the order out.
        order = random.SystemRandom().sample(methods, len(methods))
        try:
            pictures = [method.attempt(case).picture for method in order]
        except BlobsmithError as error:
            note(f"{case.name} is left out: {error}")
            continue
        orders[case.name] = tuple(method.name for method in order)
        shown.append(_shown(case, pictures))
    if not shown:
        raise BlobsmithError("no case has a picture from every method")
    key = Key(study=token_hex(8), cases=orders)
    templates = Environment(loader=PackageLoader(__package__), autoescape=True)
    study = {"format": FORMAT, "study": key.study, "cases": shown, "rates": rates}
    write_atomically(folder / KEY, key.model_dump_json(indent=1).encode())
    page = templates.get_template("study.html.jinja").render(study=study)
    write_atomically(folder / PAGE, page.encode())
    return len(shown)


def _shown(case: Case, pictures: list[Srgb]) -> dict[str, Any]:
    task = case.open()
    marked = task.photo.copy()
    for name, colour in _OUTLINES.items():
        if ellipse := getattr(case.brief, name):
            x, y, a, b, angle = ellipse
            width = max(marked.shape[:2]) // 300 + 1
            cv2.ellipse(marked, ((x, y), (2 * a, 2 * b), angle), colour, width, cv2.LINE_AA)
    photo, element, *results = (
        embedded(one, _SIDE, _QUALITY) for one in (marked, task.element.rgba, *pictures)
    )
    about = case.brief.model_dump(include={"op", "description"})
    return about | {"name": case.name, "photo": photo, "element": element, "results": results}
