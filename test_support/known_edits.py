"""Edits of unseen procedural scenes, each with its right answer, and how to score a result."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import cycle, islice
from pathlib import Path

import numpy as np

from blobsmith import BlobCtrl, Element, Scene
from blobsmith.blobs.ellipse import Ellipse
from blobsmith.blobs.fit import fit_blob
from blobsmith.engines.blobctrl.engine import BlobCtrlEngine
from blobsmith.geometry import Region
from test_support.scenes import RADII, SIDE, Thing, drawn, random_plate, random_things

STEPS = 20
_UNLIKE_PLATE = 64  # Levels, in some channel.
_NEAR = 2  # Pixels beyond the target's circle.


@dataclass
class Case:
    plate: np.ndarray
    before: list[Thing]
    scene: Scene = field(init=False)
    gone: list[Thing] = field(default_factory=list)
    placed: list[Thing] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.scene = Scene(drawn(self.plate, self.before))

    @property
    def after(self) -> list[Thing]:
        return [thing for thing in self.before if thing not in self.gone] + self.placed

    @property
    def answer(self) -> np.ndarray:
        return drawn(self.plate, self.after)

    @property
    def is_marked(self) -> bool:
        return any(thing.marks for thing in self.before)

    def is_possible(self) -> bool:
        """Like the scenes that were trained on: things apart, whole, and of the usual sizes."""
        fits = all(
            RADII[0] <= one.radius <= RADII[1]
            and one.radius < min(one.x, one.y) <= max(one.x, one.y) < SIDE - 1 - one.radius
            for one in self.placed
        )
        after = self.after
        return fits and all(a.is_clear_of(b) for n, a in enumerate(after) for b in after[:n])

    def take(self, thing: Thing) -> Element:
        self.gone.append(thing)
        return self.scene.select(mask=thing.mask)

    def expect(self, thing: Thing) -> None:
        """At the blob that the latest edit asks for."""
        own, target = blob_of(thing), self.scene.blobs[-1]
        scale = np.sqrt(target.a * target.b / (own.a * own.b))
        x, y = target.centre + scale * np.subtract((thing.x, thing.y), own.centre)
        self.placed.append(replace(thing, x=x, y=y, radius=scale * thing.radius))


def blob_of(thing: Thing) -> Ellipse:
    return fit_blob(Region.of(thing.mask))


def move(case: Case, thing: Thing, rng: np.random.Generator) -> None:
    while np.hypot((there := thing.somewhere(rng)).x - thing.x, there.y - thing.y) < 5:
        pass
    case.scene.move(case.take(thing), by=(there.x - thing.x, there.y - thing.y), shadow="keep")
    case.placed.append(there)


def resize(case: Case, thing: Thing, rng: np.random.Generator) -> None:
    case.scene.resize(
        case.take(thing), rng.uniform(1.25, 1.5) ** rng.choice([-1, 1]), shadow="keep"
    )
    case.expect(thing)


def remove(case: Case, thing: Thing, rng: np.random.Generator) -> None:
    case.scene.remove(case.take(thing), shadow="keep")


def substitute(case: Case, thing: Thing, rng: np.random.Generator) -> None:
    new = Thing.random(rng, case.is_marked)
    old = case.take(thing)
    case.scene.replace(old, new.sticker, ellipse=old.blob, rotate=0, shadow="keep", harmonize=0)
    case.expect(new)


def add(case: Case, thing: Thing, rng: np.random.Generator) -> None:
    put(case, Thing.random(rng, case.is_marked))


def put(case: Case, new: Thing) -> None:
    case.scene.add(new.sticker, to=blob_of(new).centre, shadow="keep", harmonize=0)
    case.placed.append(new)


Operation = Callable[[Case, Thing, np.random.Generator], None]
OPERATIONS: dict[str, Operation] = {
    "move": move,
    "resize": resize,
    "remove": remove,
    "replace": substitute,
    "add": add,
}


def random_case(
    operations: list[Operation], rng: np.random.Generator, marked: bool = False
) -> Case:
    """One thing for each operation, and sometimes one that looks on."""
    count = len(operations) if len(operations) > 1 or add in operations else rng.integers(1, 3)
    while True:
        case = Case(random_plate(rng), random_things(count, rng, marked))
        for operation, thing in zip(operations, case.before, strict=False):
            operation(case, thing, rng)
        if case.is_possible():
            return case


def swapped_pair(rng: np.random.Generator) -> tuple[Case, Case]:
    """The same plate and place, with two different things to add."""
    plate, first = random_plate(rng), Thing.random(rng)
    second = replace(Thing.random(rng), x=first.x, y=first.y, radius=first.radius)
    cases = Case(plate, []), Case(plate, [])
    for case, thing in zip(cases, (first, second), strict=True):
        put(case, thing)
    return cases


def scores(case: Case, result: np.ndarray) -> list[dict[str, float]]:
    """A row for each placed thing, and one for the vacated area. Errors are in levels of 255."""
    error = np.abs(result.astype(int) - case.answer).mean(axis=2)
    is_thing = np.abs(result.astype(int) - case.plate).max(axis=2) > _UNLIKE_PLATE
    ys, xs = np.indices(error.shape)
    rows = []
    for thing in case.placed:
        near = np.hypot(xs - thing.x, ys - thing.y) <= thing.radius + _NEAR
        found = is_thing & near & ~_union([one for one in case.after if one is not thing])
        truth = thing.mask
        offset = _centroid(found) - _centroid(truth) if found.any() else [np.inf]
        rows.append(
            {
                "Within 2 px": float(np.linalg.norm(offset) <= 2),
                "IoU": (found & truth).sum() / (found | truth).sum(),
                "Colour error": error[truth].mean(),
            }
            | ({"Right tone": _right_tone(thing, result)} if thing.marks else {})
        )
    if (vacated := _union(case.gone) & ~_union(case.after)).any():
        rows.append({"Vacated error": error[vacated].mean()})
    return rows


def _right_tone(thing: Thing, result: np.ndarray) -> float:
    """The share of its pixels that are nearer their own tone than the other. A guess gets half."""
    own, other = (one.colours for one in (thing, replace(thing, marks=~thing.marks)))
    distances = [np.abs(result.astype(int) - tones).sum(axis=2) for tones in (own, other)]
    return float(np.less(*distances)[thing.mask].mean())


def _union(things: list[Thing]) -> np.ndarray:
    return np.any([np.zeros((SIDE, SIDE), bool), *(thing.mask for thing in things)], axis=0)


def _centroid(mask: np.ndarray) -> np.ndarray:
    return np.argwhere(mask).mean(axis=0)


Editor = Callable[[Case, int], np.ndarray]


def learned(model: Path, steps: int = STEPS, **settings: object) -> Editor:
    return by_engine(BlobCtrlEngine(BlobCtrl(model=model, steps=steps, **settings)))


def by_engine(engine: BlobCtrlEngine | str) -> Editor:
    return lambda case, seed: case.scene.render(engine, seed=seed).pixels


def single_edits(count: int, rng: np.random.Generator, marked: bool = False) -> list[Case]:
    return [random_case([one], rng, marked) for one in islice(cycle(OPERATIONS.values()), count)]


def double_edits(count: int, rng: np.random.Generator, marked: bool = False) -> list[Case]:
    kinds = [OPERATIONS[name] for name in ("move", "resize", "replace")]
    return [random_case([*rng.choice(kinds, 2)], rng, marked) for _ in range(count)]


def follows_reference(edit: Editor, pair: tuple[Case, Case], seed: int) -> bool:
    """With the same noise, each result must be nearer its own answer than the other's."""
    results = [edit(case, seed).astype(int) for case in pair]
    errors = np.array([[np.abs(one - case.answer).sum() for case in pair] for one in results])
    return bool((errors.diagonal() < errors[::-1].diagonal()[::-1]).all())
