"""How much of the photo changed that had no reason to."""

import cv2

from blobsmith.arrays import Srgb, distance_to
from blobsmith.bench.cases import Task
from blobsmith.bench.metrics.card import Card, Scores

_FAR = 0.1  # Of the photo's longer side, which leaves room for a shadow.
_VISIBLE = 8  # Levels of 255.

LOCALITY = Card(
    name="locality",
    against=(
        f"The original photo. Of the pixels over {_FAR:.0%} of its longer side from the element's "
        f"old and new outlines, the percentage that changed at all, and by over {_VISIBLE} levels."
    ),
    preprocessing="8-bit sRGB; the channel that changed most.",
)


def far_changes(task: Task, result: Srgb) -> Scores:
    edited = task.mask | task.expected.mask if task.expected else task.mask
    far = distance_to(edited) > _FAR * max(task.frame.shape)
    if not far.any():
        return {}
    change = cv2.absdiff(task.photo, result)[far].max(axis=1)
    return {
        "far_changed": 100 * float((change > 0).mean()),
        "far_visible": 100 * float((change > _VISIBLE).mean()),
    }
