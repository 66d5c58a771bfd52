"""A light, and a solid guessed from an outline, which casts more than a line from the side."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self

import cv2
import numpy as np
from jaxtyping import Float

from blobsmith.arrays import Mask, Plane, distance_to
from blobsmith.geometry import Box

_FORESHORTENING = 0.45  # How far up the screen the ground rises, for each step away.
_STEEPEST_BASE, _TALLEST_BASE = 1, 0.3  # Beyond this slope or share of its size is its flank.
_LONG, _STEEPEST_SIDE = 0.12, 1.5  # A straight run of its width, as from wheel to wheel.
_THICKEST_FLAT = 0.05  # Of the length of a thing that lies flat.
_SUBPIXEL_BITS = 3


class Light(NamedTuple):
    direction: float  # Where shadows point on the screen, in degrees clockwise from the right.
    elevation: float  # In degrees. At 45, a shadow is as long on the screen as its thing is tall.

    @property
    def fall(self) -> Float[np.ndarray, "2"]:
        """From a pole's foot to the tip of its shadow, for a pole of height 1."""
        direction, elevation = math.radians(self.direction), math.radians(self.elevation)
        return np.array([math.cos(direction), math.sin(direction)]) / math.tan(elevation)


@dataclass(frozen=True, eq=False)
class Figure:
    """Upright slices, from front to back. A slice is outlines of points (x, ground's y, height)."""

    slices: list[list[Float[np.ndarray, "points 3"]]]

    @classmethod
    def of(cls, mask: Mask) -> Self:
        """It is round: each part is about as deep as it is wide."""
        mask = np.pad(mask, 1)
        thickness, base = _FORESHORTENING * _half_thickness(mask), base_line(mask)
        thickest, slices = float(thickness.max()), []
        for offset in np.linspace(-thickest, thickest, 2 * round(thickest) + 3)[1:-1]:
            section = (thickness > abs(offset)).view(np.uint8)
            outlines, _ = cv2.findContours(section, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
            ground = base - thickest / 2 - offset  # What shows lowest is its front.
            slices.append([_stood_on(ground, outline[:, 0]) - (1, 1, 0) for outline in outlines])
        return cls(slices)

    @classmethod
    def lying(cls, mask: Mask) -> Self:
        """Level slices, each with all of its outline."""
        outlines, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
        top = min(0.7 * distance_to(~np.pad(mask, 1)).max(), _THICKEST_FLAT * max(mask.shape))
        heights = np.linspace(0, top, 4 * round(top) + 2)
        flat = [np.pad(outline[:, 0], ((0, 0), (0, 1))) for outline in outlines]
        return cls([[np.add(one, (0, 0, height)) for one in flat] for height in heights])

    @property
    def top(self) -> Float[np.ndarray, "3"]:
        """The middle of its highest part."""
        points = self._points
        return points[points[:, 2] >= 0.98 * points[:, 2].max()].mean(axis=0)

    @property
    def _points(self) -> Float[np.ndarray, "points 3"]:
        return np.concatenate([one for part in self.slices for one in part])

    def reach(self, light: Light) -> Box:
        return Box.spanning(_fallen(self._points, light))

    def shadow(self, light: Light, frame: Box) -> Mask:
        """Over `frame`, which is in the coordinates of the figure's mask."""
        mask = np.zeros(frame.shape, np.uint8)
        for outlines in self.slices:
            fallen = (_fallen(one, light) - (frame.x0, frame.y0) for one in outlines)
            corners = [np.rint(one * 2**_SUBPIXEL_BITS).astype(np.int32) for one in fallen]
            cv2.fillPoly(mask, corners, 1, shift=_SUBPIXEL_BITS)
        return mask.view(bool)


def _stood_on(ground: np.ndarray, outline: np.ndarray) -> np.ndarray:
    x, y = outline.T
    below = np.maximum(ground[x], y)
    return np.stack([x, below, below - y], axis=1)


def _fallen(points: np.ndarray, light: Light) -> np.ndarray:
    return points[:, :2] + points[:, 2:] * light.fall


def _half_thickness(mask: Mask) -> Plane:
    """Of a union of balls, with the largest that fits at each place."""
    inside, squared = distance_to(~mask), mask.astype(np.float32)
    for radius in np.geomspace(1, inside.max(), 8, dtype=np.float32) - 1e-3:
        squared = np.maximum(squared, radius**2 - distance_to(inside >= radius) ** 2)
    return np.sqrt(squared) * mask


def base_line(mask: Mask) -> Float[np.ndarray, "width"]:
    """The ground's y at each x. From above, a base rises on both sides of its nearest point."""
    outlines, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    hull = cv2.convexHull(np.vstack(outlines))[:, 0]
    columns, rows = hull.T
    rise = _TALLEST_BASE * np.clip(np.ptp(columns), np.ptp(rows), 1.5 * np.ptp(rows))
    lowest, highest = int(hull[:, 1].argmax()), rows.max() - rise
    base = {hull[lowest, 0]: hull[lowest, 1]}
    for way in (1, -1):
        for (x0, y0), (x1, y1) in pairwise(hull[(lowest + way * np.arange(len(hull))) % len(hull)]):
            steepest = _STEEPEST_SIDE if abs(x1 - x0) > _LONG * np.ptp(columns) else _STEEPEST_BASE
            if y0 - y1 > steepest * abs(x1 - x0) or y1 < highest or x1 in base:
                break
            base[x1] = y1
    return np.interp(np.arange(mask.shape[1]), sorted(base), [base[x] for x in sorted(base)])
