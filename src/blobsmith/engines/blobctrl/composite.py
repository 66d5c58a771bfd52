"""The model redraws every pixel a little. This takes only what belongs to the edit."""

import math

import cv2
import numpy as np

from blobsmith.arrays import Mask, Plane, Planes, distance_to, labels_of, opened
from blobsmith.blobctrl.model.conditioning import Conditioning, ellipse_mask

_STRONG = 0.06  # A local mean difference above this is drawn on purpose.
_FAINT = 0.03  # And it is followed down to this, as a shadow fades out.
_FEATHER = 1 / 64  # Of the picture's side.
_FADE = 4  # A shadow that goes beyond the reach fades over its last quarter.
_AROUND_HOLES = 0.25  # Of the reach. The old shadow has been cleared already.
_GAINS = (0.7, 1.4)
_FEWEST_SAMPLES = 64


def blend(
    painted: Planes, round_trip: Planes, original: Planes, edited: Mask, allowed: Plane | float = 1
) -> tuple[Planes, Plane]:
    """The painted picture in the original's colours, and how much of each pixel to take.

    That is all of `edited`, and any strong difference that touches it, such as a new shadow, as
    far as that is `allowed`.
    Differences are measured from the VAE's round trip, which has the same loss of detail.
    """
    painted, round_trip = (match_colour(one, original, ~edited) for one in (painted, round_trip))
    feather = _FEATHER * len(edited)
    difference = np.abs(cv2.GaussianBlur(painted - round_trip, (0, 0), feather / 4)).max(axis=2)

    # Thin lines are edges that shifted a little. They would lead all over the picture.
    width = 2 * round(feather / 4) + 1
    labels = labels_of(opened(difference > _FAINT, width) & ~edited)
    touching = np.intersect1d(labels[distance_to(edited) <= width], labels[difference > _STRONG])
    drawn = np.isin(labels, touching[touching > 0])

    inner = np.pad(np.ones_like(edited), 1)
    from_border = (distance_to(~inner)[1:-1, 1:-1] - 1) / feather
    fading = _feathered(drawn, feather) * from_border.clip(max=1) * allowed
    return painted.clip(0, 1), np.maximum(_feathered(edited, feather), fading)


def within_reach(conditioning: Conditioning, reach: float) -> Plane:
    """From 1 at the blobs to 0 at `reach` times a target's mean radius from its outline."""
    allowed = np.zeros(conditioning.frame.shape, np.float32)
    for blobs, share in ((conditioning.targets, 1), (conditioning.holes, _AROUND_HOLES)):
        for blob in blobs:
            if (pixels := share * reach * math.sqrt(blob.a * blob.b)) > 0:
                away = distance_to(ellipse_mask(blob, conditioning.frame))
                allowed = np.maximum(allowed, _FADE * (1 - away / pixels))
    return allowed.clip(max=1)


def match_colour(picture: Planes, original: Planes, untouched: Mask) -> Planes:
    """Undo a tint: a gain and offset for each channel, fitted where the two agree best."""
    ours, theirs = picture[untouched], original[untouched]
    if len(ours) < _FEWEST_SAMPLES:
        return picture
    gain, offset = np.float32(1), np.median(theirs - ours, axis=0)
    for _ in range(3):
        error = np.abs(gain * ours + offset - theirs).max(axis=1)
        agreeing = error <= np.quantile(error, 0.7)
        x, y = ours[agreeing], theirs[agreeing]
        gain = ((y.std(axis=0) + 0.002) / (x.std(axis=0) + 0.002)).clip(*_GAINS)
        offset = y.mean(axis=0) - gain * x.mean(axis=0)
    return gain * picture + offset


def _feathered(mask: Mask, width: float) -> Plane:
    nearness = (1 - distance_to(mask) / width).clip(0, 1)
    return nearness * nearness * (3 - 2 * nearness)
