"""Soft-edged elements on a strong colour, and the true result of moving them onto grey."""

import colorsys
from dataclasses import dataclass

import cv2
import numpy as np

from blobsmith import Scene

SIDE, RADIUS = 256, 70
EDGES = ("crisp", "blurred", "furry", "hairy")
_FINE = 3  # Outlines are drawn this much larger.


@dataclass(frozen=True)
class Composite:
    """The element lies on the left, on colour, and is to go to the right, on grey."""

    colours: np.ndarray
    alpha: np.ndarray
    plate: np.ndarray

    @classmethod
    def random(cls, edge: str, rng: np.random.Generator) -> "Composite":
        def surface(colour: tuple[float, ...], roughness: float) -> np.ndarray:
            noise = cv2.GaussianBlur(rng.normal(size=(SIDE, SIDE)), (0, 0), 2)
            return (np.array(colour) * (1 + roughness * noise / noise.std())[..., None]).clip(0, 1)

        hue = rng.random()
        own = colorsys.hsv_to_rgb(hue + rng.uniform(0.2, 0.8), *rng.uniform([0, 0.2], [0.6, 0.9]))
        backdrop = surface(colorsys.hsv_to_rgb(hue, 0.9, 0.85), rng.uniform(0, 0.05))
        plate = np.hstack([backdrop, surface((0.5,) * 3, 0.02)])
        return cls(surface(own, rng.uniform(0.03, 0.15)), outline(edge, rng), plate)

    def picture(self, side: int) -> np.ndarray:
        halves, alpha = np.hsplit(self.plate.copy(), 2), self.alpha[..., None]
        halves[side] = alpha * self.colours + (1 - alpha) * halves[side]
        return np.rint(255 * np.hstack(halves)).astype(np.uint8)

    @property
    def mask(self) -> np.ndarray:
        """Made at a quarter of the size, as a selector's is."""
        small = cv2.resize(self.alpha, None, fx=1 / 4, fy=1 / 4, interpolation=cv2.INTER_AREA)
        return np.pad(cv2.resize(small, (SIDE, SIDE)) > 0.5, ((0, 0), (0, SIDE)))

    def faults(self, result: np.ndarray) -> dict[str, float]:
        """In levels of 255, summed, for each pixel of the outline's length."""
        left, right = np.hsplit(result - self.picture(1).astype(float), 2)
        tint = self.plate[:, :SIDE].mean(axis=(0, 1))
        tint = (tint - tint.mean()) / np.linalg.norm(tint - tint.mean())
        # Where the element is missing, grey shows. That is an error, but not the old colour.
        stain = np.minimum(right @ tint, result[:, SIDE:] @ tint).clip(0)
        sums = {
            "Old colour": stain.sum(),
            "Error": np.abs(right).mean(axis=2).sum(),
            "Left behind": (np.abs(left).mean(axis=2) - 24).clip(0).sum(),
        }
        return {name: total / (2 * np.pi * RADIUS) for name, total in sums.items()}


def outline(edge: str, rng: np.random.Generator) -> np.ndarray:
    angles = np.linspace(0, 2 * np.pi, 900)
    bumps = sum(rng.uniform(0, 0.08) * np.sin(k * angles + rng.uniform(0, 7)) for k in (2, 3, 5))
    rim = RADIUS * (1 + bumps) * np.exp(1j * angles)

    def points(places: np.ndarray) -> list[np.ndarray]:
        return [np.int32(_FINE * (np.column_stack([places.real, places.imag]) + SIDE / 2))]

    fine = cv2.fillPoly(np.zeros((_FINE * SIDE,) * 2, np.float32), points(rim), 1)
    count, longest = {"furry": (500, 9), "hairy": (90, 18)}.get(edge, (0, 0))
    for root in rng.choice(rim, count):
        turns = np.angle(root) + rng.normal(0, 0.4) + np.cumsum(rng.normal(0, 0.15, 6))
        steps = rng.uniform(0.3, 1) * longest / 6 * np.exp(1j * turns)
        cv2.polylines(fine, points(root + np.r_[0, steps.cumsum()]), False, 1, 2)
    alpha = cv2.resize(fine, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    return cv2.GaussianBlur(alpha, (0, 0), rng.uniform(1.5, 5) if edge == "blurred" else 0.5)


def blobsmith(case: Composite) -> np.ndarray:
    scene = Scene(case.picture(0))
    scene.move(scene.select(mask=case.mask), by=(SIDE, 0), fill="patch")
    return scene.render().pixels


def hard_mask(case: Composite) -> np.ndarray:
    """It is given the clean plate under the mask."""
    photo, mask = case.picture(0), case.mask
    result = np.where(mask[..., None], np.rint(255 * case.plate), photo)
    result[np.roll(mask, SIDE, axis=1)] = photo[mask]
    return result
