"""Export the graphs that ship in the package: `python -m blobsmith.graphs [NAME ...]`.

Run it after changing a network's layers. New weights of the same layers need no new graph.
"""

import sys

from blobsmith.filling.guides import mae
from blobsmith.models.hub import locate
from blobsmith.models.pins import DETECTOR, DINOV2, MAE, OPEN_DETECTOR, SEGMENTER
from blobsmith.models.plans import Plan, shipped_file
from blobsmith.selection import detector, open_detector, segmenter
from blobsmith.shadows import finder


def shipped_plans() -> dict[str, Plan]:
    plans = (
        *segmenter.plans(locate(SEGMENTER)),
        detector.plan(locate(DETECTOR)),
        open_detector.plan(locate(OPEN_DETECTOR)),
        finder.plan(locate(DINOV2)),
        Plan("DINOv2", "blobsmith.filling.graphs:PatchTokens", (locate(DINOV2),)),
        mae.painter_plan(locate(MAE)),
        mae.MENDER,
    )
    return {plan.name: plan for plan in plans}


if __name__ == "__main__":
    from blobsmith.models.export import exported

    known = shipped_plans()
    for name in sys.argv[1:] or known:
        exported(known[name]).write(file := shipped_file(known[name]))
        print(f"Wrote {file}")
