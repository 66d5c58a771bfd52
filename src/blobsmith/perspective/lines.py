"""Where a photo's straight edges meet. Those that are level and parallel meet on the horizon."""

import cv2
import numpy as np
from jaxtyping import Float

from blobsmith.photo import Photo

_SIDE, _LONGEST = 640, 80  # The size that the photo is looked at, and how many edges are kept.
_SHORTEST = 0.04  # Of the photo's longer side.
_LEVEL, _UPRIGHT = np.radians([1.5, 70])  # Edges outside these slopes don't run into the distance.
_AIM, _APART = np.radians([0.8, 4])  # How well an edge must aim, and how far two must differ.
_ROW = 0.025  # How well a meeting is placed, as a share of the photo's height.


def meetings(photo: Photo, rows: Float[np.ndarray, "n"]) -> Float[np.ndarray, "n"]:
    """For each row, the length of the edges that meet in one point there, in photo sides.

    Any two lines meet, so the two directions that give most count for nothing.
    """
    grey = cv2.cvtColor(photo.srgb(_SIDE), cv2.COLOR_RGB2GRAY)
    starts, ends = _receding_edges(grey)
    ways, lengths = ends - starts, np.hypot(*(ends - starts).T) / max(grey.shape)
    slopes = np.arctan(ways[:, 1] / ways[:, 0])
    first, second = np.nonzero(slopes[:, None] - slopes > _APART)
    if not len(first):
        return np.zeros_like(rows)
    along = _cross(starts[second] - starts[first], ways[second]) / _cross(ways[first], ways[second])
    points = starts[first] + along[:, None] * ways[first]

    towards = points[:, None] - (starts + ends) / 2
    distances = np.linalg.norm(towards, axis=2) / max(grey.shape) + 1e-9
    misses = _cross(towards, ways) / (distances * lengths * max(grey.shape) ** 2)
    votes = lengths * np.exp(-np.square(misses / _AIM)) * (distances > 0.6 * lengths)
    bundles = np.rint(slopes / _APART)
    by_direction = np.sort(votes @ (bundles[:, None] == np.unique(bundles)), axis=1)
    support = by_direction[:, :-2].sum(axis=1)

    offsets = (rows[:, None] / photo.box.height - points[:, 1] / len(grey)) / _ROW
    return np.max(support * np.exp(-np.square(offsets) / 2), axis=1)


def _receding_edges(grey: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    found = cv2.createLineSegmentDetector().detect(grey)[0]
    edges = np.zeros((0, 4)) if found is None else found.reshape(-1, 4).astype(float)
    across, down = np.abs(edges[:, 2:] - edges[:, :2]).T
    slopes, lengths = np.arctan2(down, across), np.hypot(across, down)
    recedes = (slopes > _LEVEL) & (slopes < _UPRIGHT) & (lengths > _SHORTEST * max(grey.shape))
    kept = edges[recedes][lengths[recedes].argsort()[-_LONGEST:]]
    return kept[:, :2], kept[:, 2:]


def _cross(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return first[..., 0] * second[..., 1] - first[..., 1] * second[..., 0]
