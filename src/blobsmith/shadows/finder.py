"""Running the shadow finder: a small network of ours on DINOv2's features."""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from blobsmith.arrays import Plane, Srgb
from blobsmith.models.inputs import imagenet_batch
from blobsmith.models.networks import Network
from blobsmith.models.plans import Plan

WEIGHTS = Path(__file__).with_name("finder.safetensors")
TOKENS = 22  # To a side.
SIDE, CELLS = 14 * TOKENS, 8 * TOKENS


class Marks(NamedTuple):
    """The network's `Logits`, as probabilities."""

    shadow: Plane
    thing: Plane
    own: Plane
    halo: Plane


def plan(dinov2: Path) -> Plan:
    return Plan("the shadow finder", "blobsmith.shadows.network:Marker", (dinov2, WEIGHTS))


class Finder:
    side, cells = SIDE, CELLS  # Of the picture, and of the element and the marks.

    def __init__(self, dinov2: Path, device: str | None) -> None:
        self._marker = Network(plan(dinov2), device)
        self._marker.load()

    def mark(self, picture: Srgb, element: Plane) -> Marks:
        colours = stretched(picture, CELLS).astype(np.float32) / 255
        batch = imagenet_batch(picture, SIDE, SIDE)
        return Marks(*self._marker.remembered(batch, colours, element))


def stretched(pixels: np.ndarray, side: int) -> np.ndarray:
    method = cv2.INTER_AREA if min(pixels.shape[:2]) > side else cv2.INTER_LINEAR
    return cv2.resize(pixels, (side, side), interpolation=method)
