"""Random edits of a stage, of which the first plausible one is kept."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.random import Generator

from blobsmith.bench.building.stage import Stage, Thing
from blobsmith.bench.cases import Operation
from blobsmith.bench.ellipses import overlap, rounded
from blobsmith.blobs.ellipse import Ellipse
from blobsmith.blobs.fitting import fit_inside

_TRIES = 30
_DRIFT = 0.15  # Of the photo's height. Things that keep their level tend to keep their ground.
_SCALES = (0.55, 0.65), (1.5, 1.7)
_ADDED_SHARE = 0.03, 0.1  # Of the photo, for the blob.
_MOST_ENLARGED = 1.5  # A new element would look blurred beyond this.
_LEAST_RADIUS = 0.02  # Of the photo's longer side.
_MOST_OVERLAP = 0.45  # IoU of source and target. With more, doing nothing could count as placed.


@dataclass(frozen=True, kw_only=True)
class Proposal:
    description: str
    old: Thing | None = None
    new: Thing | None = None  # From another photo.
    target: Ellipse | None = None
    place: dict[str, Any]  # The recipe's keys that lead to the target.


Proposer: TypeAlias = Callable[[Stage, Sequence[Thing], Generator], Iterator[Proposal]]


def propose(
    op: Operation, stage: Stage, donors: Sequence[Thing], random: Generator
) -> Proposal | None:
    strangers = [donor for donor in donors if donor.origin != stage.name]
    proposals = _PROPOSERS[op](stage, _shuffled(strangers, random)[:_TRIES], random)
    return next((one for one in proposals if _is_plausible(one, op, stage)), None)


def _is_plausible(proposal: Proposal, op: Operation, stage: Stage) -> bool:
    old, new, target = proposal.old, proposal.new, proposal.target
    return target is None or (
        min(target.a, target.b) >= _LEAST_RADIUS * max(stage.frame.shape)
        and (new is None or target.a * target.b <= _MOST_ENLARGED**2 * new.blob.a * new.blob.b)
        and (old is None or overlap(old.blob, target) <= _MOST_OVERLAP)
        and stage.has_room(target, None if op == "move" else old)
    )


def _moves(stage: Stage, donors: Sequence[Thing], random: Generator) -> Iterator[Proposal]:
    for old in _shuffled(stage.things, random):
        for _ in range(_TRIES):
            dx = round(random.uniform(0, stage.frame.width) - old.blob.cx)
            dy = round(random.uniform(-_DRIFT, _DRIFT) * stage.frame.height)
            yield Proposal(
                description=f"Move the {old.kind} to the {'right' if dx > 0 else 'left'}.",
                old=old,
                target=old.blob.shifted(dx, dy),
                place={"by": [dx, dy]},
            )


def _resizes(stage: Stage, donors: Sequence[Thing], random: Generator) -> Iterator[Proposal]:
    scale = round(random.uniform(*_SCALES[random.integers(2)]), 2)
    for old in _shuffled(stage.things, random):
        yield Proposal(
            description=f"Make the {old.kind} {scale} times as large.",
            old=old,
            target=old.blob.scaled(scale),
            place={"scale": scale},
        )


def _removals(stage: Stage, donors: Sequence[Thing], random: Generator) -> Iterator[Proposal]:
    for old in _shuffled(stage.things, random):
        yield Proposal(description=f"Remove the {old.kind}.", old=old, place={})


def _replacements(stage: Stage, donors: Sequence[Thing], random: Generator) -> Iterator[Proposal]:
    for old in _shuffled(stage.things, random):
        for new in (donor for donor in donors if donor.kind != old.kind):
            region, blob = new.sprite.region, new.sprite.blob
            placing = fit_inside(region, old.blob, angle=0)
            # A recipe's ellipse must hold the element's corners, which its blob need not.
            holding = blob.mapped(placing @ np.linalg.inv(fit_inside(region, blob, angle=0)))
            yield Proposal(
                description=f"Replace the {old.kind} with the given {new.kind}.",
                old=old,
                new=new,
                target=blob.mapped(placing),
                place={"ellipse": rounded(holding), "rotate": 0},
            )


def _additions(stage: Stage, donors: Sequence[Thing], random: Generator) -> Iterator[Proposal]:
    height, width = stage.frame.shape
    for new in donors:
        area = random.uniform(*_ADDED_SHARE) * height * width
        scale = round(math.sqrt(area / (math.pi * new.blob.a * new.blob.b)), 3)
        x = round(random.uniform(0, width))
        y = round((new.level + random.uniform(-_DRIFT, _DRIFT)) * height)
        yield Proposal(
            description=f"Add the given {new.kind}.",
            new=new,
            target=new.blob.scaled(scale).shifted(x - new.blob.cx, y - new.blob.cy),
            place={"to": [x, y], "scale": scale},
        )


def _shuffled(things: Sequence[Thing], random: Generator) -> list[Thing]:
    return [things[index] for index in random.permutation(len(things))]


_PROPOSERS: dict[Operation, Proposer] = {
    "move": _moves,
    "resize": _resizes,
    "remove": _removals,
    "replace": _replacements,
    "add": _additions,
}
