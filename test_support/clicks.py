"""Where someone might click to select a thing."""

import numpy as np

from blobsmith.arrays import Mask, distance_to


def deepest_point(mask: Mask) -> tuple[int, int]:
    y, x = np.unravel_index(_depth(mask).argmax(), mask.shape)
    return int(x), int(y)


def careless_point(mask: Mask, rng: np.random.Generator) -> tuple[int, int]:
    """Anywhere on it, but the likelier the deeper."""
    depth = _depth(mask).ravel().astype(float)
    y, x = np.unravel_index(rng.choice(depth.size, p=depth / depth.sum()), mask.shape)
    return int(x), int(y)


def _depth(mask: Mask) -> np.ndarray:
    return distance_to(~np.pad(mask, 1))[1:-1, 1:-1]
