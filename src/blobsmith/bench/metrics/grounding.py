"""Whether something of the target's place and shape is there. SAM is told only one point."""

import numpy as np

from blobsmith.arrays import Mask, Srgb, distance_to
from blobsmith.bench.cases import Task
from blobsmith.bench.ellipses import overlap, rounded, squared_error
from blobsmith.bench.metrics.card import Card, Scores
from blobsmith.blobs.ellipse import Ellipse
from blobsmith.blobs.fit import fit_blob
from blobsmith.geometry import Region
from blobsmith.models.pins import SEGMENTER
from blobsmith.selection.segmenter import Segmenter

GROUNDING = Card(
    name="grounding",
    model=SEGMENTER,
    against=(
        "The target, against the closest of the ellipses fitted to SAM's three masks: IoU, and the "
        "mean squared error of the centre and of √Σ's three entries, in percent of the photo's "
        "longer side. Blind IoU chooses the mask by its score, firmness and size instead."
    ),
    preprocessing=(
        "The whole result, bilinear to 1024 × 1024, ImageNet's statistics. One click, deepest "
        "inside where the element should be."
    ),
)


def ground(segmenter: Segmenter, task: Task, result: Srgb) -> Scores:
    """A click may mean a part or the whole, so the closest of SAM's three readings counts.

    Chosen blind, the whole wins when its edge is hard, which rewards bad blending.
    """
    if not ((target := task.target) and task.expected):
        return {}
    x, y = _deepest_point(task.expected.mask)
    at = [((x + 0.5) / task.frame.width, (y + 0.5) / task.frame.height)]
    readings = segmenter.propose(segmenter.embed(result), at=at)
    regions = [Region.of(reading.tidied(at).at_size(task.frame)) for reading in readings]
    blobs = [fit_blob(region) if region.box else Ellipse(x, y, 0.5, 0.5) for region in regions]
    overlaps = [overlap(blob, target) for blob in blobs]
    found = blobs[np.argmax(overlaps)]
    return {
        "iou": max(overlaps),
        "mse": squared_error(found, target, task.frame),
        "iou_blind": overlaps[np.argmax([reading.wholeness for reading in readings])],
        "click": [x, y],
        "found": rounded(found),
    }


def _deepest_point(mask: Mask) -> tuple[int, int]:
    """An ellipse's centre may miss its element, as between an animal's legs."""
    depth = distance_to(~np.pad(mask, 1))[1:-1, 1:-1]
    y, x = divmod(int(depth.argmax()), mask.shape[1])
    return x, y
