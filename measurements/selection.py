"""How well one click, or a box, recovers COCO's masks, and whether a gross miss gets a note."""

from argparse import Namespace
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import astuple
from itertools import islice
from tempfile import TemporaryDirectory

import numpy as np
from rich.progress import track

from blobsmith.edits.selection import Selection
from blobsmith.errors import BlobsmithError
from blobsmith.geometry import Box
from blobsmith.models.store import Models
from blobsmith.notes import log, taking_notes
from blobsmith.photo import Photo
from blobsmith.selection.selector import Selector
from measurements import coco
from test_support.clicks import deepest_point

_LARGE, _GROSS = 0.01, 10  # Of the photo; and times the labelled object.


def iou(first: np.ndarray, second: np.ndarray) -> float:
    return (first & second).sum() / (first | second).sum()


def with_error(values: Sequence[float]) -> str:
    return f"{np.mean(values):.3f} ± {np.std(values) / np.sqrt(len(values)):.3f}"


def answer(selector: Selector, photo: Photo, selection: Selection) -> tuple[np.ndarray, bool]:
    """The mask, and whether the user was told anything. A refusal selects nothing."""
    with taking_notes() as notes:
        try:
            return selector.select(photo, selection), bool(notes)
        except BlobsmithError:
            return np.zeros(photo.box.shape, bool), True


def measure(photos: list[coco.LabelledPhoto], selector: Selector, blind: Selector) -> None:
    scores, events = defaultdict(list), defaultdict(list)
    for labelled in track(photos):
        photo = Photo(labelled.pixels())
        for truth in filter(np.any, labelled.masks()):
            click, is_large = Selection(at=[deepest_point(truth)]), truth.mean() > _LARGE
            mask, is_noted = answer(selector, photo, click)
            is_gross = mask.sum() > _GROSS * truth.sum()
            events["Over ten times the object"].append(is_gross)
            events["Over ten times the object, with no note"].append(is_gross and not is_noted)
            if iou(mask, truth) > 0.5:
                events["A note, though IoU is over 0.5"].append(is_noted)
            scores["One click" if is_large else "One click, small objects"].append(iou(mask, truth))
            if is_large:
                box = Selection(box=astuple(Box.around(truth)))
                scores["One click, no detector"].append(iou(answer(blind, photo, click)[0], truth))
                scores["Box"].append(iou(answer(selector, photo, box)[0], truth))

    print("| Prompt | Objects | Mean IoU |\n|---|---|---|")
    for name, values in scores.items():
        print(f"| {name} | {len(values)} | {with_error(values)} |")
    print("\n| Clicks | Count | Share |\n|---|---|---|")
    for name, values in events.items():
        print(f"| {name} | {sum(values)} of {len(values)} | {np.mean(values):.1%} |")


def photos_asked_for(description: str | None) -> list[coco.LabelledPhoto]:
    return photos_of(coco.argument_parser(description).parse_args())


def photos_of(arguments: Namespace) -> list[coco.LabelledPhoto]:
    """Each has a large object."""
    photos = coco.load(arguments.coco, arguments.split)
    return list(islice((photo for photo in photos if photo.objects()), arguments.photos))


def main() -> None:
    photos = photos_asked_for(__doc__)
    log.disabled = True
    with TemporaryDirectory() as no_model:
        measure(photos, Selector(), Selector(Models(detector_model=no_model)))


if __name__ == "__main__":
    main()
