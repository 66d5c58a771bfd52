"""Cases at a small model's own size, so that it is judged on what it draws and not on its blur."""

from pathlib import Path
from typing import Any

import numpy as np

from blobsmith.arrays import Pixels, resize_plane
from blobsmith.bench import cases
from blobsmith.bench.builders.output import drafting
from blobsmith.bench.cases import Case
from blobsmith.bench.ellipses import rounded
from blobsmith.blobctrl.model.viewport import Viewport, square_around
from blobsmith.blobs.ellipse import Ellipse
from blobsmith.errors import BlobsmithError
from blobsmith.files import read_json
from blobsmith.geometry import Affine, Region, bounding, map_points, scaling, translation
from blobsmith.photo import Photo
from blobsmith.progress import Progress, no_progress

_ALIKE_AT_ANY_SIZE = {"op", "element", "prompt", "shadow", "rotate", "scale"}


def shrink_bench(source: Path, output: Path, side: int, progress: Progress = no_progress) -> int:
    """To a square of `side` pixels around each edit. Returns how many cases there are."""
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
    square = square_around(bounding(one.box for one in places.values()), task.frame, side)
    view = Viewport(square, task.frame, side, None)
    transform = scaling(square.shape, (side, side)) @ translation(-square.x0, -square.y0)

    photos = {cases.PHOTO: task.photo, cases.TRUTH: task.truth}
    pictures: dict[str, Pixels] = {
        name: view.picture(Photo(one).rgba(task.frame))
        for name, one in photos.items()
        if one is not None
    }
    # Any pixel with a trace of what is to go would give it away, or stain the fill.
    least = 0 if brief.op == "remove" else 0.5
    masks = {cases.MASK: task.mask, cases.SHADOW: task.shadow, cases.IGNORE: task.ignored}
    masks[cases.TARGET] = task.expected.mask if task.expected else None
    for name, mask in masks.items():
        if mask is not None and (seen := Region.of(mask).over(square)).any():
            pictures[name] = resize_plane(seen, side, side) > least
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
