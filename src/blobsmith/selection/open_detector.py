"""OWL-ViT, which looks for whatever a phrase describes. It is slower than DETR, and less sure."""

from pathlib import Path

import numpy as np
from PIL import Image

from blobsmith.arrays import Srgb
from blobsmith.models.networks import Network
from blobsmith.models.plans import Plan
from blobsmith.selection.clip_tokens import clip_tokens
from blobsmith.selection.proposal import Detection, corners_of

_SIDE = 768
_CLIP_MEAN = np.array([0.48145466, 0.4578275, 0.40821073], np.float32)
_CLIP_STD = np.array([0.26862954, 0.26130258, 0.27577711], np.float32)
_LEAST_SCORE, _SHARE_OF_BEST, _MOST_MATCHES = 0.06, 0.4, 50


def plan(folder: Path) -> Plan:
    return Plan("the open-vocabulary detector", "blobsmith.selection.graphs:OwlVit", (folder,))


class OpenDetector:
    def __init__(self, folder: Path, device: str | None) -> None:
        self.folder, self._network = folder, Network(plan(folder), device)

    def detect(self, picture: Srgb, phrase: str) -> list[Detection]:
        """Surest first. Scores are low, and vary by phrase, so the best one sets the bar."""
        square = Image.fromarray(picture).resize((_SIDE, _SIDE), Image.Resampling.BICUBIC)
        pixels = (np.asarray(square, np.float32) / 255 - _CLIP_MEAN) / _CLIP_STD
        inputs = pixels.transpose(2, 0, 1)[None], clip_tokens(f"a photo of a {phrase}", self.folder)
        logits, boxes = self._network.remembered(*inputs, doing=f"Looking for {phrase}")
        scores = 1 / (1 + np.exp(-logits.astype(float)))
        bar = max(_LEAST_SCORE, _SHARE_OF_BEST * float(scores.max()))
        return [
            Detection(phrase, corners_of(boxes[index]), float(scores[index]))
            for index in (-scores).argsort(stable=True)[:_MOST_MATCHES]
            if scores[index] > bar
        ]
