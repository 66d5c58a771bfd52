"""One standing person is moved by --foot to where another stands. Are they then as tall?"""

import math
from collections.abc import Iterator
from itertools import permutations

import pandas as pd

from blobsmith.geometry import Box
from blobsmith.perspective.ground import Ground
from blobsmith.perspective.sizes import Sighting
from blobsmith.photo import Photo
from blobsmith.selection.selector import Selector
from measurements import coco

_SLIM, _SHORTEST, _MARGIN = 2.2, 32, 4


def standing_people(photo: coco.LabelledPhoto) -> list[Box]:
    """Slim and clear of the frame. Children, and some who are half hidden, are among them."""
    inner = Box(0, 0, photo.width, photo.height).grown(-_MARGIN)
    labels = photo.entry.labels()
    boxes = (Box.around(mask) for name, crowd, mask in labels if name == "person" and not crowd)
    return [
        box
        for box in boxes
        if box.height > max(_SLIM * box.width, _SHORTEST) and box & inner == box
    ]


def errors(photo: Photo, people: list[Box], seen: list[Sighting]) -> Iterator[dict[str, float]]:
    """As logarithms of the ratio. The second person's own detection is withheld."""
    grounds = {
        one: Ground.of(photo, [other for other in seen if not _is_on(other, one)]) for one in people
    }
    for first, second in permutations(people, 2):
        ground = grounds[second]
        scales = {
            "--foot": ground and ground.scale(first.y1, second.y1),
            "Keeping the size": 1,
            "Horizon at their eyes": _scale(first, second, first.y0 + 0.07 * first.height),
            "Horizon at a third": _scale(first, second, photo.box.height / 3),
        }
        wanted = second.height / first.height
        yield {name: abs(math.log((scale or 1) / wanted)) for name, scale in scales.items()}


def _is_on(sighting: Sighting, person: Box) -> bool:
    return sighting.name == "person" and sighting.box.is_like(person)


def _scale(first: Box, second: Box, horizon: float) -> float | None:
    is_below = min(first.y1, second.y1) > horizon + 1
    return (second.y1 - horizon) / (first.y1 - horizon) if is_below else None


def main() -> None:
    arguments, selector, rows = coco.argument_parser(__doc__).parse_args(), Selector(), []
    for labelled in coco.load(arguments.coco, arguments.split):
        if len(people := standing_people(labelled)) > 1:
            photo = Photo(labelled.pixels())
            seen = [Sighting(*one) for one in selector.sightings(photo)]
            rows += [row | {"photo": labelled.id} for row in errors(photo, people, seen)]
    photos = pd.DataFrame(rows).groupby("photo").mean()
    print(f"{len(rows)} pairs in {len(photos)} photos, each photo counting once")
    print(photos.agg(["mean", "sem", "median"]).T.round(3))


if __name__ == "__main__":
    main()
