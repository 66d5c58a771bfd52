"""Finding the homography that carries a photo's pixels to the same places in another shot."""

import math
from typing import TypeAlias

import cv2
import numpy as np
from jaxtyping import Float

from blobsmith.arrays import Mask, Plane, Planes
from blobsmith.geometry import scaling
from blobsmith.photo import Photo

Homography: TypeAlias = Float[np.ndarray, "3 3"]  # Acts on columns (x, y, 1).

_SIDE, _FEATURES = 1000, 4000
_DISTINCT = 0.8  # A match's distance over the runner-up's (Lowe 2004).
_TOLERANCE, _FEWEST_MATCHES = 2.0, 8
_AGREEMENT = 0.45  # A correlation. Unrelated pictures reach about 0.1.
_LEAST_OVERLAP = 0.1
_ECC = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 25, 1e-4


def align(photo: Photo, shot: Photo) -> Homography | None:
    """None unless the two pictures then agree in their detail."""
    ours, theirs = (cv2.cvtColor(one.srgb(_SIDE), cv2.COLOR_RGB2GRAY) for one in (photo, shot))
    # A plain scene has too few features, but a tripod may have kept the framing.
    guesses = [_by_features(ours, theirs), scaling(ours.shape, theirs.shape)]
    scored = [(_agreement(ours, theirs, one), one) for one in guesses if one is not None]
    score, best = max(scored, key=lambda pair: pair[0])
    if score < _AGREEMENT:
        return None
    return scaling(theirs.shape, shot.box.shape) @ best @ scaling(photo.box.shape, ours.shape)


def refine(ours: Planes, theirs: Planes, trusted: Mask) -> Homography:
    """A small correction between two aligned crops, by their `trusted` pixels alone.

    One homography can't suit near and far ground at once, if the camera has moved.
    """
    first, second = (_detail(one[..., :3].mean(axis=2)) for one in (ours, theirs))
    # The mask goes with the second picture, so ours takes that place.
    warp, mask = np.eye(2, 3, dtype=np.float32), trusted.view(np.uint8)
    try:
        cv2.findTransformECC(second, first, warp, cv2.MOTION_AFFINE, _ECC, mask, 1)
    except cv2.error:  # It found nothing to hold on to.
        return np.eye(3)
    correction = np.linalg.inv(np.vstack([warp, (0, 0, 1)]))
    corrected = warped(second, correction, first.shape)
    before, after = (_correlation(first, one, trusted) for one in (second, corrected))
    is_modest = np.abs(warp[:, :2] - np.eye(2)).max() < 0.1
    return correction if is_modest and after > max(before + 0.01, _AGREEMENT) else np.eye(3)


def warped(
    pixels: np.ndarray, to_them: Homography, shape: tuple[int, ...], how: int = cv2.INTER_LINEAR
) -> np.ndarray:
    flags = how | cv2.WARP_INVERSE_MAP
    return cv2.warpPerspective(pixels, to_them, shape[1::-1], None, flags, cv2.BORDER_REPLICATE)


def coverage(theirs: tuple[int, ...], to_them: Homography, shape: tuple[int, ...]) -> Mask:
    """Which of our pixels land in their picture."""
    flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
    whole = np.ones(theirs[:2], np.uint8)
    return cv2.warpPerspective(whole, to_them, shape[1::-1], None, flags).view(bool)


def _by_features(ours: np.ndarray, theirs: np.ndarray) -> Homography | None:
    sift = cv2.SIFT.create(_FEATURES, contrastThreshold=0.01, enable_precise_upscale=True)
    (our_points, our_marks), (their_points, their_marks) = (
        sift.detectAndCompute(cv2.normalize(one, one.copy(), 0, 255, cv2.NORM_MINMAX), None)
        for one in (ours, theirs)
    )
    if min(len(our_points), len(their_points)) < _FEWEST_MATCHES:
        return None
    pairs = [
        (our_points[best.queryIdx].pt, their_points[best.trainIdx].pt)
        for best, second in cv2.BFMatcher().knnMatch(our_marks, their_marks, k=2)
        if best.distance < _DISTINCT * second.distance
    ]
    if len(pairs) < _FEWEST_MATCHES:
        return None
    starts, ends = np.array(pairs).swapaxes(0, 1)
    found, inliers = cv2.findHomography(starts, ends, cv2.USAC_MAGSAC, _TOLERANCE)
    return found if found is not None and inliers.sum() >= _FEWEST_MATCHES else None


def _agreement(ours: np.ndarray, theirs: np.ndarray, to_them: Homography) -> float:
    covered = coverage(theirs.shape, to_them, ours.shape)
    if covered.mean() < _LEAST_OVERLAP:
        return 0
    sigma = max(max(ours.shape) / 300, 1)
    first, second = (_detail(one, sigma) for one in (ours, warped(theirs, to_them, ours.shape)))
    return _correlation(first, second, covered)


def _detail(grey: np.ndarray, sigma: float = 1) -> Plane:
    """Without grain or lighting, and compressed, lest one bold thing outvote the ground."""
    grey = grey.astype(np.float32)
    fine, broad = (cv2.GaussianBlur(grey, (0, 0), one) for one in (sigma, 4 * sigma))
    band = fine - broad
    return np.tanh(band / (3 * np.median(np.abs(band)) + 0.002 * np.abs(broad).mean() + 1e-6))


def _correlation(first: Plane, second: Plane, where: Mask) -> float:
    ours, theirs = first[where], second[where]
    return float(ours @ theirs) / (math.sqrt((ours @ ours) * (theirs @ theirs)) + 1e-9)
