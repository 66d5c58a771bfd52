"""Cases at a small model's own size, so that it is judged on what it draws and not on its blur."""

from pathlib import Path
from typing import Any

import numpy as np

from blobsmith.arrays import Pixels, resize, resize_plane
from blobsmith.bench import cases
from blobsmith.bench.builders.output import drafting
from blobsmith.bench.cases import Case
from blobsmith.bench.ellipses import rounded
from blobsmith.blobctrl.model.viewport import square_around
from blobsmith.blobs.ellipse import Ellipse
from blobsmith.errors import BlobsmithError
from blobsmith.files import read_json
from blobsmith.geometry import Affine, map_points, scaling, shrunk_shape
from blobsmith.progress import Progress, no_progress

_ALIKE_AT_ANY_SIZE = {"op", "element", "prompt", "shadow", "rotate", "scale"}


def shrink_bench(source: Path, output: Path, side: int, progress: Progress = no_progress) -> int:
    """Until the engine's square around each element is `side` pixels wide. Returns how many."""
    if side not in cases.SIDES:
        raise BlobsmithError(f"--side takes {cases.SIDES[0]} to {cases.SIDES[-1]}, got {side}")
    with drafting(output) as draft:
        for index, case in enumerate(large := cases.read_bench(source)):
            progress("Shrinking cases", index / len(large))
            try:
                _shrink(case, side, draft / case.name)
                cases.open_case(draft / case.name)
            except BlobsmithError as error:
                raise BlobsmithError(f"the case {case.name}: {error}") from error
    return len(large)


def _shrink(case: Case, side: int, folder: Path) -> None:
    task, brief = case.open(), case.brief
    places = {name: Ellipse(*getattr(brief, name)) for name in brief.given("source", "target")}
    widest = max(square_around(one.box, task.frame, side).width for one in places.values())
    zoom = min(side / min(widest, *task.frame.shape), 1)
    height, width = shrunk_shape(task.frame.shape, zoom)
    transform = scaling(task.frame.shape, (height, width))

    photos = {cases.PHOTO: task.photo, cases.TRUTH: task.truth}
    pictures: dict[str, Pixels] = {
        name: resize(one, width, height) for name, one in photos.items() if one is not None
    }
    # Any pixel with a trace of what is to go would give it away, or stain the fill.
    least = 0 if brief.op == "remove" else 0.5
    masks = {cases.MASK: task.mask, cases.SHADOW: task.shadow, cases.IGNORE: task.ignored}
    for name, mask in masks.items():
        if mask is not None and mask.any():
            pictures[name] = resize_plane(mask, width, height) > least
    if brief.op in ("add", "replace"):
        pictures[cases.ELEMENT] = task.element.rgba

    moved = {name: tuple(rounded(one.mapped(transform))) for name, one in places.items()}
    cases.write_case(folder, brief.model_copy(update=moved), _edit(case, transform), pictures)


def _edit(case: Case, transform: Affine) -> dict[str, Any]:
    edit, *others = read_json(case.folder / cases.RECIPE)["edits"]
    if others:
        raise BlobsmithError("only a recipe of one edit can be shrunk")
    for key, value in edit.items():
        match key, value:
            case "by", [_, _]:
                edit[key] = (transform[:2, :2] @ value).tolist()
            case "to", [_, _]:
                edit[key] = map_points(transform, np.array(value)).tolist()
            case "ellipse", [_, _, _, _, _]:
                edit[key] = rounded(Ellipse(*value).mapped(transform))
            case "scale", float() | int() if edit["op"] == "add":
                edit[key] = value * transform[0, 0]
            case _ if key not in _ALIKE_AT_ANY_SIZE and value != {"mask": cases.MASK}:
                raise BlobsmithError(f"its recipe's {key} is not as `bench build` writes it")
    return edit
