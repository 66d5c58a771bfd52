"""Finding the pieces that draw a guess, and healing the seams between them."""

import math

import cv2
import numpy as np

from blobsmith.arrays import Plane, Planes, distance_to
from blobsmith.filling.guess import Guess
from blobsmith.filling.patchmatch import Offsets
from blobsmith.filling.pieces.matching import Matcher
from blobsmith.filling.pieces.quilt import Quilt
from blobsmith.filling.pyramid import COLOURS, Level
from blobsmith.filling.synthesis import refined
from blobsmith.geometry import Box

_CELLS = 3500  # The hole's pixels, at the size where pieces are chosen.
_LARGEST_LEVEL = 300 * 300  # Pixels. A long, thin hole would otherwise be searched for too long.
_REACH = 0.42  # Of the largest window that is matched, as a share of the hole's side.
_MOST_WINDOWS, _REPAIRS, _HEALING_ROUNDS = 24, 20, 2
_PATCHY = 1.0  # Seams for each pixel. Beyond this, blind judges preferred small patches.


def pieced(
    finest: Level, guess: Guess, frame: Box, view: Box, rng: np.random.Generator
) -> Offsets | None:
    """The level holds `frame`, and has sources. The guess is of its part `view`.

    None if no pieces fit together, as amid clutter, where they would show as a collage.
    """
    scale = math.sqrt(min(_CELLS / finest.missing.sum(), _LARGEST_LEVEL / finest.hole.size))
    level, *finer = (one for one in finest.pyramid(scale) if one.sources.any())
    quilt = _quilted(level, guess.laid_on(frame, view, level.hole.shape), rng)
    if quilt.patchiness > _PATCHY:
        return None
    offsets = quilt.offsets()
    for one in finer or [level]:
        offsets = refined(one, offsets, _HEALING_ROUNDS, rng)
    return offsets


def _quilted(level: Level, guess: Guess, rng: np.random.Generator) -> Quilt:
    """Windows of two sizes cover the hole. Then others are laid on its worst places in turn."""
    features = guess.features_for(level)
    colours, texture = features[..., :3], features[..., COLOURS:]
    quilt = Quilt(level, colours, texture, guess.error)
    hole, reach = quilt.hole, max(round(_REACH * quilt.side), 6)
    guessed = np.dstack([cv2.GaussianBlur(colours, (0, 0), 0.6), texture / 2])
    trust = np.where(level.hole, 0.3 * np.minimum(0.04 / (guess.error + 0.01), 1), 1)
    matcher, is_near = Matcher(guessed, level.sources, (reach, reach)), distance_to(hole) < 5
    ys, xs = np.ogrid[Box.of(hole).slices]

    def offer_matches(
        y: int, x: int, radius: int, wanted: Planes, weights: Plane, count: int
    ) -> None:
        box = Box(x, y, x + 1, y + 1).grown(radius) & Box.of(hole)
        rows, columns = np.ogrid[box.slices]
        window = np.exp(-((rows - y) ** 2 + (columns - x) ** 2) / (0.8 * radius**2))
        window *= weights[box.slices] * is_near[box.slices]
        misfits, shares = matcher.misfits(wanted[box.slices], window.astype(np.float32))
        dy, dx = matcher.offsets_from(box)
        far = np.sqrt(4 * dy * dy + dx * dx, dtype=np.float32) / quilt.side
        costs = (misfits + 1e-4) * (1 + 0.3 * far) / np.square(shares.clip(min=0.1))
        for offset in matcher.best(costs, shares > min(0.8, 0.9 * shares.max()), box, count):
            quilt.offer(offset)

    for radius, count in ((reach, 3), (reach // 2, 2)):
        left = hole.copy()
        for _ in range(_MOST_WINDOWS):
            if left.any():
                y, x = rng.choice(np.argwhere(left)).tolist()
                left &= (ys - y) ** 2 + (xs - x) ** 2 > (0.9 * radius) ** 2
                offer_matches(y, x, radius, guessed, trust, count)

    hope = hole.astype(np.float32)
    for turn in range(_REPAIRS):
        radius = 1 + reach * (3, 2, 4)[turn % 3] // 6
        x, y = cv2.minMaxLoc(cv2.blur(quilt.faults(), (radius | 1, radius | 1)) * hope)[3]
        core = hole & ((ys - y) ** 2 + (xs - x) ** 2 < (radius / 2) ** 2)
        hope[core] *= 0.6
        wanted = quilt.sewn(guessed)
        wanted[core] = guessed[core]
        offer_matches(y, x, radius, wanted, np.where(hole & ~core, 0.6, trust), 2)
    return quilt
