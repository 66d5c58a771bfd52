"""One picture with what is known about it, and a crop of that as the network is shown it."""

from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np

from blobsmith.arrays import Mask, Plane, Srgb
from blobsmith.geometry import Box
from blobsmith.shadows.finder import CELLS, SIDE, stretched
from blobsmith.shadows.network import Logits
from blobsmith.shadows.trace import HALO_DEPTH

# Among the planes of a cropped example.
ELEMENT, MATCHERS_LABELS = slice(0, 1), slice(5, 9)
READERS_TARGETS, READERS_WEIGHTS = slice(1, 5, 2), slice(2, 5, 2)


class Label(NamedTuple):
    target: Plane | Mask | float
    weight: Plane | Mask | float = 1  # 0 where the truth is unknown.


@dataclass(frozen=True, eq=False)
class Example:
    """A label for each of the network's outputs. An element is optional."""

    picture: Srgb
    element: Mask | None = None
    labels: dict[str, Label] = field(default_factory=dict)

    def cropped(self, rng: np.random.Generator) -> tuple[Srgb, np.ndarray]:
        """The picture, and planes: the element, then each output's target and weight."""
        frame = Box.of(self.picture)
        element = np.zeros(frame.shape, bool) if self.element is None else self.element
        crop = (_anywhere(frame, rng) if self.element is None else _around(element, rng)) & frame
        planes = [element]
        for name in Logits._fields:
            target, weight = self.labels.get(name, Label(0, 0))
            planes += [target, weight * (~element if name in ("own", "halo") else 1)]
        planes = [
            np.broadcast_to(one, frame.shape)[crop.slices].astype(np.float32) for one in planes
        ]
        stored = np.rint(255 * np.stack([stretched(plane, CELLS) for plane in planes]).clip(0, 1))
        return _worn(stretched(self.picture[crop.slices], SIDE), rng), stored.astype(np.uint8)


def plain_to_see(depth: Plane) -> Plane:
    """`depth` is the logarithm by which a shadow darkens stored values."""
    return ((depth - 0.08) / 0.14).clip(0, 1)


def faintly_there(depth: Plane) -> Plane:
    return 1 - np.exp(-depth.clip(0) / HALO_DEPTH)


def _anywhere(frame: Box, rng: np.random.Generator) -> Box:
    height, width = np.rint(np.multiply(frame.shape, rng.uniform(0.5, 1, 2))).astype(int)
    x, y = rng.integers(frame.width - width + 1), rng.integers(frame.height - height + 1)
    return Box(x, y, x + width, y + height)


def _around(element: Mask, rng: np.random.Generator) -> Box:
    """As wide as the finder's first look, or as close and lopsided as its second."""
    box = Box.around(element)
    is_close = rng.random() < 0.45
    reach = rng.uniform(0.2, 1.1, 4) if is_close else rng.uniform(0.9, 1.6) * np.ones(4)
    left, top, right, bottom = np.rint(reach * max(box.shape)).astype(int)
    return Box(box.x0 - left, box.y0 - top, box.x1 + right, box.y1 + bottom)


def _worn(picture: Srgb, rng: np.random.Generator) -> Srgb:
    """Another exposure and white balance, and sometimes a poor camera."""
    gains = np.exp(rng.normal(0, 0.12) + rng.normal(0, 0.03, 3))
    planes = 255 * (picture / 255) ** np.exp(rng.normal(0, 0.15)) * gains
    if rng.random() < 0.3:
        planes = cv2.GaussianBlur(planes, (0, 0), rng.uniform(0.5, 1.5))
        planes += rng.uniform(0, 0.6) * (planes.mean(axis=2, keepdims=True) - planes)
    planes += rng.normal(0, rng.uniform(0, 2), (SIDE, SIDE, 1))
    quality = cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(55, 100))
    _, jpeg = cv2.imencode(".jpg", np.rint(planes).clip(0, 255).astype(np.uint8), quality)
    return cv2.imdecode(jpeg, cv2.IMREAD_COLOR)
