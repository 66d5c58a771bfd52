"""Random edits that keep things on their kind of surface. The first plausible one is kept."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.random import Generator

from blobsmith.bench.builders.stage import Stage, Standing, Thing
from blobsmith.bench.builders.surfaces import Foot
from blobsmith.bench.cases import Operation
from blobsmith.bench.ellipses import overlap, rounded
from blobsmith.blobs.ellipse import Ellipse
from blobsmith.blobs.fit import fit_inside
from blobsmith.geometry import affine

Item = TypeVar("Item")

_MOVES_TRIED, _ADDITIONS_TRIED = 200, 10  # For each thing.
_DRIFT = 0.1  # Of the photo's height. Further up or down, perspective would change a thing's size.
_SCALES = (0.55, 0.65), (1.5, 1.7)
_SAME_SURFACE, _LIKE_SURFACE = 0.65, 0.5  # Cosines: within one photo, and between two.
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


Proposer: TypeAlias = Callable[[Stage, Sequence[Standing], Generator], Iterator[Proposal]]


def propose(
    op: Operation, stage: Stage, donors: Sequence[Standing], random: Generator
) -> Proposal | None:
    strangers = [donor for donor in donors if donor.thing.origin != stage.name]
    proposals = _PROPOSERS[op](stage, _shuffled(strangers, random), random)
    return next((one for one in proposals if _is_plausible(one, op, stage)), None)


def _is_plausible(proposal: Proposal, op: Operation, stage: Stage) -> bool:
    old, new, target = proposal.old, proposal.new, proposal.target
    return target is None or (
        min(target.a, target.b) >= _LEAST_RADIUS * max(stage.frame.shape)
        and (new is None or target.a * target.b <= _MOST_ENLARGED**2 * new.blob.a * new.blob.b)
        and (old is None or overlap(old.blob, target) <= _MOST_OVERLAP)
        and stage.has_room(target, None if op == "move" else old)
    )


def _moves(stage: Stage, donors: Sequence[Standing], random: Generator) -> Iterator[Proposal]:
    for standing in _shuffled(stage.standing, random):
        old = standing.thing
        for _ in range(_MOVES_TRIED):
            foot = _at_its_level(old, stage, random)
            if stage.terrain.has(standing.surface, foot, likeness=_SAME_SURFACE):
                dx, dy = round(foot.x - old.foot.x), round(foot.y - old.foot.y)
                yield Proposal(
                    description=f"Move the {old.kind} to the {'right' if dx > 0 else 'left'}.",
                    old=old,
                    target=old.blob.shifted(dx, dy),
                    place={"by": [dx, dy]},
                )


def _resizes(stage: Stage, donors: Sequence[Standing], random: Generator) -> Iterator[Proposal]:
    scales = [round(random.uniform(*bounds), 2) for bounds in _shuffled(_SCALES, random)]
    for scale, standing in product(scales, _shuffled(stage.standing, random)):
        old = standing.thing
        target = _stood_on(old.foot, old, scale)
        yield Proposal(
            description=f"Make the {old.kind} {scale} times as large.",
            old=old,
            target=target,
            place={"to": rounded(target)[:2], "scale": scale},
        )


def _removals(stage: Stage, donors: Sequence[Standing], random: Generator) -> Iterator[Proposal]:
    for old in _shuffled(stage.things, random):
        yield Proposal(description=f"Remove the {old.kind}.", old=old, place={})


def _replacements(
    stage: Stage, donors: Sequence[Standing], random: Generator
) -> Iterator[Proposal]:
    for standing, donor in product(_shuffled(stage.standing, random), donors):
        old, new = standing.thing, donor.thing
        if new.kind == old.kind or donor.surface @ standing.surface < _LIKE_SURFACE:
            continue
        region, blob = new.sprite.region, new.sprite.blob
        scale = fit_inside(region, old.blob, angle=0)[0, 0]
        target = _stood_on(old.foot, new, scale)
        # A recipe's ellipse must hold the element's corners, which its blob need not.
        placing = affine(scale * np.eye(2), blob.centre, target.centre)
        holding = blob.mapped(placing @ np.linalg.inv(fit_inside(region, blob, angle=0)))
        yield Proposal(
            description=f"Replace the {old.kind} with the given {new.kind}.",
            old=old,
            new=new,
            target=target,
            place={"ellipse": rounded(holding), "rotate": 0},
        )


def _additions(stage: Stage, donors: Sequence[Standing], random: Generator) -> Iterator[Proposal]:
    for donor in donors:
        new = donor.thing
        scale = round(stage.frame.height / new.frame.height, 3)  # As large as it looked at home.
        for _ in range(_ADDITIONS_TRIED):
            foot = _at_its_level(new, stage, random)
            if stage.terrain.has(donor.surface, foot, likeness=_LIKE_SURFACE):
                target = _stood_on(foot, new, scale)
                yield Proposal(
                    description=f"Add the given {new.kind}.",
                    new=new,
                    target=target,
                    place={"to": rounded(target)[:2], "scale": scale},
                )


def _at_its_level(thing: Thing, stage: Stage, random: Generator) -> Foot:
    """Anywhere across the stage, and about as far down it as the thing stood in its own photo."""
    height, width = stage.frame.shape
    zoom, drift = height / thing.frame.height, random.uniform(-_DRIFT, _DRIFT) * height
    return Foot(random.uniform(0, width), zoom * thing.foot.y + drift, zoom * thing.foot.width)


def _stood_on(foot: Foot, thing: Thing, scale: float) -> Ellipse:
    """The thing's blob once it is scaled, and its own foot is put on `foot`."""
    x, y = (foot.x, foot.y) + scale * np.subtract(thing.blob.centre, (thing.foot.x, thing.foot.y))
    return replace(thing.blob.scaled(scale), cx=float(x), cy=float(y))


def _shuffled(items: Sequence[Item], random: Generator) -> list[Item]:
    return [items[index] for index in random.permutation(len(items))]


_PROPOSERS: dict[Operation, Proposer] = {
    "move": _moves,
    "resize": _resizes,
    "remove": _removals,
    "replace": _replacements,
    "add": _additions,
}
