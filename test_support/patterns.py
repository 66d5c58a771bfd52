"""Regular patterns with a hole. Their periods are no whole numbers of pixels."""

import cv2
import numpy as np

from blobsmith.arrays import Mask, Srgb

_HEIGHT, _WIDTH = 480, 640


def facade(rng: np.random.Generator) -> tuple[Srgb, Mask]:
    """Rows of windows, and a bush over a lower corner."""
    ys, xs = _places()
    across, down = (
        (one / rng.uniform(*period) + rng.random()) % 1
        for one, period in ((xs, (50, 80)), (ys, (65, 95)))
    )
    inset = np.minimum(0.25 - np.abs(across - 0.5), 0.29 - np.abs(down - 0.45))
    parts = [(inset > 0.04) & (np.abs(across - 0.5) > 0.015), inset > 0, down > 0.95]
    wall = rng.uniform(150, 210, 3)
    colours = np.array([wall, (45, 60, 85), (240, 240, 240), 0.8 * wall], np.float32)
    hole, side = np.zeros((_HEIGHT, _WIDTH), np.uint8), rng.choice([60, _WIDTH - 60])
    for x, y in rng.uniform((side - 80, 350), (side + 80, 470), (7, 2)):
        cv2.circle(hole, (round(x), round(y)), int(rng.integers(45, 65)), 1, -1)
    return _photographed(colours[np.select(parts, [1, 2, 3])], rng), hole > 0


def screentone(rng: np.random.Generator) -> tuple[Srgb, Mask]:
    """Dots on a turned grid, and a block of lettering."""
    ys, xs = _places()
    turned = (xs + 1j * ys) * np.exp(1j * rng.uniform(0, np.pi / 2)) / rng.uniform(6, 12)
    is_paper = np.hypot(turned.real % 1 - 0.5, turned.imag % 1 - 0.5) > rng.uniform(0.25, 0.4)
    x, y, width, height = rng.integers((120, 100, 150, 100), (300, 220, 230, 160))
    hole = np.zeros((_HEIGHT, _WIDTH), bool)
    hole[y : y + height, x : x + width] = True
    return _photographed(np.dstack([10 + 235 * is_paper] * 3).astype(np.float32), rng), hole


def _places() -> np.ndarray:
    """Two to each side of a pixel."""
    return np.indices((2 * _HEIGHT, 2 * _WIDTH), np.float32) / 2


def _photographed(fine: np.ndarray, rng: np.random.Generator) -> Srgb:
    picture = cv2.resize(fine, (_WIDTH, _HEIGHT), interpolation=cv2.INTER_AREA)
    return (picture + rng.normal(0, 2, picture.shape)).clip(0, 255).astype(np.uint8)
