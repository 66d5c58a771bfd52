"""Whether a judge, who is not told where a thing went, finds it there and recognises it.

Given results, this writes the judge's sheets. Without, it counts the verdicts.
"""

import argparse
import json
import random
from collections import defaultdict
from itertools import product
from pathlib import Path

import cv2
import numpy as np

from blobsmith.arrays import Srgb
from blobsmith.bench.cases import Case, read_bench
from blobsmith.files import read_json
from blobsmith.geometry import Box, scaling
from blobsmith.photo import Photo, write_photo
from measurements.blind.sheets import VERDICTS, key_of
from measurements.photo_model.panels import SIDE, captioned, enlarged, result_of

_ACROSS, _DOWN = 2, 4
_MAGENTA = (255, 0, 255)
_BRIEF = f"""\
You are judging edits of very small photos, which have been enlarged. Look at every sheet in this
folder, and at nothing else.

Each numbered pair is a photo, in which a magenta box marks a thing, and a program's attempt to move
that thing somewhere else. Some attempts lose the thing, or put a smudge or another thing there.
A photo may come up more than once; judge each pair by itself.

For each pair, say:

- `at`: the middle of the thing in the second picture, as [x, y] in percent of that picture from its
  top left corner. Give null unless you recognise the same thing there by its shape and colours.
  Something that has merely changed doesn't count.
- `fault`: the most visible fault of the second picture, in a few words, or "none".

Write them to `{VERDICTS}` in this folder, like this:

{{"1": {{"at": [70, 45], "fault": "a halo"}}, "2": {{"at": null, "fault": "only a smudge"}}}}
"""


def _pair(number: int, case: Case, results: Path) -> Srgb:
    task = case.open()
    box = Box.around(task.mask).mapped(scaling(task.frame.shape, (SIDE, SIDE))).grown(2)
    photo = cv2.rectangle(enlarged(task.photo), (box.x0, box.y0), (box.x1, box.y1), _MAGENTA)
    after = captioned(result_of(case, results), f"{number}. after")
    return np.hstack([captioned(photo, f"{number}. before"), after])


def write_sheets(cases: list[Case], results: list[Path], sheets: Path) -> None:
    sheets.mkdir(parents=True)
    random.SystemRandom().shuffle(shown := [*product(cases, results)])
    pairs = [_pair(number, *one) for number, one in enumerate(shown, 1)]
    pairs += [np.full_like(pairs[0], 255)] * (-len(pairs) % (_ACROSS * _DOWN))
    for number, rows in enumerate(np.reshape(pairs, (-1, _DOWN, _ACROSS, *pairs[0].shape)), 1):
        sheet = np.vstack([np.hstack(row) for row in rows])
        write_photo(Photo(sheet), sheets / f"sheet-{number:02}.png")
    (sheets / "brief.md").write_text(_BRIEF)
    key = {number: (case.name, str(folder)) for number, (case, folder) in enumerate(shown, 1)}
    key_of(sheets).write_text(json.dumps(key))


def _is_on_target(case: Case, percent: list[float]) -> bool:
    task = case.open()
    assert task.expected
    box, (x, y) = Box.around(task.expected.mask), np.multiply(percent, task.frame.width / 100)
    return bool(box.x0 <= x <= box.x1 and box.y0 <= y <= box.y1)


def tally(cases: list[Case], sheets: Path) -> None:
    named, verdicts = {case.name: case for case in cases}, read_json(sheets / VERDICTS)
    found = defaultdict[str, list[bool]](list)
    for number, (name, results) in read_json(key_of(sheets)).items():
        at = verdicts[number]["at"]
        found[results].append(at is not None and _is_on_target(named[name], at))
    for results, hits in sorted(found.items()):
        print(f"{results}: {sum(hits)} of {len(hits)} recognised on their target")


def main(bench: Path, sheets: Path, results: list[Path]) -> None:
    if results:
        write_sheets(read_bench(bench), results, sheets)
    else:
        tally(read_bench(bench), sheets)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bench", type=Path, help="square cases that move a thing")
    parser.add_argument("sheets", type=Path, help="the judge's folder")
    parser.add_argument("results", type=Path, nargs="*", help="a folder for each method")
    main(**vars(parser.parse_args()))
