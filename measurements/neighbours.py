"""How often an ordinary removal changes one of the other things that are labelled in its photo."""

import logging
from collections.abc import Iterator
from itertools import islice
from unittest.mock import patch

import numpy as np
import pandas as pd
from rich.progress import track

from blobsmith import Scene
from blobsmith.arrays import distance_to
from blobsmith.selection.words import SURFACES
from measurements import coco

_LEVELS, _SHARE, _LEAST_PIXELS = 12, 0.01, 20
_MARGIN = 1 / 50  # Of the photo's longer side. Any removal redraws a rim around the thing.
_THINGS_A_PHOTO = 2

Labels = list[tuple[str, np.ndarray]]


def removals(photos: list[coco.LabelledPhoto]) -> Iterator[tuple[np.ndarray, np.ndarray, Labels]]:
    """Things that cover 1% to 25% of a photo in which something else is labelled too."""
    for photo in photos:
        labels = list(photo.entry.labels())
        things = [
            mask for _, is_crowd, mask in labels if not is_crowd and 0.01 < mask.mean() < 0.25
        ]
        for thing in things[:_THINGS_A_PHOTO] if len(labels) > 1 else ():
            others = [(name, mask) for name, _, mask in labels if mask is not thing]
            yield photo.pixels(), thing, others


def removed(pixels: np.ndarray, thing: np.ndarray, shadow: str = "auto") -> np.ndarray:
    scene = Scene(pixels)
    scene.remove(scene.select(mask=thing), shadow=shadow)
    return scene.render().pixels


def changed_neighbours(
    before: np.ndarray, after: np.ndarray, thing: np.ndarray, others: Labels
) -> set[str]:
    changed = np.abs(after.astype(int) - before).max(axis=2) > _LEVELS
    changed &= distance_to(thing) > _MARGIN * max(thing.shape)
    return {
        name
        for name, mask in others
        if (changed & mask).sum() > max(_SHARE * mask.sum(), _LEAST_PIXELS)
    }


def main() -> None:
    parser = coco.argument_parser(__doc__)
    parser.set_defaults(split="unseen", photos=1000)
    arguments, rows = parser.parse_args(), []
    logging.disable(logging.WARNING)
    photos = list(islice(coco.load(arguments.coco, arguments.split), arguments.photos))
    for pixels, thing, others in track(list(removals(photos))):
        results = {"Blobsmith": removed(pixels, thing)}
        with patch("blobsmith.shadows.detection.load_finder", return_value=None):
            results["The rules alone"] = removed(pixels, thing)
        for method, result in results.items():
            names = changed_neighbours(pixels, result, thing, others)
            rows.append((method, 1, bool(names), bool(names - SURFACES)))
    columns = ["Method", "Removals", "Changed a neighbour", "One that is no surface"]
    print(pd.DataFrame(rows, columns=columns).groupby("Method").sum().to_string())


if __name__ == "__main__":
    main()
