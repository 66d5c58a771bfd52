"""How well one click, or a box, recovers COCO's masks of objects larger than 1% of their photo."""

from collections import defaultdict
from dataclasses import astuple
from itertools import islice

import numpy as np
from rich.progress import track

from benchmarks import coco
from blobsmith.arrays import distance_to
from blobsmith.geometry import Box
from blobsmith.models.hub import locate
from blobsmith.photo import Photo
from blobsmith.selection.request import Selection
from blobsmith.selection.segmenter import Segmenter
from blobsmith.selection.selector import SEGMENTER, Selector
from blobsmith.selection.view import View


def most_interior_point(mask: np.ndarray) -> tuple[int, int]:
    depth = distance_to(~np.pad(mask, 1))[1:-1, 1:-1]
    y, x = np.unravel_index(depth.argmax(), depth.shape)
    return int(x), int(y)


def iou(first: np.ndarray, second: np.ndarray) -> float:
    return (first & second).sum() / (first | second).sum()


def main() -> None:
    arguments = coco.argument_parser(__doc__).parse_args()
    photos = coco.load(arguments.coco, arguments.split)
    photos = list(islice((photo for photo in photos if photo.objects()), arguments.photos))
    selector, segmenter = Selector(), Segmenter(locate(SEGMENTER), None)

    scores = defaultdict(list)
    for labelled in track(photos):
        photo = Photo(labelled.pixels())
        view = View(photo, segmenter)
        for truth in labelled.objects():
            x, y = most_interior_point(truth)
            click = [((x + 0.5) / labelled.width, (y + 0.5) / labelled.height)]
            readings = segmenter.propose(view.embedding, at=click)
            best_scored = max(readings, key=lambda reading: reading.score)
            answers = {
                "One click": selector.select(photo, Selection(at=[(x, y)])),
                "One click, no detector": view.clicked(click, (), ())
                .tidied(click)
                .at_size(photo.box),
                "One click, SAM's best-scored mask": best_scored.at_size(photo.box),
                "Box": selector.select(photo, Selection(box=astuple(Box.around(truth)))),
            }
            for name, answer in answers.items():
                scores[name].append(iou(answer, truth))

    print(f"{len(scores['Box'])} objects in {len(photos)} {arguments.split} photos\n")
    print("| Prompt | Mean IoU |\n|---|---|")
    for name, values in scores.items():
        print(f"| {name} | {np.mean(values):.3f} ± {np.std(values) / np.sqrt(len(values)):.3f} |")


if __name__ == "__main__":
    main()
