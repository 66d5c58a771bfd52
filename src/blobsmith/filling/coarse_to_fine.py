"""Carrying matches up the pyramid, and improving them at each level."""

import numpy as np

from blobsmith.arrays import distance_to, nearest_values
from blobsmith.filling.guess import Guess
from blobsmith.filling.patchmatch import Offsets, elect, search, vote
from blobsmith.filling.pyramid import Level

_NEAR = 4.0  # Pixels. Only a level's first round searches farther.


def refine(
    level: Level,
    coarser: Offsets,
    rounds: int,
    rng: np.random.Generator,
    guess: Guess | None = None,
) -> Offsets:
    """Draw the level's hole in place. Returns, for each pixel in or near it, where to copy from."""
    offsets = _inherit(coarser, level)
    # Patches near the rim see real pixels, so they are trusted more.
    trust = 1 / np.square(1 + distance_to(~level.hole).clip(max=max(level.hole.shape)))
    vote(level.features, level.hole, offsets, np.ones_like(trust))
    for index in range(rounds):
        if guess:
            guess.pull(level)
        costs = search(level, offsets, (-1) ** index, _NEAR if index else np.inf, rng)
        typical = _upper_quartile(costs[level.targets]) + 1e-6
        vote(level.features, level.hole, offsets, trust / (costs / typical + 0.01))
    return elect(level.targets, offsets, costs)


def _upper_quartile(values: np.ndarray) -> np.float32:
    return np.partition(values, rank := 3 * len(values) // 4)[rank]


def _inherit(coarser: Offsets, level: Level) -> Offsets:
    """Enlarge the matches. One that now lands on no source takes the nearest there is."""
    shape = np.array(level.hole.shape)
    places = level.places
    parents = ((places + 0.5) * coarser.shape[:2] / shape).astype(int)
    enlarged = np.rint(coarser[tuple(parents.T)] * shape / coarser.shape[:2]).astype(int)
    landings = (places + enlarged).clip(0, shape - 1)

    nearest = nearest_values(np.arange(level.hole.size).reshape(shape), level.sources)
    offsets = np.zeros((*shape, 2), np.int32)
    offsets[level.targets] = (
        np.column_stack(np.divmod(nearest[tuple(landings.T)], shape[1])) - places
    )
    return offsets
