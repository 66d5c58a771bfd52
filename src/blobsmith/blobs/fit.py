"""Fitting a blob to a mask, and a mask into a blob."""

import math

import cv2
import numpy as np
from jaxtyping import Float

from blobsmith.blobs.ellipse import Ellipse
from blobsmith.errors import BlobsmithError
from blobsmith.geometry import Affine, Region, affine, map_points, rotation

_MARGIN = 1.05  # The released weights expect blobs this much larger than the fit.
_GAIN_WORTH_A_TURN = 1.2
_NUDGES = (0, -1, 1, -2, 2, -3, 3)  # Degrees. In a thin ellipse each one counts.
_PIXEL_CORNERS = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)], np.float32)


def fit_blob(region: Region) -> Ellipse:
    """The ellipse fitted to the convex hull of all the region's parts, × 1.05.

    The fit is OpenCV's least squares, as in BlobCtrl. That needs five corners, and on thin or
    boxy shapes it can miss the region or be huge; then the hull's moments give the ellipse.
    """
    hull = _convex_hull(region)
    by_moments = _fit_by_moments(hull)
    if len(hull) >= 5:
        (cx, cy), (first, second), angle = cv2.fitEllipse(hull)
        if 1 <= min(first, second) <= max(first, second) < math.inf:
            by_least_squares = Ellipse(cx, cy, first / 2, second / 2, angle)
            if _alike(by_least_squares, by_moments):
                return by_least_squares.scaled(_MARGIN)
    return by_moments.scaled(_MARGIN)


def covering(blob: Ellipse, region: Region, transform: Affine | None = None) -> Ellipse:
    """`blob`, grown if need be to hold the corners of the region, or of its image."""
    hull = _convex_hull(region)
    corners = hull if transform is None else map_points(transform, hull)
    return blob.scaled(max(math.sqrt(blob.distance(corners).max()), 1))


def fit_inside(region: Region, target: Ellipse, *, angle: float | None = None) -> Affine:
    """Make the region as large as fits inside `target`, with its proportions kept.

    Without an `angle` it stays upright, unless turning it along the target makes it much larger.
    """
    outline = _outline(_convex_hull(region))

    def fitted(degrees: float) -> Affine:
        # Where the target is the unit circle, this is the smallest enclosing circle.
        to_circle = np.linalg.solve(target.axes, rotation(degrees)) * min(target.a, target.b)
        centre, radius = cv2.minEnclosingCircle((outline @ to_circle.T).astype(np.float32))
        x, y = np.linalg.solve(to_circle, centre)
        return affine(rotation(degrees) * min(target.a, target.b) / radius, (x, y), target.centre)

    if angle is not None:
        return fitted(angle)
    along = fit_blob(region).turn_towards(target)
    turned = max((fitted(along + nudge) for nudge in _NUDGES), key=np.linalg.det)
    worth_it = np.linalg.det(turned) > _GAIN_WORTH_A_TURN**2 * np.linalg.det(fitted(0))
    return turned if worth_it else fitted(0)


def _convex_hull(region: Region) -> Float[np.ndarray, "corners 2"]:
    """The hull of the pixels' centres."""
    if not region.box:
        raise BlobsmithError("cannot fit a blob to an empty mask")
    return cv2.convexHull(region.outline)[:, 0].astype(np.float32)


def _outline(hull: Float[np.ndarray, "corners 2"]) -> Float[np.ndarray, "more 2"]:
    """The hull of the pixels' squares, which has an area even for one pixel or a line."""
    return cv2.convexHull((hull[:, None] + _PIXEL_CORNERS).reshape(-1, 2))[:, 0]


def _fit_by_moments(hull: Float[np.ndarray, "corners 2"]) -> Ellipse:
    moments = cv2.moments(_outline(hull))
    area = moments["m00"]
    spread = np.array([[moments["mu20"], moments["mu11"]], [moments["mu11"], moments["mu02"]]])
    # A filled ellipse's semi-axes are two standard deviations.
    return Ellipse.from_gaussian((moments["m10"] / area, moments["m01"] / area), 4 * spread / area)


def _alike(fit: Ellipse, reference: Ellipse) -> bool:
    stretches = np.linalg.svd(np.linalg.solve(reference.axes, fit.axes), compute_uv=False)
    centred = reference.distance(np.array(fit.centre)) < 0.5**2
    return bool(centred and stretches.min() > 1 / 1.75 and stretches.max() < 1.75)
