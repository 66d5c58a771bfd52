"""An ellipse, and the 2D Gaussian that it stands for."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from jaxtyping import Float

from blobsmith.errors import BlobsmithError
from blobsmith.geometry import Affine, Box, Linear, Point, affine, map_points, rotation

_ROUND = 1.02  # Below this ratio of its axes, an ellipse's angle is noise.


@dataclass(frozen=True)
class Ellipse:
    """Centre (cx, cy) in pixels; semi-axis `a` lies along `angle`, in degrees clockwise."""

    cx: float
    cy: float
    a: float
    b: float
    angle: float = 0.0

    def __post_init__(self) -> None:
        if not all(map(math.isfinite, (self.cx, self.cy, self.a, self.b, self.angle))):
            raise BlobsmithError(f"an ellipse needs finite numbers, got {self}")
        if min(self.a, self.b) <= 0:
            raise BlobsmithError(f"an ellipse needs positive semi-axes, got {self}")

    def __str__(self) -> str:
        return ",".join(f"{round(n, 1):g}" for n in (self.cx, self.cy, self.a, self.b, self.angle))

    @classmethod
    def from_gaussian(
        cls, mean: Point, covariance: Linear, *, confidence: float | None = None
    ) -> Self:
        """The level set that holds `confidence` of the mass; by default, d = 1.

        `a` is the longer semi-axis, and the angle lies in [0, 180).
        """
        level = 1.0 if confidence is None else -2 * math.log1p(-confidence)  # χ²₂'s quantile
        variances, axes = np.linalg.eigh(covariance)
        b, a = np.sqrt(level * variances).tolist()
        angle = round(math.degrees(math.atan2(axes[1, 1], axes[0, 1])), 9) % 180
        return cls(float(mean[0]), float(mean[1]), a, b, angle)

    @property
    def centre(self) -> Point:
        return self.cx, self.cy

    @property
    def axes(self) -> Linear:
        """The semi-axes as columns: the map from the unit circle."""
        return rotation(self.angle) * (self.a, self.b)

    @property
    def covariance(self) -> Linear:
        """Σ = R(θ)·diag(a², b²)·R(θ)ᵀ."""
        return self.axes @ self.axes.T

    @property
    def box(self) -> Box:
        dx, dy = np.sqrt(self.covariance.diagonal())
        x0, y0 = math.ceil(self.cx - dx), math.ceil(self.cy - dy)
        return Box(x0, y0, math.floor(self.cx + dx) + 1, math.floor(self.cy + dy) + 1)

    def distance(self, points: Float[np.ndarray, "*n 2"]) -> Float[np.ndarray, "*n"]:
        """d = (x − μ)ᵀΣ⁻¹(x − μ): 0 at the centre, 1 on the outline."""
        return np.square((points - self.centre) @ np.linalg.inv(self.axes).T).sum(axis=-1)

    def shifted(self, dx: float, dy: float) -> Self:
        return replace(self, cx=self.cx + dx, cy=self.cy + dy)

    def scaled(self, factor: float) -> Self:
        return replace(self, a=self.a * factor, b=self.b * factor)

    def mapped(self, transform: Affine) -> Self:
        axes = transform[:2, :2] @ self.axes
        x, y = map_points(transform, np.array(self.centre))
        return self.from_gaussian((x, y), axes @ axes.T)

    def turn_towards(self, target: "Ellipse") -> float:
        """The least turn, in degrees, that lays this long axis along the target's."""
        if any(max(e.a, e.b) < _ROUND * min(e.a, e.b) for e in (self, target)):
            return 0.0
        start, end = (e.angle + 90 * (e.b > e.a) for e in (self, target))
        return (end - start + 90) % 180 - 90

    def onto(self, target: "Ellipse") -> Affine:
        """The map onto `target` that turns by `turn_towards`, then stretches. It never mirrors."""
        turn = rotation(self.turn_towards(target))
        root = _square_root(turn @ self.covariance @ turn.T)
        inverse = np.linalg.inv(root)
        # The only symmetric positive S with S·Σ·S = Σ′, so it adds no rotation of its own.
        stretch = inverse @ _square_root(root @ target.covariance @ root) @ inverse
        return affine(stretch @ turn, self.centre, target.centre)


def _square_root(matrix: Linear) -> Linear:
    values, vectors = np.linalg.eigh(matrix)
    return vectors * np.sqrt(values.clip(0)) @ vectors.T
