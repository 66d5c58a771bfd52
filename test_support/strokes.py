"""Wires, scratches and lettering painted on a photo, whose true pixels are then known."""

import cv2
import numpy as np

from blobsmith.arrays import Mask, Plane, Srgb

KINDS = ("hard lines", "soft wires", "lettering", "wide strokes")


def marked(photo: Srgb, kind: str, rng: np.random.Generator) -> tuple[Srgb, Mask]:
    """The mask holds the pixels that are more than half covered, so a soft fringe lies outside."""
    cover = _lettering(photo.shape[:2], rng) if kind == "lettering" else _lines(photo, kind, rng)
    ink = rng.choice([15, 245])
    painted = photo + cover[..., None] * (ink - photo.astype(np.float32))
    return np.rint(painted).astype(np.uint8), cover > 0.5


def _lines(photo: Srgb, kind: str, rng: np.random.Generator) -> Plane:
    height, width = photo.shape[:2]
    canvas, along = np.zeros((height, width), np.uint8), np.linspace(0, 1, 50)[:, None]
    for _ in range(4):
        start, bend, end = rng.random((3, 2)) * (width, height)
        curve = (1 - along) ** 2 * start + 2 * along * (1 - along) * bend + along**2 * end
        thickness = int(rng.integers(7, 12) if kind == "wide strokes" else rng.integers(2, 5))
        cv2.polylines(canvas, [np.rint(curve).astype(np.int32)], False, 255, thickness)
    cover = canvas / np.float32(255)
    return cv2.GaussianBlur(cover, (0, 0), 0.8) if kind == "soft wires" else cover


def _lettering(shape: tuple[int, ...], rng: np.random.Generator) -> Plane:
    canvas = np.zeros(shape, np.uint8)
    for y in range(50, shape[0], 110):
        corner = int(rng.integers(shape[1] // 3)), y
        cv2.putText(
            canvas, "Proof 2041", corner, cv2.FONT_HERSHEY_SIMPLEX, 1.4, 255, 2, cv2.LINE_AA
        )
    return canvas / np.float32(255)
