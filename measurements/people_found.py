"""Whom `--find people --all` takes, and what else.

COCO leaves many small people unlabelled, so each match on no label is drawn for a judge.
"""

from collections.abc import Sequence
from itertools import compress
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from blobsmith.arrays import dilated, resize_plane
from blobsmith.edits.selection import NotThereError, Selection
from blobsmith.geometry import Box, Region, shared, union
from blobsmith.notes import log
from blobsmith.photo import Photo
from blobsmith.selection.selector import Selector
from measurements import coco
from measurements.selection import photos_of, with_error

_SHORTEST, _SHOWN = 30, 320  # Pixels.
_OUTLINE = np.uint8([255, 0, 255])


def judged(photo: coco.LabelledPhoto, matches: Sequence[Region]) -> tuple[list[bool], list[bool]]:
    """Whether each person is mostly taken, and whether each match lies mostly on no person."""
    labels = photo.entry.labels()
    people = [(is_crowd, Region.of(mask)) for name, is_crowd, mask in labels if name == "person"]
    taken, anyone = union(matches), union(one for _, one in people)
    tall = [one for is_crowd, one in people if not is_crowd and one.box.height > _SHORTEST]
    return (
        [shared(one, taken) > one.area / 2 for one in tall],
        [shared(match, anyone) < match.area / 2 for match in matches],
    )


def matches_in(photo: coco.LabelledPhoto) -> Sequence[Region]:
    everyone = Selection(find="people", all=True, attached="none")
    try:
        return Selector().pick(Photo(photo.pixels()), everyone).matches
    except NotThereError:
        return ()


def outlined(photo: coco.LabelledPhoto, match: Region) -> np.ndarray:
    """Its surroundings enlarged, and the same with its outline."""
    pixels = photo.pixels()
    frame = match.box.grown(max(*match.box.shape, 24)) & Box.of(pixels)
    scale = _SHOWN / max(frame.shape)
    plain = cv2.resize(
        pixels[frame.slices], None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC
    )
    mask = resize_plane(match.over(frame), *plain.shape[1::-1]) > 0.5
    return np.hstack([plain, np.where((dilated(mask) & ~mask)[..., None], _OUTLINE, plain)])


def main() -> None:
    parser = coco.argument_parser(__doc__)
    parser.add_argument("unlabelled", type=Path, help="a folder for pictures of those matches")
    arguments, log.disabled, verdicts = parser.parse_args(), True, []
    arguments.unlabelled.mkdir(parents=True, exist_ok=True)
    for photo in photos_of(arguments):
        verdicts.append(verdict := judged(photo, matches := matches_in(photo)))
        for number, match in enumerate(compress(matches, verdict[1])):
            file = arguments.unlabelled / f"{photo.id}-{number}.png"
            Image.fromarray(outlined(photo, match)).save(file)
    print("| | Count | Share |\n|---|---|---|")
    for index, name in enumerate(("People who are taken", "Matches that are no labelled person")):
        values = [value for verdict in verdicts for value in verdict[index]]
        print(f"| {name} | {sum(values)} of {len(values)} | {with_error(values)} |")


if __name__ == "__main__":
    main()
