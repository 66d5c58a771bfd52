"""Strips of pictures to judge by eye: removals from COCO, or ours beside published ones."""

from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from PIL import Image

from blobsmith.geometry import Box
from blobsmith.photo import read_photo
from blobsmith.scene.neighbours import SURFACES
from measurements import coco
from measurements.removing import remove_all, saved

_SHARES = 0.015, 0.15  # Of its photo, that a thing covers.

Case = tuple[str, np.ndarray, np.ndarray, list[np.ndarray]]  # Name, photo, mask, others' results.


def coco_case(photo: coco.LabelledPhoto) -> Case | None:
    """One of its things, by chance. Tables, beds and seats have other things on them."""
    things = [
        mask
        for name, is_crowd, mask in photo.entry.labels()
        if not is_crowd and name not in SURFACES and _SHARES[0] < mask.mean() < _SHARES[1]
    ]
    if not things:
        return None
    mask = things[np.random.default_rng(photo.id).integers(len(things))]
    return str(photo.id), photo.pixels(), mask, []


def published_case(folder: Path) -> Case:
    photo, result = (read_photo(folder / f"{name}.jpg").srgb() for name in ("photo", "result"))
    mask = np.array(Image.open(folder / "mask.png").convert("L")) > 127
    return folder.name, photo, mask, [cv2.resize(result, mask.shape[::-1])]


def main() -> None:
    parser = coco.argument_parser(__doc__)
    parser.add_argument("output", type=Path, help="a folder for the strips")
    parser.add_argument("--published", type=Path, help="folders of photo, mask and result")
    parser.set_defaults(split="unseen", photos=36)
    arguments = parser.parse_args()
    if arguments.published:
        cases = [
            published_case(one.parent) for one in sorted(arguments.published.glob("*/mask.png"))
        ]
    else:
        photos = coco.load(arguments.coco, arguments.split)
        cases = list(islice(filter(None, map(coco_case, photos)), arguments.photos))

    with TemporaryDirectory() as scratch:
        jobs = [saved(photo, mask, Path(scratch, name)) for name, photo, mask, _ in cases]
        drawn = remove_all(jobs, Path(scratch))
    arguments.output.mkdir(exist_ok=True)
    for (name, photo, mask, others), (ours, _) in zip(cases, drawn, strict=True):
        outlines, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
        marked, box = cv2.drawContours(photo.copy(), outlines, -1, (255, 0, 255)), Box.around(mask)
        view = (box.grown(max(box.shape) // 3) & Box.of(mask)).slices
        strip = np.hstack([one[view] for one in (marked, ours, *others)])
        Image.fromarray(strip).save(arguments.output / f"{name}.png")


if __name__ == "__main__":
    main()
