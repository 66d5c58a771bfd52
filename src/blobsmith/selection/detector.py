"""DETR, which finds and names everyday objects."""

from pathlib import Path

import numpy as np

from blobsmith.arrays import Srgb
from blobsmith.models.inputs import imagenet_batch
from blobsmith.models.networks import Network
from blobsmith.models.plans import Plan
from blobsmith.selection.proposal import Detection, box_overlap, corners_of
from blobsmith.selection.words import class_names

_SIDES = 800, 1333  # The largest that it was trained at: the shorter side, and the longer.
_SKIMMED = 0.66  # Of those. It then misses only small things, and takes under half the time.
_LEAST_CONFIDENCE = 0.02
_SAME_BOX = 0.85  # IoU.


def plan(folder: Path) -> Plan:
    return Plan("the detector model", "blobsmith.selection.graphs:Detr", (folder,))


class Detector:
    def __init__(self, folder: Path, device: str | None) -> None:
        self.folder, self.network = folder, Network(plan(folder), device, "each photo")

    def detect(self, picture: Srgb, *, skims: bool = False) -> list[Detection]:
        """Smallest first. The weights load only for a picture that isn't cached."""
        height, width = picture.shape[:2]
        scale = np.divide(_SIDES, sorted((height, width))).min() * (_SKIMMED if skims else 1)
        size = max(round(width * scale), 32), max(round(height * scale), 32)
        found = self._found(picture, size)
        return [one for one in found if not _is_echo(one, found)] if skims else found

    def glance(self, picture: Srgb, width: int, height: int) -> list[Detection]:
        """The same at any size. Its cost follows its area."""
        return self._found(picture, (width, height))

    def _found(self, picture: Srgb, size: tuple[int, int]) -> list[Detection]:
        batch = imagenet_batch(picture, *size)
        logits, boxes = self.network.remembered(batch, doing="Looking for objects")
        chances, names = chances_of(logits), class_names(self.folder)
        return [
            Detection(
                names.get(int(chances[index].argmax()), ""),
                corners_of(boxes[index]),
                float(chances[index].max()),
            )
            for index in boxes[:, 2:].prod(axis=1).argsort(stable=True)
            if chances[index].max() > _LEAST_CONFIDENCE
        ]


def _is_echo(one: Detection, others: list[Detection]) -> bool:
    """In a small picture, two queries often answer for one large thing."""
    return any(
        other.name == one.name
        and other.confidence > one.confidence
        and box_overlap(other.box, one.box) > _SAME_BOX
        for other in others
    )


def chances_of(logits: np.ndarray) -> np.ndarray:
    """Of each class, for each query. The last logit stands for no object."""
    return np.exp(logits - np.logaddexp.reduce(logits, axis=1, keepdims=True))[:, :-1]
