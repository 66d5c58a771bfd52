"""Drawing a hole with patches: a sketch, refined up a pyramid, and then copied at full size."""

from dataclasses import dataclass, replace

import numpy as np

from blobsmith.arrays import Mask, Planes, digest, distance_to, nearest_values
from blobsmith.filling.guess import Guess
from blobsmith.filling.patch_copy import copy_through, levelled_copy
from blobsmith.filling.patchmatch import Offsets, elect, search, vote
from blobsmith.filling.pyramid import Level
from blobsmith.filling.sketch import sketch

_ROUNDS_COARSEST, _ROUNDS_FINEST = 5, 2
_DRAFT_PIXELS = 100 * 100  # At least. By then it is settled what goes where.
_NEAR = 4.0  # Pixels. Only a level's first round searches farther.


@dataclass(frozen=True, eq=False)
class Draft:
    """A fill that is drawn only far enough to be judged."""

    colours: Planes
    hole: Mask
    offsets: Offsets
    guess: Guess | None


class Drawer:
    """For one hole. Its finest level must have sources."""

    def __init__(self, levels: list[Level], channels: int) -> None:
        levels = levels[next(index for index, one in enumerate(levels) if one.allowed.any()) :]
        rounds = np.linspace(_ROUNDS_COARSEST, _ROUNDS_FINEST, len(levels)).round().astype(int)
        self._coarsest, self._channels = levels[0], channels
        self._steps = [step for step in zip(levels, rounds, strict=True) if step[0].sources.any()]
        self._drafted = 1 + sum(level.hole.size < _DRAFT_PIXELS for level, _ in self._steps[:-1])

    @property
    def key(self) -> str:
        """Drawers with the same key make the same drafts."""
        level, _ = self._steps[self._drafted - 1]
        return digest(level.features, level.sources, len(self._steps))

    def draw(self, planes: Planes, hole: Mask, rng: np.random.Generator) -> None:
        """In place, at one go, and unguided."""
        copy_through(planes, hole, *_refined(self._steps, self._sketch(rng, None), rng, None))

    def draft(self, rng: np.random.Generator, guess: Guess | None = None) -> Draft:
        steps = self._steps[: self._drafted]
        level, offsets = _refined(steps, self._sketch(rng, guess), rng, guess)
        copied, correction = levelled_copy(level, self._channels, offsets, guess)
        return Draft((copied + correction).clip(0, 1), level.missing > 0, offsets, guess)

    def finish(self, draft: Draft, planes: Planes, hole: Mask, rng: np.random.Generator) -> None:
        steps = self._steps[self._drafted :] or self._steps[-1:]
        copy_through(planes, hole, *_refined(steps, draft.offsets, rng, draft.guess), draft.guess)

    def _sketch(self, rng: np.random.Generator, guess: Guess | None) -> Offsets:
        return sketch(_fresh(self._coarsest), self._channels, int(rng.integers(2**63)), guess)


def _refined(
    steps: list[tuple[Level, int]], offsets: Offsets, rng: np.random.Generator, guess: Guess | None
) -> tuple[Level, Offsets]:
    for level, rounds in steps:
        offsets = _refine(drawn := _fresh(level), offsets, rounds, rng, guess)
    return drawn, offsets


def _fresh(level: Level) -> Level:
    """A copy to draw on, so that no draft leaves a trace in the next."""
    return replace(level, features=level.features.copy())


def _refine(
    level: Level, coarser: Offsets, rounds: int, rng: np.random.Generator, guess: Guess | None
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
        own = costs[level.targets]
        typical = np.partition(own, quartile := 3 * len(own) // 4)[quartile] + 1e-6
        vote(level.features, level.hole, offsets, trust / (costs / typical + 0.01))
    return elect(level.targets, offsets, costs)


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
