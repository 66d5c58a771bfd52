"""A second shot, as it would look had it been taken with the photo's framing and settings."""

import math
from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np

from blobsmith.arrays import Mask, Planes, Rgba, logarithm
from blobsmith.errors import BlobsmithError
from blobsmith.filling.plates.homography import Homography, align, coverage, warped
from blobsmith.geometry import Box, scaling, shrunk_shape, translation
from blobsmith.photo import Photo, colour

_GRADING_PIXELS, _GRADING_ROUNDS = 20_000, 8


@dataclass(frozen=True, eq=False)
class Plate:
    shot: Photo
    to_shot: Homography
    profile: colour.Profile  # The photo's.
    grade: np.ndarray | None = None  # From `_terms` of the shot's colours to what they lack.
    source: str = ""  # The identity of the file or array that it came from.

    @classmethod
    def of(cls, photo: Photo, shot: Photo) -> Self:
        if shot.is_grey and not photo.is_grey:
            raise BlobsmithError("the plate is grey and the photo in colour; use a plate in colour")
        if (to_shot := align(photo, shot)) is None:
            raise BlobsmithError(
                "the plate does not align with the photo; take it from the same spot, facing the"
                " same way"
            )
        plate = cls(shot, to_shot, photo.metadata.profile)
        shape = shrunk_shape(photo.box.shape, math.sqrt(_GRADING_PIXELS / photo.box.area))
        theirs, covered = plate.view(photo.box, shape)
        ours = photo.shrunk(photo.box, *shape[::-1])
        return replace(plate, grade=_fit_grade(theirs[covered, :3], ours[covered, :3]))

    def view(self, box: Box, shape: tuple[int, int]) -> tuple[Rgba, Mask]:
        """What it shows in a `box` of the photo, at any size, and where it shows anything."""
        to_shot = self.to_shot @ translation(box.x0, box.y0) @ scaling(shape, box.shape)
        corners = np.array([[(x, y) for x in (0.0, shape[1]) for y in (0, shape[0])]])
        landed = cv2.perspectiveTransform(corners - 0.5, to_shot)[0].clip(-1e6, 1e6)
        whole = Box.holding([*landed.min(axis=0), *landed.max(axis=0)])
        if not (part := whole.grown(4) & self.shot.box):
            return np.zeros((*shape, 4), np.float32), np.zeros(shape, bool)

        # A larger shot is averaged down first, or its detail would alias.
        area = cv2.contourArea(landed[[0, 1, 3, 2]].astype(np.float32))
        if (density := math.sqrt(area / math.prod(shape))) > 1.3:
            size = (max(round(side / density), 1) for side in part.shape[::-1])
            pixels = self.shot.shrunk(part, *size)
        else:
            pixels = self.shot.rgba(part)
        to_part = scaling(part.shape, pixels.shape) @ translation(-part.x0, -part.y0) @ to_shot
        rgba = warped(pixels, to_part, shape, cv2.INTER_CUBIC).clip(0, 1)
        rgba = colour.convert(rgba, self.shot.metadata.profile, self.profile)
        if self.grade is not None:
            rgba[..., :3] = (rgba[..., :3] + _terms(rgba[..., :3]) @ self.grade).clip(0, 1)
        return rgba, coverage(pixels.shape, to_part, shape) & (rgba[..., 3] > 0.99)


def _terms(colours: Planes) -> Planes:
    """Exposure and white balance mix the channels, and a camera's tone curve bends each."""
    return np.concatenate([colours, np.square(colours), np.ones_like(colours[..., :1])], axis=-1)


def _fit_grade(theirs: Planes, ours: Planes) -> np.ndarray:
    """Least squares, reweighted so that what is in only one of the shots doesn't count."""
    gain = np.exp(np.median(logarithm(ours) - logarithm(theirs), axis=0))
    plain = np.vstack([np.diag(gain - 1), np.zeros((4, 3))])
    terms, lacking, grade = _terms(theirs).astype(float), ours - theirs, plain
    for _ in range(_GRADING_ROUNDS):
        misses = np.linalg.norm(terms @ grade - lacking, axis=1)
        weighted = terms.T / (1 + (misses / (2 * np.median(misses) + 1e-4)) ** 2) ** 2
        # Colours that the scene doesn't show are left to the plain gain.
        ridge = 1e-4 * len(terms) * theirs.mean() ** 2 * np.eye(terms.shape[1]) + 1e-9 * np.eye(7)
        grade = np.linalg.solve(weighted @ terms + ridge, weighted @ lacking + ridge @ plain)
    return grade.astype(np.float32)
