"""The pixels beside a mark that it has stained. A crisp mark has none, and a real wire some."""

import cv2
import numpy as np
from jaxtyping import Float

from blobsmith.arrays import dilated, distance_to
from blobsmith.geometry import Box, Region, union
from blobsmith.photo import Photo

_STRETCH, _NEAR = 64, 3  # Pixels.
_BEYOND = 3  # Pixels from a ring to the ground that it is compared with.
_FAINT, _SLIGHT, _PLAIN = 0.015, 0.12, 0.2  # Stains, as shares of the mark's contrast.
_MOST_SCATTER = 0.6  # Beyond this, the mark doesn't stand out enough for a stain to show.
_BOLD, _MOST_MOTTLE = 0.1, 0.3  # As shares of the ground's brightness, and of the contrast.
_SURE, _RUN = 3.0, 3  # Standard errors; and how many neighbours are worth one sample.


def with_fringe(picture: Photo, marks: Region) -> Region:
    """On busy ground, one stretch shows only a plain stain. A faint one takes all of them."""
    widest = max(4, round(max(picture.box.shape) / 400))
    stretches = [_Stretch(picture, marks, box, widest) for box in marks.tiles(_STRETCH)]
    stains, errors = np.stack([one.stains() for one in stretches], axis=1)  # Stretches × rings.

    weights = 1 / (errors**2 + _FAINT**2)
    weights /= weights.sum(axis=0)
    pooled, doubt = (stains * weights).sum(axis=0), np.linalg.norm(errors * weights, axis=0)
    is_halo = -pooled > np.maximum(_SLIGHT / 2, _SURE * doubt)  # Sharpening leaves one.
    is_plain = is_halo | (stains > np.maximum(_PLAIN, _SURE * errors))
    is_stained = (is_plain | (pooled > np.maximum(_FAINT, _SURE * doubt))).cumprod(axis=1) > 0
    is_deep = is_stained & (is_plain | (pooled > _SLIGHT))
    return union(
        stretch.taken(int(whole.sum()), int(stained.sum()))
        for stretch, whole, stained in zip(stretches, is_deep, is_stained, strict=True)
    )


class _Stretch:
    """A short length of the marks, and the rings of pixels around it."""

    def __init__(self, picture: Photo, marks: Region, box: Box, rings: int) -> None:
        self.box, self.rings, self.seen = box, rings, box.grown(rings + _BEYOND) & picture.box
        self.distance = distance_to(marks.over(self.seen))
        self.ring, rgba = np.rint(self.distance), picture.rgba(self.seen)
        is_ground = self.ring >= min(_BEYOND + 1, self.ring.max())
        contrast = rgba[self.ring == 0].mean(axis=0) - rgba[is_ground].mean(axis=0)
        self.leaning = rgba @ contrast / (contrast @ contrast + 1e-8)  # To the mark's colour.
        # The ground's own mottling slopes away from any spot, as a stain would.
        brightness = np.linalg.norm(rgba[..., :3].mean(axis=(0, 1)))
        is_faint = np.linalg.norm(contrast) < _BOLD * brightness
        self.shows = not is_faint or self.leaning[is_ground].std() < _MOST_MOTTLE

    def stains(self) -> Float[np.ndarray, "2 rings"]:
        """How far each ring leans, and the standard error of that.

        A ring is compared with the ground just beyond, so a slope cancels between the two sides.
        """
        found = np.array([np.zeros(self.rings), np.ones(self.rings)])
        if not self.shows:
            return found
        outwards = np.dstack([cv2.Sobel(self.distance, -1, *axis) for axis in ((0, 1), (1, 0))])
        outwards = outwards / (np.linalg.norm(outwards, axis=2, keepdims=True) + 1e-6)
        for number in range(1, self.rings + 1):
            own = self.ring == number
            steps = np.rint(np.argwhere(own) + _BEYOND * outwards[own]).astype(int)
            beyond = tuple(steps.clip(0, np.subtract(own.shape, 1)).T)
            stain = (self.leaning[own] - self.leaning[beyond])[self.ring[beyond] > number]
            if len(stain) < _RUN or (scatter := stain.std()) > _MOST_SCATTER:
                break
            found[:, number - 1] = stain.mean(), scatter / np.sqrt(len(stain) / _RUN)
        return found

    def taken(self, whole: int, stained: int) -> Region:
        """Some rings `whole`, and of the other `stained` ones the pixels where it shows.

        The rest say best how the ground's edges go on, so they are kept.
        """
        taken = self.ring <= whole
        for number in range(stained, whole, -1):
            clean = np.where((self.ring > number) & ~taken, self.leaning, -1e9)
            stands_out = self.leaning > dilated(clean, _NEAR) + _FAINT / 3
            taken |= (self.ring == number) & stands_out
        own = (self.box.grown(stained) & self.seen).within(self.seen)
        return Region(own, taken[own.slices]).shifted(self.seen.x0, self.seen.y0)
