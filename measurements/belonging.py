"""Strips of pictures to judge by eye: real things that are moved or added. Do they belong?"""

import argparse
import json
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from blobsmith.geometry import Box
from blobsmith.photo import read_photo
from measurements import coco
from measurements.removing import ONE_THREAD, saved

# A photo's id, and a point on the thing.
THINGS = {
    "skater": (77, 50, 280),
    "traveller": (260, 283, 200),
    "server": (419, 152, 190),
    "runner": (564, 310, 420),
    "teddy": (114694, 330, 330),
    "car": (155341, 230, 340),
    "hydrant": (194322, 250, 400),
    "walker": (252219, 60, 270),
    "zebra": (281789, 200, 150),
    "far zebra": (281789, 490, 170),
    "player": (352257, 140, 200),
    "bench": (522713, 480, 310),
}
# The thing, and its new foot.
MOVES = [
    ("skater", 296, 350),
    ("traveller", 140, 305),
    ("server", 265, 392),
    ("runner", 135, 590),
    ("car", 440, 450),
    ("hydrant", 80, 395),
    ("walker", 245, 414),
    ("far zebra", 500, 380),
    ("player", 445, 315),
    ("bench", 245, 435),
]
# The thing, the other photo, and its foot and height there.
ADDITIONS = [
    ("hydrant", 522713, 200, 440, 130),
    ("zebra", 214753, 520, 390, 130),
    ("player", 419, 270, 420, 220),
    ("car", 349, 400, 440, 130),
    ("bench", 281789, 480, 390, 90),
    ("walker", 155341, 520, 440, 200),
    ("runner", 520707, 450, 450, 230),
    ("teddy", 374628, 300, 310, 70),
    ("hydrant", 483108, 90, 590, 110),
    ("walker", 542, 520, 430, 200),
]


@dataclass(frozen=True)
class Case:
    name: str
    photo: Path
    edit: dict[str, object]


def coco_cases(folder: Path, scratch: Path) -> Iterator[Case]:
    photos = {one.id: one for one in coco.load(folder, "unseen")}

    def thing(name: str) -> tuple[np.ndarray, np.ndarray]:
        number, x, y = THINGS[name]
        return photos[number].pixels(), max(
            (mask for mask in photos[number].masks() if mask[y, x]), key=np.count_nonzero
        )

    for name, *foot in MOVES:
        pixels, mask = thing(name)
        photo, marked = saved(pixels, mask, scratch / name)
        edit = {"op": "move", "select": {"mask": str(marked)}}
        yield Case(f"move {name}", photo, edit | {"foot": foot})
    for name, number, *foot, height in ADDITIONS:
        (pixels, mask), stem = thing(name), scratch / f"{name} to {number}"
        element = np.dstack([pixels, mask * np.uint8(255)])
        photo, marked = saved(photos[number].pixels(), element, stem)
        scale = height / Box.around(mask).height
        edit = {"op": "add", "element": str(marked), "scale": scale}
        yield Case(f"add {stem.name}", photo, edit | {"foot": foot})


def example_cases(folder: Path) -> Iterator[Case]:
    for name, facts in json.loads((folder / "cases.json").read_text())["cases"].items():
        op, files = facts["op"], (folder / name).resolve()
        edit = {"op": "move" if op == "resize" else op}
        edit |= {"select": {"mask": str(files / "mask.png")}} if op != "add" else {}
        edit |= {"element": str(files / "element.png")} if op in ("add", "replace") else {}
        edit |= {"ellipse": facts["target_ellipse"]} if op != "remove" else {}
        yield Case(name, files / "photo.png", edit)


def edited(photo: Path, edit: dict[str, object]) -> np.ndarray:
    with TemporaryDirectory() as scratch:
        recipe, result = Path(scratch, "recipe.json"), Path(scratch, "result.png")
        recipe.write_text(json.dumps({"format": 1, "edits": [edit]}))
        command = [sys.executable, "-P", "-m", "blobsmith", "apply", recipe, photo, "-o", result]
        subprocess.run(command, env=ONE_THREAD, check=True)
        return read_photo(result).srgb()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("coco", type=Path)
    parser.add_argument("examples", type=Path, help="BlobCtrl's, with their cases.json")
    parser.add_argument("output", type=Path, help="a folder for the strips")
    arguments = parser.parse_args()
    arguments.output.mkdir(exist_ok=True)
    with TemporaryDirectory() as scratch:
        for case in (
            *example_cases(arguments.examples),
            *coco_cases(arguments.coco, Path(scratch)),
        ):
            print(case.name, flush=True)
            strip = np.hstack([read_photo(case.photo).srgb(), edited(case.photo, case.edit)])
            Image.fromarray(strip).save(arguments.output / f"{case.name}.png")


if __name__ == "__main__":
    main()
