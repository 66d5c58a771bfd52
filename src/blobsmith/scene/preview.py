"""A picture of what was selected: its outline, blob, shadow, attached things and matches."""

from collections.abc import Sequence

import cv2
import numpy as np

from blobsmith.arrays import Mask, Srgb
from blobsmith.geometry import Box, Region, affine, heart_of, map_points, rotation, union, without
from blobsmith.rendering.stack import Subject

_LONGEST_SIDE = 2048
_THING, _ATTACHED, _SHADOW, _BLOB = (255, 40, 160), (255, 170, 0), (0, 170, 255), (255, 255, 255)
_TINT, _FONT = 0.3, cv2.FONT_HERSHEY_SIMPLEX
_LARGE = 25  # A match of this many squared radii loses an eighth of itself under its badge.
_BITS = 4  # Of a pixel, in the points that OpenCV draws.


def draw_preview(subject: Subject) -> Srgb:
    """At most 2048 pixels a side. Several matches get their numbers instead of a blob."""
    canvas = _Canvas(subject.picture.srgb(_LONGEST_SIDE), subject.picture.box)
    for part in subject.apart:
        canvas.mark(without(part.shade(), subject.region), _SHADOW)
    canvas.mark(without(subject.region, subject.own), _ATTACHED)
    canvas.mark(subject.own, _THING)
    canvas.number(subject.matches)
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

    def number(self, matches: Sequence[Region]) -> None:
        """A badge lies on its match if that is large, and else beside it, where it hides least."""
        if not matches:
            return
        taken, size = self._shrunk(union(matches)).copy(), 0.2 + 0.2 * self._line
        for number, match in enumerate(matches, 1):
            (width, height), _ = cv2.getTextSize(str(number), _FONT, size, self._line)
            radius = max(width, height) // 2 + 2 + 2 * self._line
            x, y = heart = map_points(self._shrink, np.array(heart_of(match))).astype(int).tolist()
            if match.area * self._shrink[0, 0] ** 2 < _LARGE * radius**2:
                x, y = _place_beside(match.box.mapped(self._shrink), radius, taken)
                cv2.line(self.pixels, (x, y), heart, _BLOB, 1, cv2.LINE_AA)
            x, y = _kept_inside((x, y), radius, taken)
            taken[_badge((x, y), radius, taken).slices] = True
            cv2.circle(self.pixels, (x, y), radius, (0, 0, 0), cv2.FILLED, cv2.LINE_AA)
            corner = x - width // 2, y + height // 2
            cv2.putText(
                self.pixels, str(number), corner, _FONT, size, _BLOB, self._line, cv2.LINE_AA
            )

    def _shrunk(self, region: Region) -> Mask:
        mask, size = region.over(self._photo).view(np.uint8), self.pixels.shape[1::-1]
        return cv2.resize(mask, size, interpolation=cv2.INTER_NEAREST_EXACT).view(bool)


def _place_beside(match: Box, radius: int, taken: Mask) -> tuple[int, int]:
    """The nearest of those that hide least."""
    (x, y), places = match.middle, []
    for gap in range(radius + 3, 8 * radius, 2 * radius):
        ring = match.grown(gap)
        places += [(x, ring.y0), (x, ring.y1), (ring.x0, y), (ring.x1, y)]
    places = [_kept_inside(place, radius, taken) for place in places]
    return min(places, key=lambda place: taken[_badge(place, radius, taken).slices].sum())


def _kept_inside(centre: tuple[int, int], radius: int, canvas: Mask) -> tuple[int, int]:
    x, y = np.clip(centre, radius, np.subtract(canvas.shape[::-1], radius)).tolist()
    return x, y


def _badge(centre: tuple[int, int], radius: int, canvas: Mask) -> Box:
    return Box.spanning([centre]).grown(radius + 1) & Box.of(canvas)
