"""A picture of what was selected: its outline, blob, shadow, attached things and matches."""

import cv2
import numpy as np

from blobsmith.arrays import Mask, Srgb
from blobsmith.geometry import Box, Region, affine, heart_of, map_points, rotation, without
from blobsmith.rendering.stack import Subject

_LONGEST_SIDE = 2048
_THING, _ATTACHED, _SHADOW, _BLOB = (255, 40, 160), (255, 170, 0), (0, 170, 255), (255, 255, 255)
_TINT = 0.3
_BITS = 4  # Of a pixel, in the points that OpenCV draws.


def draw_preview(subject: Subject) -> Srgb:
    """At most 2048 pixels a side. Several matches get their numbers instead of a blob."""
    canvas = _Canvas(subject.picture.srgb(_LONGEST_SIDE), subject.picture.box)
    for part in subject.apart:
        canvas.mark(without(part.shade(), subject.region), _SHADOW)
    canvas.mark(without(subject.region, subject.own), _ATTACHED)
    canvas.mark(subject.own, _THING)
    for number, match in enumerate(subject.matches, 1):
        canvas.label(str(number), heart_of(match))
    if not subject.matches:
        blob = subject.blob
        turns = np.linspace(0, 2 * np.pi, 120)
        circle = np.column_stack([np.cos(turns), np.sin(turns)])
        ring = affine(rotation(blob.angle) * (blob.a, blob.b), (0, 0), blob.centre)
        canvas.trace([map_points(ring, circle)], _BLOB)
    return canvas.pixels


class _Canvas:
    """It takes places in the photo's own pixels."""

    def __init__(self, pixels: Srgb, photo: Box) -> None:
        self.pixels, self._photo = np.ascontiguousarray(pixels), photo
        scale = np.diag(np.divide(pixels.shape[:2], photo.shape)[::-1])
        self._shrink = affine(scale, (-0.5, -0.5), (-0.5, -0.5))
        self._line = max(round(max(pixels.shape) / 800), 1)

    def mark(self, region: Region, colour: tuple[int, int, int]) -> None:
        if not region.box:
            return
        inside = self._shrunk(region)
        self.pixels[inside] = (1 - _TINT) * self.pixels[inside] + np.multiply(_TINT, colour)
        corner = region.box.x0, region.box.y0
        loops, _ = cv2.findContours(
            region.mask.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE, offset=corner
        )
        self.trace([loop[:, 0] for loop in loops], colour)

    def trace(self, loops: list[np.ndarray], colour: tuple[int, int, int]) -> None:
        points = [
            np.rint(map_points(self._shrink, one) * 2**_BITS).astype(np.int32) for one in loops
        ]
        cv2.polylines(self.pixels, points, True, colour, self._line, cv2.LINE_AA, _BITS)

    def label(self, text: str, point: tuple[int, int]) -> None:
        font, size = cv2.FONT_HERSHEY_SIMPLEX, 0.2 + 0.2 * self._line
        (width, height), _ = cv2.getTextSize(text, font, size, self._line)
        radius = max(width, height) // 2 + 2 + 2 * self._line
        centre = map_points(self._shrink, np.array(point))
        x, y = (
            centre.clip(radius, np.subtract(self.pixels.shape[1::-1], radius)).astype(int).tolist()
        )
        cv2.circle(self.pixels, (x, y), radius, (0, 0, 0), cv2.FILLED, cv2.LINE_AA)
        corner = x - width // 2, y + height // 2
        cv2.putText(self.pixels, text, corner, font, size, _BLOB, self._line, cv2.LINE_AA)

    def _shrunk(self, region: Region) -> Mask:
        mask, size = region.over(self._photo).view(np.uint8), self.pixels.shape[1::-1]
        return cv2.resize(mask, size, interpolation=cv2.INTER_NEAREST_EXACT).view(bool)
