"""Sheets of the original and two versions' results, with the sides shuffled and the key apart."""

import argparse
import random
from pathlib import Path
from secrets import token_hex

import cv2
import numpy as np

from blobsmith.arrays import Srgb
from blobsmith.bench.study.key import Key
from blobsmith.geometry import Box, bounding
from blobsmith.photo import Photo, read_photo, write_photo
from measurements.blind.cases import Case

SIDES, VERDICTS = "AB", "verdicts.json"
_PANEL, _ROWS, _CAPTION = 400, 3, 22
_LEAST_VIEW = 160  # Pixels of the photo, so that a small edit isn't blown up past recognition.
_THING, _TARGET = (255, 0, 255), (0, 220, 255)
_BRIEF = f"""\
You are judging retouched photos. Look at every sheet in this folder, and at nothing else.

Each row is one numbered case: the original, then the results A and B of two programs, whose sides
are shuffled in every row. The caption says what was asked. In the original, a magenta box marks
the thing that was to be removed, moved or replaced, and a cyan box roughly where something was to
land. A large photo has a second row, which shows a part of the same case at 100%.

For each case, say:

- `better`: the result that you would rather hand in to a client, "A" or "B", or "tie" if you
  can't choose.
- `passable`: those of "A" and "B" in which the job is done, and in which a viewer who never saw
  the original would notice no edit. That may be both, or neither.
- `fault`: the most visible fault of each, in a few words, or "none".

Write them to `{VERDICTS}` in this folder, like this:

{{"1": {{"better": "B", "passable": ["B"], "fault": {{"A": "a hand is left", "B": "none"}}}}}}
"""


def key_of(sheets: Path) -> Path:
    """Beside the folder that the judge gets."""
    return sheets.with_name(f"{sheets.name}-key.json")


def _square(middle: tuple[int, int], side: int, photo: Box) -> Box:
    """As much of it as the photo has room for."""
    width, height = min(side, photo.width), min(side, photo.height)
    x = min(max(middle[0] - width // 2, 0), photo.width - width)
    y = min(max(middle[1] - height // 2, 0), photo.height - height)
    return Box(x, y, x + width, y + height)


def _panel(picture: Srgb, view: Box, caption: str, marks: dict[Box, tuple[int, ...]]) -> Srgb:
    scale = _PANEL / max(view.shape)
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    shown = cv2.resize(picture[view.slices], None, fx=scale, fy=scale, interpolation=method)
    for box, colour in marks.items():
        box = box.within(view).mapped(np.diag([scale, scale, 1])).grown(2)
        cv2.rectangle(shown, (box.x0, box.y0), (box.x1, box.y1), colour)
    panel = np.full((_CAPTION + _PANEL, _PANEL + 4, 3), 255, np.uint8)
    panel[_CAPTION:][Box.of(shown).slices] = shown
    return cv2.putText(panel, caption, (2, 16), cv2.FONT_HERSHEY_SIMPLEX, 0.5, 0, 1, cv2.LINE_AA)


def _rows(number: int, case: Case, results: list[Srgb]) -> list[Srgb]:
    photo = _shown(Path(case.photo))
    boxes = (case.thing, _THING), (case.target, _TARGET)
    marks = {Box(*box): colour for box, colour in boxes if box}
    edit = bounding(marks)
    side = max(round(1.6 * max(edit.shape)), _LEAST_VIEW)
    views = {case.brief: _square(edit.middle, side, Box.of(photo))}
    if case.detail:
        views["The same, at 100%"] = _square(case.detail, _PANEL, Box.of(photo))
    return [
        np.hstack(
            [
                _panel(photo, view, f"{number}. {caption}", marks),
                *(_panel(one, view, name, {}) for name, one in zip(SIDES, results, strict=True)),
            ]
        )
        for caption, view in views.items()
    ]


def _shown(file: Path) -> Srgb:
    """Results carry no colour profile, so the original's is ignored too."""
    return Photo(read_photo(file).pixels).srgb()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("versions", type=Path, nargs=2, help="two folders of results")
    parser.add_argument("sheets", type=Path, help="a new folder, for the judge")
    arguments = parser.parse_args()
    arguments.sheets.mkdir(parents=True)
    orders, sheets = {}, list[list[Srgb]]()
    for folder in sorted(arguments.cases.iterdir()):
        order = random.SystemRandom().sample(arguments.versions, 2)
        files = [version / f"{folder.name}.png" for version in order]
        if all(file.exists() for file in files):
            orders[folder.name] = tuple(map(str, order))
            rows = _rows(len(orders), Case.read(folder), [*map(_shown, files)])
            if not sheets or len(sheets[-1]) + len(rows) > _ROWS:
                sheets.append([])
            sheets[-1] += rows
    for number, rows in enumerate(sheets, 1):
        write_photo(Photo(np.vstack(rows)), arguments.sheets / f"sheet-{number:02}.png")
    (arguments.sheets / "brief.md").write_text(_BRIEF)
    key_of(arguments.sheets).write_text(Key(study=token_hex(8), cases=orders).model_dump_json())
    print(f"Wrote {len(orders)} cases on {len(sheets)} sheets")


if __name__ == "__main__":
    main()
