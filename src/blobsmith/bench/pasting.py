"""Plain cut-and-paste: the baseline, and what the controls are drawn with."""

from dataclasses import replace

import cv2
import numpy as np

from blobsmith.arrays import Srgb, distance_to
from blobsmith.bench.cases import Task

_MARGIN, _RADIUS = 3, 3  # Pixels: around the mask, and of Telea's neighbourhood.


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
