"""Level ground, seen by a level camera.

A thing whose foot is at row y is (y − horizon) × its height ÷ the camera's height pixels tall.
Each pair of a horizon and a camera height is weighed by how well it explains the photo.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from jaxtyping import Float

from blobsmith.perspective.lines import meetings
from blobsmith.perspective.sizes import HEIGHTS, Sighting
from blobsmith.photo import Photo

_HORIZONS = np.linspace(-2, 1, 601)  # In photo heights from the top.
_CAMERAS = np.geomspace(0.2, 40, 80)  # Metres above the ground.
_PER_SIDE, _MOST_FROM_LINES = 12, 3  # The worth of edges that meet, as a logarithm of odds.
_FEWEST_LINES = 0.15  # In photo sides. Less than this meets by chance.
_SLIM = 1.9  # A person's box is at least this much taller than wide if all of them stands.
_BELOW = 0.2  # A foot must be at least this likely to lie below the horizon.


@dataclass(frozen=True, eq=False)
class Ground:
    horizons: Float[np.ndarray, "rows"]
    odds: Float[np.ndarray, "rows cameras"]
    has_scale: bool  # Lines give a horizon, but only things of known size give metres.

    @classmethod
    def of(cls, photo: Photo, sightings: Sequence[Sighting]) -> Self | None:
        """None if nothing in the photo tells of its horizon."""
        rows, inner = _HORIZONS * photo.box.height, photo.box.grown(-photo.box.height // 100 - 1)
        whole = [
            one
            for one in sightings
            if one.name in HEIGHTS and inner.y0 <= one.box.y0 < one.box.y1 <= inner.y1
        ]
        lines = meetings(photo, rows)
        if not whole and lines.max() < _FEWEST_LINES:
            return None
        logs = _prior() + np.minimum(_PER_SIDE * lines, _MOST_FROM_LINES)[:, None]
        logs += sum(np.log(_likelihood(one, rows)) for one in whole)
        return cls(rows, np.exp(logs - logs.max()), bool(whole))

    @property
    def horizon(self) -> float:
        return _median(self.horizons, self.odds.sum(axis=1))

    def scale(self, start: float, end: float) -> float | None:
        """For a foot that goes from one row to another. None if either is above the horizon."""
        if (above := self._rows_above(min(start, end))) is None:
            return None
        horizons = self.horizons[above]
        return _median((end - horizons) / (start - horizons), self.odds[above].sum(axis=1))

    def pixels_tall(self, name: str, foot: float) -> float | None:
        """None if that kind of thing, or the ground there, has no known size."""
        if name not in HEIGHTS or not self.has_scale or (above := self._rows_above(foot)) is None:
            return None
        heights = HEIGHTS[name].metres * (foot - self.horizons[above, None]) / _CAMERAS
        return _median(heights.ravel(), self.odds[above].ravel())

    def _rows_above(self, foot: float) -> np.ndarray | None:
        above = self.horizons < foot - 1
        return above if self.odds[above].sum() > _BELOW * self.odds.sum() else None


def _prior() -> Float[np.ndarray, "rows cameras"]:
    """Most photos are taken by someone who stands and looks a little down."""
    horizon = 0.7 * _bell(_HORIZONS, 0.4, 0.2) + 0.3 * _bell(_HORIZONS, -0.1, 0.7)
    logs = np.log(_CAMERAS)
    camera = 0.7 * _bell(logs, np.log(1.5), 0.25) + 0.3 * _bell(logs, np.log(2.5), 0.9)
    return np.log(horizon[:, None] * camera)


def _likelihood(thing: Sighting, horizons: np.ndarray) -> Float[np.ndarray, "rows cameras"]:
    """It may be whole, or sit or be half hidden, or not be on the ground at all."""
    (metres, spread), box = HEIGHTS[thing.name], thing.box
    expected = metres * (box.y1 - horizons[:, None]).clip(1e-3) / _CAMERAS
    surplus = np.log(box.height / expected)
    whole = 0.25 if thing.name == "person" and box.height < _SLIM * box.width else 0.75
    upright = _bell(surplus, 0, np.hypot(spread, 2 / box.height))
    return whole * upright + (1 - whole) * _bell(surplus, -0.35, 0.4) + 0.03


def _bell(values: np.ndarray, mean: float, spread: float) -> np.ndarray:
    return np.exp(-0.5 * np.square((values - mean) / spread)) / (spread * np.sqrt(2 * np.pi))


def _median(values: np.ndarray, weights: np.ndarray) -> float:
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))
