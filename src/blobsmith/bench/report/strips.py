"""Each case's row of pictures, small enough to embed in the page."""

from base64 import b64encode
from io import BytesIO
from typing import Any

import cv2
import numpy as np
from PIL import Image

from blobsmith.arrays import Mask, Pixels, Srgb
from blobsmith.bench.cases import Case, Task
from blobsmith.bench.metrics.truth import truth_and_area
from blobsmith.bench.run import Row
from blobsmith.bench.store import Store
from blobsmith.geometry import Box

_THUMBNAIL = 384
_CYAN = np.array([0, 204, 255], np.uint8)


def strip(case: Case, rows: list[Row], store: Store) -> dict[str, Any]:
    task = case.open()
    if case.answers:
        view, given = _answers(task)
    else:
        view, given = task.frame, {"element": task.element.rgba}
    results = {
        row.method.name: embedded(store.picture(row.method, case.name)[view.slices])
        for row in rows
        if case.name in row.records and not row.records[case.name].error
    }
    return {
        "frame": view,
        "photo": embedded(task.photo[view.slices]),
        "given": {label: embedded(pixels) for label, pixels in given.items()},
        "results": results,
    }


def _answers(task: Task) -> tuple[Box, dict[str, Pixels]]:
    """A close view, since faults hide in a thumbnail of it all, and the answers in that view."""
    judged, pictures = task.mask, {}
    if task.shadow is not None:
        judged, pictures["labelled shadow"] = judged | task.shadow, _tinted(task.photo, task.shadow)
    if task.truth is not None:
        truth, area = truth_and_area(task)
        judged = judged | area
        pictures |= {"scored area": _tinted(task.photo, area), "truth": truth}
    box = Box.around(judged)
    view = box.grown(max(box.shape) // 2) & task.frame
    return view, {label: pixels[view.slices] for label, pixels in pictures.items()}


def _tinted(photo: Srgb, where: Mask) -> Srgb:
    return cv2.addWeighted(photo, 0.5, np.where(where[..., None], _CYAN, photo), 0.5, 0)


def embedded(pixels: Pixels, side: int = _THUMBNAIL, quality: int = 75) -> str:
    image, file = Image.fromarray(pixels), BytesIO()
    image.thumbnail((side, side))
    image.save(file, "WEBP", quality=quality, method=1)
    return f"data:image/webp;base64,{b64encode(file.getvalue()).decode()}"
