"""The figures that a report gives, and how each sums up its cases."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean, median

from blobsmith.bench.cases import OPERATIONS, VACATING, Operation
from blobsmith.bench.metrics.card import Scores

NOT_COMPUTED = "not computed"
ALIKE = 40  # DINO's score from which two pictures count as the same thing.
PLACED = 0.6  # IoU.
_PLACING = tuple(op for op in OPERATIONS if op != "remove")


@dataclass(frozen=True)
class Column:
    key: str
    title: str
    metric: str  # The name on its card.
    digits: int = 1
    average: Callable[[Sequence[float]], float] = fmean


@dataclass(frozen=True)
class Verdict:
    """A test that each case of some operations passes or fails. A failed case fails them all."""

    key: str
    metric: str
    operations: tuple[Operation, ...]
    rule: str
    holds: Callable[[Scores], bool]


VERDICTS = (
    Verdict("placed", "grounding", _PLACING, f"IoU ≥ {PLACED}", lambda s: s["iou"] >= PLACED),
    Verdict("same", "dino", _PLACING, f"DINO ≥ {ALIKE}", lambda s: s["dino"] >= ALIKE),
    Verdict(
        "gone", "dino", VACATING, f"DINO leftover < {ALIKE}", lambda s: s["dino_leftover"] < ALIKE
    ),
)
COLUMNS = (
    Column("iou", "IoU ↑", "grounding", 2),
    Column("iou_blind", "Blind IoU ↑", "grounding", 2),
    Column("mse", "MSE ↓", "grounding"),
    Column("dino", "DINO ↑", "dino"),
    Column("clip", "CLIP-I ↑", "clip"),
    Column("dino_leftover", "DINO leftover ↓", "dino"),
    Column("clip_leftover", "CLIP-I leftover ↓", "clip"),
    Column("far_changed", "Far changed % ↓", "locality", 2),
    Column("far_visible", "Far visibly % ↓", "locality", 2),
    Column("psnr", "PSNR ↑", "psnr-ssim"),
    Column("ssim", "SSIM ↑", "psnr-ssim", 3),
    Column("lpips", "LPIPS ↓", "lpips", 3),
    Column("fid", "FID ↓", "fid"),
    # The median ignores the first case's warm-up.
    Column("seconds", "Seconds ↓", "time", 2, median),
    Column("cpu_seconds", "CPU seconds ↓", "time", 2, median),
)
PLACING_COLUMNS = tuple(one for one in COLUMNS if one.key in ("iou", "mse", "dino", "clip"))
KNOWN_COLUMNS = (  # For the cases whose answer is known.
    Column("distance", "Distance ↓", "distance", 3),
    Column("true_psnr", "PSNR ↑", "psnr-texture"),
    Column("texture", "Texture → 1", "psnr-texture", 2),
    Column("cleared", "Cleared ↑", "shadow", 2),
    Column("harm", "Harm ↓", "shadow", 3),
)
