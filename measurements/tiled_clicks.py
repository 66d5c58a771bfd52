"""What one click loses when its photo is a small part of a large picture, or of a panorama."""

from collections.abc import Iterator, Sequence
from itertools import cycle, islice

import numpy as np

from blobsmith.edits.selection import Selection
from blobsmith.geometry import Region, overlap
from blobsmith.notes import log
from blobsmith.photo import Photo
from blobsmith.selection.selector import Selector
from measurements import coco
from measurements.selection import answer, photos_asked_for, with_error
from test_support.clicks import deepest_point

_WIDTH, _HEIGHT = 640, 480  # Of a cell. A smaller photo lies on grey.
LAYOUTS = {"Alone": (1, 1), "In 13 megapixels": (6, 7), "In a panorama": (10, 1)}  # Columns, rows.
_CLICKED, _EACH = 10, 8  # Photos, and the most objects of each.

Click = tuple[tuple[int, int], Region]


def tiled(photos: Sequence[np.ndarray], columns: int, rows: int) -> np.ndarray:
    canvas = np.full((rows * _HEIGHT, columns * _WIDTH, 3), 128, np.uint8)
    for index, pixels in enumerate(islice(cycle(photos), columns * rows)):
        row, column = divmod(index, columns)
        canvas[row * _HEIGHT :, column * _WIDTH :][: len(pixels), : pixels.shape[1]] = pixels
    return canvas


def cases(
    photos: Sequence[coco.LabelledPhoto], columns: int, rows: int
) -> Iterator[tuple[np.ndarray, list[Click]]]:
    """Pictures, each with its clicks and their true masks. Every layout has the same clicks."""
    photos = [one for one in photos if one.width <= _WIDTH and one.height <= _HEIGHT]
    together = list[Click]()
    for index, photo in enumerate(photos[:_CLICKED]):
        masks = list(filter(np.any, photo.masks()))
        chosen = np.random.default_rng(photo.id).permutation(len(masks))[:_EACH]
        clicks = [(deepest_point(masks[one]), Region.of(masks[one])) for one in chosen]
        if columns == 1:
            yield photo.pixels(), clicks
        dx, dy = index % columns * _WIDTH, index // columns * _HEIGHT
        together += [((x + dx, y + dy), truth.shifted(dx, dy)) for (x, y), truth in clicks]
    if columns > 1:
        yield tiled([one.pixels() for one in photos], columns, rows), together


def scores_of(pixels: np.ndarray, clicks: Sequence[Click]) -> list[float]:
    selector, photo = Selector(), Photo(pixels)
    masks = (answer(selector, photo, Selection(at=[at]))[0] for at, _ in clicks)
    return [overlap(Region.of(mask), truth) for mask, (_, truth) in zip(masks, clicks, strict=True)]


def main() -> None:
    photos, log.disabled, scores = photos_asked_for(__doc__), True, {}
    print("| The photo | Objects | Mean IoU | Less that of the photo alone |\n|---|---|---|---|")
    for name, layout in LAYOUTS.items():
        scores[name] = own = [one for case in cases(photos, *layout) for one in scores_of(*case)]
        change = np.subtract(own, scores["Alone"]).tolist()
        print(f"| {name} | {len(own)} | {with_error(own)} | {with_error(change)} |", flush=True)


if __name__ == "__main__":
    main()
