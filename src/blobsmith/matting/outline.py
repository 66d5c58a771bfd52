"""Where an element's edge really lies, at full size, given a mask that is only roughly right."""

import math
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from blobsmith.arrays import (
    Mask,
    Plane,
    Planes,
    Rgba,
    dilated,
    labels_of,
    premultiply,
    resize,
    resize_plane,
    signed_depth,
)
from blobsmith.geometry import Box, Region
from blobsmith.photo import Photo

NOISE = 0.02  # Of pixel values, where the picture shows none of its own.
_WISPS = 10  # How many edge widths fur, hair and blur may reach beyond the mask.
_LONGEST = 48  # In pixels, unless four edge widths are more.


@dataclass(frozen=True, eq=False)
class Outline:
    """Each pixel of `box` is surely the element's, surely not, or on the edge between."""

    box: Box
    width: int  # How far the mask may lie from a crisp edge.
    depth: Plane  # The distance into the mask, and negative outside it.
    inner: Plane | float  # How deep the edge goes at each place.
    wisps: Mask

    @classmethod
    def of(cls, picture: Photo, region: Region) -> Self:
        # Masks are made at a fraction of full size.
        width = max(2, round(min(max(picture.box.shape) / 400, math.sqrt(region.area) / 30)))
        wide = region.box.grown(_reach(width) + 3 * width) & picture.box
        mask = region.over(wide)
        if mask.all():
            return cls(wide, width, np.full(mask.shape, np.inf, np.float32), width, ~mask)
        depth = signed_depth(mask)
        wisps = _wisps(premultiply(picture.rgba(wide)), depth, width)
        box = Box.around(mask | wisps).grown(3 * width) & Box.of(mask)
        depth, wisps = depth[box.slices], wisps[box.slices]
        inner = width + _softness(wisps, depth, width) if wisps.any() else width
        return cls(box.shifted(wide.x0, wide.y0), width, depth, inner, wisps)

    @classmethod
    def exact(cls, picture: Photo, region: Region) -> Self:
        """Of a shape that means just its own pixels."""
        mask = region.over(box := region.box.grown(2) & picture.box)
        return cls(box, 1, signed_depth(mask), 1, np.zeros_like(mask))

    @property
    def inside(self) -> Mask:
        # A part thinner than the edge has no sure inside but its own spine. A tuft has none.
        is_spine = self.depth >= dilated(self.depth)
        is_solid = (self.depth > self.width) | (self.inner < 2 * self.width)
        return (self.depth > self.inner) | (is_spine & is_solid & (self.depth > 0))

    @property
    def outside(self) -> Mask:
        return (self.depth < -self.width) & ~_grown(self.wisps, 1)

    @property
    def vacated(self) -> Region:
        """All that the element may have stained."""
        return Region.of((self.depth > -2 * self.width) | _grown(self.wisps, self.width), self.box)


def nearby(planes: Planes, sure: Mask, at: Mask, width: int) -> tuple[Planes, Plane]:
    """The mean and the variance of the `sure` pixels near each pixel `at`."""
    step = max(width // 2, 1)
    small = math.ceil(sure.shape[1] / step), math.ceil(sure.shape[0] / step)
    kept = cv2.copyTo(planes, sure.view(np.uint8))
    squares = np.einsum("yxc,yxc->yx", kept, kept)
    sums = np.dstack(
        [resize(kept, *small), *(resize_plane(one, *small) for one in (squares, sure))]
    )

    # Each wider average only counts where the narrower ones found nothing.
    spread = 0.75 * width / step
    sums = (
        cv2.GaussianBlur(sums, (0, 0), spread)
        + 1e-4 * cv2.GaussianBlur(sums, (0, 0), 4 * spread)
        + 1e-8 * np.float32(np.einsum("yxc->c", sums) / math.prod(small))
    )
    means = _sampled(sums[..., :-1] / sums[..., -1:], at)
    return means[:, :-1], (means[:, -1] - np.square(means[:, :-1]).sum(axis=1)).clip(0)


def _sampled(small: Planes, at: Mask) -> Planes:
    """What enlarging `small` would give `at`, without enlarging the rest."""
    rows, columns = np.nonzero(at)
    if small.shape[:2] == at.shape or not len(rows):
        return small[rows, columns]

    def table(places: np.ndarray, scale: float) -> Plane:  # OpenCV takes no side above 32,767.
        return np.resize(
            (places.astype(np.float32) + 0.5) * scale - 0.5, (len(places) // 4096 + 1, 4096)
        )

    xs, ys = table(columns, small.shape[1] / at.shape[1]), table(rows, len(small) / len(at))
    fours = [small[..., first : first + 4] for first in range(0, small.shape[2], 4)]
    values = [
        cv2.remap(four, xs, ys, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE) for four in fours
    ]
    return np.dstack(values).reshape(-1, small.shape[2])[: len(rows)]


def _reach(width: int) -> int:
    return min(_WISPS * width, max(_LONGEST, 4 * width))


def _wisps(rgba: Rgba, depth: Plane, width: int) -> Mask:
    """Pixels beyond the mask's own error that are clearly a mix of element and background."""
    reach, found = _reach(width), np.zeros(depth.shape, bool)
    beyond, band = depth < -reach, (depth < -width) & (depth >= -reach - 1)
    if not beyond.any():
        return found
    back, variance = nearby(rgba, beyond, band, reach)
    front, _ = nearby(rgba, depth > min(width, depth.max() / 2), band, reach // 2)
    seen, contrast = rgba[band], front - back
    change, strength = seen - back, np.linalg.norm(contrast, axis=1) + 1e-6
    along = _dot(change, contrast) / strength
    astray = np.sqrt((_dot(change, change) - along**2).clip(0))
    spread = np.sqrt(variance)
    is_mix = (along > 3 * spread + 2 * NOISE) & (astray < 0.5 * along + spread)

    # A shadow looks like a mix with a dark element, but it isn't thin as a dark hair is.
    kept = _dot(seen[:, :3], back[:, :3]) / (_dot(back[:, :3], back[:, :3]) + 1e-6)
    tinge = np.linalg.norm(seen[:, :3] - kept[:, None] * back[:, :3], axis=1)
    grey = cv2.cvtColor(rgba, cv2.COLOR_RGBA2GRAY)
    groove = cv2.morphologyEx(grey, cv2.MORPH_BLACKHAT, np.ones((2 * width + 1,) * 2, np.uint8))
    is_shade = (kept < 1) & (tinge < 0.2 * along) & (groove[band] < 0.25 * along)
    found[band] = is_mix & ~is_shade

    # A solid piece of the element's colour was left out of the mask on purpose.
    is_solid = depth >= -width
    is_solid[band] = found[band] & (along > 0.85 * strength)
    found &= ~_grown(found & ~_grown(~is_solid, width), 2 * width)

    found &= ~_grown(found & beyond, reach)  # What runs on is the background's.
    labels = labels_of(found | (depth >= -width))
    found[found] = np.isin(labels[found], labels[depth == 0.5])  # Only what hangs on the element.
    return found


def _softness(wisps: Mask, depth: Plane, width: int) -> Plane:
    """How much deeper an edge with wisps goes. They are only the tips of its fur or blur."""
    window = (4 * _reach(width) + 1,) * 2
    area, length = (
        cv2.blur(one.astype(np.float32), window) for one in (wisps, np.abs(depth - 0.5) < 0.5)
    )
    thickness = (area / (length + 0.1 / window[0])).clip(0)
    return np.minimum(10 * thickness, 1.5 * thickness + 3 * width)


def _grown(mask: Mask, radius: int) -> Mask:
    return dilated(mask, 2 * radius + 1)


def _dot(first: Planes, second: Planes) -> Plane:
    return np.einsum("nc,nc->n", first, second)
