"""Plain cut-and-paste: the baseline, and what the controls are drawn with."""

from dataclasses import replace

import cv2
import numpy as np

from blobsmith.arrays import Srgb, digest, distance_to
from blobsmith.bench.cases import Task
from blobsmith.provenance import PACKAGE

_MARGIN, _RADIUS = 3, 3  # Pixels: around the mask, and of Telea's neighbourhood.
_CODE = (  # Far less than an engine's, so that a new fill leaves the baseline's scores standing.
    *("bench/cases.py", "bench/controls.py", "bench/cut_and_paste.py", "bench/sprite.py"),
    *("arrays.py", "blobs/ellipse.py", "blobs/fit.py", "geometry.py"),
)


def pasting_digest() -> str:
    """Of the code and the libraries that draw the baseline and the controls."""
    files = [(PACKAGE / name).read_bytes() for name in _CODE]
    return digest(files, cv2.__version__, np.__version__)


def cut_and_paste(task: Task) -> Srgb:
    hole = distance_to(task.mask) <= _MARGIN
    cleared = cv2.inpaint(task.photo, hole.view(np.uint8), _RADIUS, cv2.INPAINT_TELEA)
    return task.expected.on(cleared) if task.expected else cleared


def misplaced(task: Task) -> Task:
    """With the target pushed into the photo's farthest corner."""
    if (target := task.target) is None:
        return task
    box, frame = target.box, task.frame
    dx = max(-box.x0, frame.x1 - box.x1, key=abs)
    dy = max(-box.y0, frame.y1 - box.y1, key=abs)
    return replace(task, target=target.shifted(dx, dy))
