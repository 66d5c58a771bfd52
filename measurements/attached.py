"""Whether what a clicked person carries, wears or rides goes along, and nothing else does."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from rich.progress import track

from blobsmith.arrays import distance_to
from blobsmith.edits.selection import Selection
from blobsmith.geometry import union
from blobsmith.notes import log
from blobsmith.photo import Photo
from blobsmith.selection.selector import Selector
from measurements import coco
from test_support.clicks import deepest_point

_RIDDEN = {"bicycle", "motorcycle", "horse", "skateboard", "surfboard", "snowboard", "skis"}
_CARRIED = {"backpack", "handbag", "suitcase", "umbrella", "frisbee", "tennis racket"}
_GEAR = _RIDDEN | _CARRIED | {"baseball bat", "baseball glove"}
_SLOP, _STRAY = 5, 0.02  # Pixels that an outline may be off; and a share of the person.


def read_owners() -> dict[tuple[int, int], list[int]]:
    lines = Path(__file__).with_name("attached.txt").read_text().splitlines()
    rows = [list(map(int, line.split())) for line in lines if not line.startswith("#")]
    return {(photo, person): things for photo, person, *things in rows}


def with_people(photos: list[coco.LabelledPhoto], first: int) -> list[coco.LabelledPhoto]:
    """Those among the `first` usable photos, and any later one that also has gear in it."""
    early = [one.id for one in photos if one.objects()][:first]
    names = [{name for name, _, _ in one.entry.masks} for one in photos]
    return [
        one
        for one, seen in zip(photos, names, strict=True)
        if "person" in seen and (one.id in early or seen & _GEAR)
    ]


def judge(labelled: coco.LabelledPhoto, selector: Selector) -> Iterator[tuple[str, bool]]:
    photo, labels, owners = Photo(labelled.pixels()), list(labelled.entry.labels()), read_owners()
    for index, (name, is_crowd, person) in enumerate(labels):
        if name != "person" or is_crowd or person.mean() <= 0.01:
            continue
        found = selector.pick(photo, Selection(at=[deepest_point(person)]))
        going = union([found.region, found.attached]).over(photo.box)
        own = [labels[number] for number in owners.get((labelled.id, index), ())]
        for kind, _, thing in own:
            group = "Rides, bags and sports gear" if kind in _GEAR else "Other things"
            yield f"{group} that go along", going[thing].mean() > 0.5
        theirs = np.any([person, *(thing for _, _, thing in own)], axis=0)
        stray = found.attached.over(photo.box) & (distance_to(theirs) > _SLOP)
        yield "People who take something unrelated", stray.sum() > _STRAY * person.sum()


def main() -> None:
    arguments = coco.argument_parser(__doc__).parse_args()
    photos = with_people(coco.load(arguments.coco, arguments.split), arguments.photos)
    selector, events, log.disabled = Selector(), defaultdict(list), True
    for labelled in track(photos):
        for name, happened in judge(labelled, selector):
            events[name].append(happened)
    print(f"{len(photos)} {arguments.split} photos\n\n| | Count | Share |\n|---|---|---|")
    for name, values in sorted(events.items()):
        print(f"| {name} | {sum(values)} of {len(values)} | {np.mean(values):.1%} |")


if __name__ == "__main__":
    main()
