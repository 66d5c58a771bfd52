"""Drafting several fills of a hole, under a guide and without it, and putting the best first."""

import numpy as np

from blobsmith.arrays import digest
from blobsmith.filling import FILLS, Method
from blobsmith.filling.guides import guide_maker
from blobsmith.filling.judge import verdicts_on
from blobsmith.filling.pyramid import Level
from blobsmith.filling.synthesis import Draft, Drawer
from blobsmith.memo import Memo

POOL = 3  # Seeds 0 to 2 share a pool and its guess, and so does each further three.
_pools = Memo[tuple[list[Draft], bool]](16)


def candidate(
    drawer: Drawer, seen: Level, method: Method, seed: int, *, may_be_plain: bool
) -> tuple[Draft, bool]:
    """Also whether even the best of its pool is doubtful. The guide looks at the level `seen`."""
    number, rank = divmod(seed, POOL)
    key = digest(drawer.key, seen.missing, method, number, may_be_plain)
    drafts, is_doubtful = _pools.get(key, lambda: _pool(drawer, seen, method, number, may_be_plain))
    return drafts[rank], is_doubtful


def _pool(
    drawer: Drawer, seen: Level, method: Method, number: int, may_be_plain: bool
) -> tuple[list[Draft], bool]:
    rng, kind = np.random.default_rng(number), FILLS[method.name]
    guide = method.models.load(guide_maker(kind), method.model or kind.model)
    plain = [drawer.draft(rng) for _ in range(2)]
    guess = guide.guess(seen, [draft.colours[..., :3] for draft in plain], rng)
    drafts = [drawer.draft(rng, guess), drawer.draft(rng, guess.loosened())]
    drafts.append(plain[0] if may_be_plain else drawer.draft(rng, guess))
    if (verdicts := verdicts_on(drafts, guess, method.models)) is None:
        return drafts, False
    ranked = sorted(zip(drafts, verdicts, strict=True), key=lambda pair: -pair[1].merit)
    return [draft for draft, _ in ranked], ranked[0][1].is_doubtful
