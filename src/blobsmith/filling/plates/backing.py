"""Cutting from a plate the piece that belongs behind a thing, to lie there without a seam."""

import math
from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np

from blobsmith.arrays import Mask, Pixels, Plane, Planes, Rgba, distance_to, from_unit, to_unit
from blobsmith.filling.plates.differences import Comparison
from blobsmith.filling.plates.homography import refine, warped
from blobsmith.filling.plates.plate import Plate
from blobsmith.filling.plates.trimmed import TrimmedPlate
from blobsmith.geometry import Box, Region, scaling, shrunk_shape, translation
from blobsmith.notes import note
from blobsmith.photo import Photo

_SHADOW_REACH, _ALIGNING_REACH = 2.0, 0.5  # As shares of the hole's longer side.
_LEAST_REACH = 48  # Pixels.
_COMPARED_PIXELS = 250_000
_FEATHER = 3  # In the pixels that are compared.
_OUT_OF_REACH = "the plate does not reach the element at {}, so its place was filled"
_ONLY_PART = "the plate covers only part of the element at {}, so the rest was filled"


@dataclass(frozen=True, eq=False)
class Backing:
    """The true background over a `box`."""

    box: Box
    pixels: Rgba  # Opaque.
    weight: Plane  # 1 wherever it fills the hole.

    @classmethod
    def of(cls, box: Box, stored: Pixels) -> Self:
        pixels = to_unit(stored)
        weight, pixels[..., 3] = pixels[..., 3].copy(), 1
        return cls(box, pixels, weight)

    @property
    def stored(self) -> Pixels:
        """In 16 bits, with the weight as alpha, and with nothing where it has none."""
        stored = from_unit(np.dstack([self.pixels[..., :3], self.weight]), np.uint16)
        return np.where(stored[..., 3:], stored, 0)

    def within(self, frame: Box) -> Self:
        return replace(self, box=self.box.within(frame))


def cut_backing(
    plate: Plate,
    photo: Photo,
    thing: Region,
    hole: Region,
    *,
    with_shadow: bool,
    known: Region | None,
) -> Backing | None:
    """For the hole, and `with_shadow` for a `known` shadow and any that the plate reveals."""
    if isinstance(plate, TrimmedPlate):
        return _from_trimmed(plate, hole)
    plate = _refined(plate, photo, hole)
    frame = _around(hole, _SHADOW_REACH, photo)
    frame = (frame | known.box) & photo.box if known else frame
    shape = shrunk_shape(frame.shape, math.sqrt(_COMPARED_PIXELS / frame.area))
    ours = photo.shrunk(frame, *shape[::-1])[..., :3]
    theirs, covered = plate.view(frame, shape)
    small_hole = hole.cover(frame, shape) > 0
    if not ((covered & small_hole).any() and (covered & ~small_hole).any()):
        _note(_OUT_OF_REACH, hole)
        return None

    comparison = Comparison(ours, theirs[..., :3], covered, small_hole)
    ghost = comparison.ghost(thing.cover(frame, shape) > 0.5)
    if ghost.any():
        _note("the plate seems to show the element at {} too, so that part was filled", hole)
    elif not covered[small_hole].all():
        _note(_ONLY_PART, hole)
    wanted = small_hole
    if with_shadow:
        wanted = wanted | comparison.leftovers() | comparison.shadow()
    if known:
        wanted = wanted | (known.cover(frame, shape) > 0)
    if not (wanted & covered & ~ghost).any():
        return None

    weight = (1 - (distance_to(wanted) - 1) / _FEATHER).clip(0, 1)
    lacking = _lacking(ours - theirs[..., :3], comparison.agreed & ~wanted & ~ghost)
    to_photo = translation(frame.x0, frame.y0) @ scaling(shape, frame.shape)
    box = Box.around(weight > 0).grown(1).mapped(to_photo) & frame

    def enlarged(small: np.ndarray) -> np.ndarray:
        return warped(small, np.linalg.inv(to_photo) @ translation(box.x0, box.y0), box.shape)

    pixels, covered = plate.view(box, box.shape)
    pixels[..., :3] = (pixels[..., :3] + enlarged(lacking)).clip(0, 1)
    is_usable = covered & (enlarged(ghost.astype(np.float32)) < 0.5)
    exact = Backing(box, pixels, np.maximum(enlarged(weight), hole.over(box)) * is_usable)
    return Backing.of(box, exact.stored)  # So that a trimmed plate gives the very same pixels.


def _from_trimmed(plate: TrimmedPlate, hole: Region) -> Backing | None:
    if (stored := plate.backing_for(hole)) is None:
        _note(_OUT_OF_REACH, hole)
        return None
    backing = Backing.of(*stored)
    if not Region(backing.box, backing.weight >= 1).over(hole.box)[hole.mask].all():
        _note(_ONLY_PART, hole)
    return backing


def _refined(plate: Plate, photo: Photo, hole: Region) -> Plate:
    """Aligned on the ground around the hole."""
    frame = _around(hole, _ALIGNING_REACH, photo)
    shape = shrunk_shape(frame.shape, math.sqrt(_COMPARED_PIXELS / frame.area))
    theirs, covered = plate.view(frame, shape)
    trusted = distance_to(~covered | (hole.cover(frame, shape) > 0)) > 6
    correction = refine(photo.shrunk(frame, *shape[::-1]), theirs, trusted)
    to_photo = translation(frame.x0, frame.y0) @ scaling(shape, frame.shape)
    return replace(plate, to_shot=plate.to_shot @ to_photo @ correction @ np.linalg.inv(to_photo))


def _lacking(difference: Planes, agreed: Mask) -> Planes:
    """The slow differences, such as vignetting, carried smoothly in from the ground around."""
    from blobsmith.filling import poisson  # Only a fill waits for Numba.

    if not agreed.any():
        return np.zeros_like(difference)
    weight = agreed[..., None].astype(np.float32)
    sums, weights = (cv2.GaussianBlur(one, (0, 0), 3) for one in (difference * weight, weight))
    return poisson.solve(sums / (weights[..., None] + 1e-3), ~agreed)


def _around(hole: Region, reach: float, photo: Photo) -> Box:
    return hole.box.grown(max(round(reach * max(hole.box.shape)), _LEAST_REACH)) & photo.box


def _note(finding: str, hole: Region) -> None:
    note(finding.format("{},{}".format(*hole.box.middle)), "plate", place=hole.box.middle)
