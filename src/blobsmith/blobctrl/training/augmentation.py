"""The paper's five ways to change a cut-out.

The paper gives no strengths. These are mild, because a model learns to undo what it is shown.
"""

import cv2
import numpy as np

from blobsmith.arrays import Rgba, premultiply, unpremultiply
from blobsmith.geometry import Box, rotation

_JITTER = 0.08  # Of brightness, contrast, saturation, and each channel's gain.
_OCTAVES, _DEGREES = 0.7, 15
_PERSPECTIVE = 0.08  # How far a corner moves, as a share of the side.
_ERASED_SIDES = (0.15, 0.4)
_OFTEN, _SOMETIMES = 0.5, 0.2


def augmented(cutout: Rgba, rng: np.random.Generator) -> tuple[Rgba, Rgba]:
    """With its pixels still in their places; and then perhaps warped as well."""
    if rng.random() < _OFTEN:
        cutout = jittered(cutout, rng)
    if rng.random() < _SOMETIMES:
        cutout = erased(cutout, rng)
    return cutout, warped(cutout, rng) if rng.random() < _OFTEN else cutout


def random_scale(rng: np.random.Generator) -> float:
    return 2 ** rng.uniform(-_OCTAVES, _OCTAVES)


def jittered(cutout: Rgba, rng: np.random.Generator) -> Rgba:
    brightness, contrast, saturation, *gains = 1 + rng.uniform(-_JITTER, _JITTER, 6)
    colours = cutout[..., :3] * brightness * gains
    grey = colours.mean(axis=2, keepdims=True)
    colours = 0.5 + contrast * (grey + saturation * (colours - grey) - 0.5)
    return np.dstack([colours.clip(0, 1), cutout[..., 3]]).astype(np.float32)


def erased(cutout: Rgba, rng: np.random.Generator) -> Rgba:
    sides = np.array(cutout.shape[:2])
    height, width = size = (sides * rng.uniform(*_ERASED_SIDES, 2)).astype(int)
    top, left = rng.integers(sides - size + 1)
    cutout = cutout.copy()
    cutout[top : top + height, left : left + width, 3] = 0
    return cutout


def warped(cutout: Rgba, rng: np.random.Generator) -> Rgba:
    """Turned and in perspective, with one resampling, and cropped to its new bounds."""
    sides = np.array(cutout.shape[1::-1])
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * sides - 0.5
    moved = corners + rng.uniform(-_PERSPECTIVE, _PERSPECTIVE, (4, 2)) * sides
    moved = moved @ rotation(rng.uniform(-_DEGREES, _DEGREES)).T
    moved -= moved.min(axis=0)
    matrix = cv2.getPerspectiveTransform(corners.astype(np.float32), moved.astype(np.float32))
    size = (moved.max(axis=0) + 2).astype(int).tolist()
    result = unpremultiply(np.asarray(cv2.warpPerspective(premultiply(cutout), matrix, size)))
    return result[(Box.around(result[..., 3] > 0.25) or Box.of(result)).slices].clip(0, 1)
