"""What users can choose about curation, and what its filters drop."""

from collections.abc import Mapping
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from blobsmith.arrays import Mask, border
from blobsmith.blobctrl.data.dataset import Instance
from blobsmith.geometry import Box
from blobsmith.validation import ModelName, Request, Share

PHOTO_FATES = UNREADABLE, SMALL, UNMASKED, EMPTIED, PHOTOS_KEPT = (
    "photos that are unreadable",
    "photos that are too small",
    "photos without masks",
    "photos with no element left",
    "photos kept",
)
ELEMENT_FATES = CROWD, AREA, BORDER, VARIANCE, ELEMENTS_KEPT = (
    "masks of crowds",
    "masks with too little or too much area",
    "masks that touch the border",
    "masks whose blob is too thin",
    "elements kept",
)

_REMEDIES = {
    SMALL: "--shorter-side 0",
    AREA: "--area 0,1",
    BORDER: "--keep-border",
    VARIANCE: "--least-variance 0",
}


def advice(counts: Mapping[str, int]) -> str | None:
    """If the filters dropped most photos, how to keep more. The largest loss comes first."""
    dropped, total = counts[SMALL] + counts[EMPTIED], sum(counts[fate] for fate in PHOTO_FATES)
    masks = sum(counts[fate] for fate in (CROWD, AREA, BORDER, VARIANCE)) or 1
    losses = {fate: counts[EMPTIED] * counts[fate] / masks for fate in _REMEDIES} | {
        SMALL: counts[SMALL]
    }
    causes = [fate for fate in sorted(losses, key=lambda fate: -losses[fate]) if losses[fate]]
    if 2 * dropped <= total or not causes:
        return None
    remedies = "; ".join(f"{_REMEDIES[fate]} keeps {fate}" for fate in causes)
    return f"the filters dropped {dropped:,} of {total:,} photos. With --overwrite, {remedies}"


class Rules(Request):
    """Everything that shapes the dataset. The filters' defaults are the paper's."""

    shorter_side: int = Field(default=480, ge=0)  # A photo's must exceed this.
    area: tuple[Share, Share] = (0.01, 0.9)
    keep_border: bool = False
    least_variance: float = Field(default=1e-5, ge=0, le=1)
    longest_side: int = Field(default=1024, ge=16, le=8192)  # Larger photos are stored shrunk.
    shard_size: int | None = Field(default=None, ge=1, le=100_000)  # Photos read for a shard.
    caption_model: ModelName | None = None
    selector_model: ModelName | None = None
    detector_model: ModelName | None = None

    @model_validator(mode="after")
    def _area_rises(self) -> Self:
        if self.area[0] >= self.area[1]:
            raise ValueError("the least area must be below the most")
        return self

    def photo_fault(self, photo: Box) -> str | None:
        return SMALL if min(photo.shape) <= self.shorter_side else None

    def mask_fault(self, mask: Mask) -> str | None:
        share = np.count_nonzero(mask) / mask.size
        if not share or not self.area[0] <= share <= self.area[1]:
            return AREA
        return BORDER if not self.keep_border and border(mask).any() else None

    def blob_fault(self, instance: Instance) -> str | None:
        _, covariance = instance.gaussian
        return VARIANCE if covariance.diagonal().min() < self.least_variance else None


class Execution(Request):
    """Where the work is done, which changes nothing in its result."""

    workers: int | None = Field(default=None, ge=1, le=1024)
    ray: str | None = None  # A cluster's address.
    device: str | None = None
    overwrite: bool = False
