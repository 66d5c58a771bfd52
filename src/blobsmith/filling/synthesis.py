"""Drawing a hole with small patches: a sketch, refined up a pyramid."""

from dataclasses import replace

import numpy as np

from blobsmith.arrays import Planes, distance_to, nearest_values
from blobsmith.filling.guess import Guess
from blobsmith.filling.patch_copy import levelled_copy
from blobsmith.filling.patchmatch import Offsets, elect, search, vote
from blobsmith.filling.pyramid import Level, sparing_other_objects
from blobsmith.filling.sketch import sketch

_COARSEST_SIDE = 42  # Of a square with the same area. Every pair of patches is compared there.
_ROUNDS_COARSEST, _ROUNDS_FINEST = 5, 2
_DRAFT_PIXELS = 100 * 100  # At least. By then it is settled what goes where.
_NEAR = 4.0  # Pixels. Only a level's first round searches farther.


class Drawer:
    """For one hole. Its level must have sources."""

    def __init__(self, finest: Level, channels: int) -> None:
        levels = sparing_other_objects(finest.pyramid(_COARSEST_SIDE / finest.hole.size**0.5))
        levels = levels[next(index for index, one in enumerate(levels) if one.allowed.any()) :]
        rounds = np.linspace(_ROUNDS_COARSEST, _ROUNDS_FINEST, len(levels)).round().astype(int)
        self._coarsest, self._channels = levels[0], channels
        self._steps = [step for step in zip(levels, rounds, strict=True) if step[0].sources.any()]

    def offsets(self, rng: np.random.Generator, guess: Guess | None = None) -> Offsets:
        """At the finest level."""
        return self._drawn(self._steps, rng, guess)

    def draft(self, rng: np.random.Generator) -> Planes:
        """The crop, drawn only far enough to show what goes where."""
        last = sum(level.hole.size < _DRAFT_PIXELS for level, _ in self._steps[:-1])
        offsets = self._drawn(self._steps[: last + 1], rng)
        return np.add(*levelled_copy(self._steps[last][0], self._channels, offsets)).clip(0, 1)

    def _drawn(
        self, steps: list[tuple[Level, int]], rng: np.random.Generator, guess: Guess | None = None
    ) -> Offsets:
        offsets = sketch(_fresh(self._coarsest), self._channels, int(rng.integers(2**63)), guess)
        for level, rounds in steps:
            offsets = refined(level, offsets, rounds, rng, guess)
        return offsets


def refined(
    level: Level,
    coarser: Offsets,
    rounds: int,
    rng: np.random.Generator,
    guess: Guess | None = None,
) -> Offsets:
    """For each pixel in or near the hole, where to copy from. Only seams change."""
    level, offsets = _fresh(level), inherited(coarser, level)
    # Patches near the rim see real pixels, so they are trusted more.
    trust = 1 / np.square(1 + distance_to(~level.hole).clip(max=max(level.hole.shape)))
    weights = np.ones_like(trust)
    for index in range(rounds):
        vote(level.features, level.hole, offsets, weights)
        if guess:
            guess.pull(level)
        costs = search(level, offsets, (-1) ** index, _NEAR if index else np.inf, rng)
        own = costs[level.targets]
        typical = np.partition(own, quartile := 3 * len(own) // 4)[quartile] + 1e-6
        weights = trust / (costs / typical + 0.01)
    return elect(level.targets, offsets, costs)


def _fresh(level: Level) -> Level:
    """A copy to draw on, so that no draft leaves a trace in the next."""
    return replace(level, features=level.features.copy())


def inherited(coarser: Offsets, level: Level) -> Offsets:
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
