"""Write a set of cases: for each a folder with a recipe that every release can apply."""

import json
from collections.abc import Callable, Iterator
from dataclasses import asdict, astuple, dataclass, field
from itertools import cycle, islice
from pathlib import Path
from typing import Any, Self

import numpy as np
from PIL import Image

from blobsmith.files import read_json
from blobsmith.geometry import Box, Region, heart_of, shared, union
from blobsmith.selection.words import SURFACES
from measurements import coco

_SHARES = 0.015, 0.15  # Of its photo, that a thing covers.
_STANDING = (
    "person, bicycle, car, motorcycle, bus, truck, fire hydrant, bird, cat, dog, horse, sheep, cow,"
    " elephant, bear, zebra, giraffe, suitcase, bottle, cup, bowl, vase, potted plant, teddy bear"
)
# Faults were mended on these, though they are not in the tuning hand.
_STUDIED = frozenset({86, 94, 241, 307, 395, 605, 625, 57345, 269196, 456496, 460229})
# Photos of 12 megapixels or more: the thing, a click on it, its box, and a point on its outline.
_LARGE = [
    ("toy_astronaut", "toy", (1580, 2200), (530, 1040, 2050, 3340), (1230, 2500)),
    ("cat_on_chair", "cat", (1700, 1850), (590, 630, 4010, 2460), (2200, 2380)),
    ("car_park", "car", (3300, 2900), (2790, 2620, 4080, 3072), (3250, 2660)),
    ("car_park", "car", (1600, 2830), (520, 2750, 2400, 3072), (1500, 2800)),
]


@dataclass(frozen=True)
class Case:
    photo: str
    brief: str  # What the judge is told.
    thing: tuple[int, int, int, int] | None  # The box of what is taken from its place.
    target: tuple[int, int, int, int] | None = None  # Roughly where something lands.
    detail: tuple[int, int] | None = None  # The middle of a second view, at 100%.

    @classmethod
    def read(cls, folder: Path) -> Self:
        return cls(**read_json(folder / "case.json"))


@dataclass(frozen=True)
class Draft:
    case: Case
    edit: dict[str, Any]
    files: dict[str, np.ndarray] = field(default_factory=dict)

    def write(self, folder: Path) -> None:
        folder.mkdir(parents=True)
        (folder / "case.json").write_text(json.dumps(asdict(self.case)))
        (folder / "recipe.json").write_text(json.dumps({"format": 1, "edits": [self.edit]}))
        for name, pixels in self.files.items():
            Image.fromarray(pixels).save(folder / name)


@dataclass(frozen=True, eq=False)
class Thing:
    photo: coco.LabelledPhoto
    name: str
    region: Region
    others: Region  # All else that is labelled, but for what things stand on.

    @property
    def frame(self) -> Box:
        return Box(0, 0, self.photo.width, self.photo.height)

    @property
    def stands(self) -> bool:
        return self.name in _STANDING.split(", ")

    @property
    def is_whole(self) -> bool:
        """It stands, and neither the frame nor another thing cuts it."""
        rim = self.region.grown(3, self.frame.grown(3))
        is_clear = shared(rim, self.others) < 0.02 * rim.area
        return self.stands and rim.box & self.frame == rim.box and is_clear

    def case(self, brief: str, target: Box | None = None, *, stays: bool = False) -> Case:
        box = None if stays else astuple(self.region.box)
        return Case(str(self.photo.entry.files[0]), brief, box, target and astuple(target))

    def free_step(self) -> tuple[int, int] | None:
        """The shortest step aside, and a little nearer, to where nothing is labelled."""
        box, taken = self.region.box, union([self.region, self.others])
        for widths in (1.2, -1.2, 1.6, -1.6, 2.2, -2.2, 3, -3):
            step = round(widths * box.width), round(0.08 * box.height)
            there = self.region.shifted(*step)
            if there.box & self.frame == there.box and shared(there, taken) < 0.05 * there.area:
                return step
        return None

    def picture(self) -> np.ndarray:
        """As a user would crop it, with its own background."""
        box = self.region.box
        return self.photo.pixels()[(box.grown(max(box.shape) // 5) & self.frame).slices]


def things_in(photo: coco.LabelledPhoto) -> list[Thing]:
    """In an order of chance. Tables, beds and seats have other things on them."""
    labels = [
        (name, is_crowd, Region.of(mask))
        for name, is_crowd, mask in photo.entry.labels()
        if name not in SURFACES
    ]
    things = [
        Thing(photo, name, region, union(other for *_, other in labels if other is not region))
        for name, is_crowd, region in labels
        if not is_crowd and _SHARES[0] < region.area / (photo.width * photo.height) < _SHARES[1]
    ]
    return [things[place] for place in np.random.default_rng(photo.id).permutation(len(things))]


def _removal(thing: Thing, by_click: bool) -> Draft:
    case = thing.case(f"Remove the {thing.name}")
    if by_click:
        return Draft(case, {"op": "remove", "select": {"at": [heart_of(thing.region)]}})
    mask = {"mask.png": thing.region.over(thing.frame)}
    return Draft(case, {"op": "remove", "select": {"mask": "mask.png"}}, mask)


def _move(thing: Thing, _: Thing | None) -> Draft | None:
    if not (thing.is_whole and (step := thing.free_step())):
        return None
    case = thing.case(f"Move the {thing.name}", thing.region.box.shifted(*step))
    return Draft(case, {"op": "move", "select": {"at": [heart_of(thing.region)]}, "by": step})


def _addition(thing: Thing, new: Thing | None) -> Draft | None:
    """Another of its kind, beside it."""
    if not (new and (step := thing.free_step())):
        return None
    there = thing.region.box.shifted(*step)
    edit = {"op": "add", "element": "new.png", "foot": (there.middle[0], there.y1 - 1)}
    case = thing.case(f"Add a {new.name}", there, stays=True)
    return Draft(case, edit, {"new.png": new.picture()})


def _replacement(thing: Thing, new: Thing | None) -> Draft | None:
    if not (new and thing.is_whole):
        return None
    edit = {"op": "replace", "select": {"at": [heart_of(thing.region)]}, "element": "new.png"}
    case = thing.case(f"Replace the {thing.name} with another")
    return Draft(case, edit, {"new.png": new.picture()})


def removals(photos: list[list[Thing]]) -> Iterator[tuple[str, Draft]]:
    """One from each photo, by mask and by click in turn."""
    for (thing, *_), way in zip(photos, cycle(("mask", "click"))):
        yield f"{way}-{thing.photo.id}", _removal(thing, way == "click")


def large_removals(folder: Path) -> Iterator[tuple[str, Draft]]:
    for number, (photo, name, click, box, detail) in enumerate(_LARGE):
        case = Case(str(folder.resolve() / f"{photo}.jpg"), f"Remove the {name}", box, None, detail)
        yield f"large-{number}", Draft(case, {"op": "remove", "select": {"at": [click]}})


def placements(photos: list[list[Thing]]) -> Iterator[tuple[str, Draft]]:
    """Moves, additions and replacements in turn, each at most once in a photo."""
    whole = [thing for things in photos for thing in things if thing.is_whole]

    def another(thing: Thing) -> Thing | None:
        alike = [one for one in whole if one.name == thing.name and one.photo is not thing.photo]
        return alike[thing.photo.id % len(alike)] if alike else None

    def all_of(make: Callable[..., Draft | None]) -> Iterator[tuple[str, Draft]]:
        for things in photos:
            if draft := next(filter(None, (make(one, another(one)) for one in things)), None):
                yield f"{draft.edit['op']}-{things[0].photo.id}", draft

    kinds = (enumerate(all_of(make)) for make in (_move, _addition, _replacement))
    turns = sorted((one for kind in kinds for one in kind), key=lambda one: one[0])
    return (named for _, named in turns)


def main() -> None:
    parser = coco.argument_parser(__doc__)
    parser.add_argument("output", type=Path, help="a new folder")
    parser.add_argument("--edits", choices=("removals", "placements"), default="removals")
    parser.add_argument("--large", type=Path, help="the folder of our large photos, to add those")
    parser.set_defaults(split="tuning", photos=64)
    arguments = parser.parse_args()
    hand = coco.load(arguments.coco.resolve(), arguments.split)
    if arguments.split != "tuning":
        hand = [photo for photo in hand if photo.id not in _STUDIED]
    photos = [*filter(None, map(things_in, hand))]
    make = removals if arguments.edits == "removals" else placements
    drafts = [*islice(make(photos), arguments.photos)]
    drafts += large_removals(arguments.large) if arguments.large else []
    for name, draft in drafts:
        draft.write(arguments.output / name)
    print(f"Wrote {len(drafts)} cases")


if __name__ == "__main__":
    main()
