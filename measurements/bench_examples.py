"""The BlobCtrl authors' demo edits as OUT/cases, and their own results as OUT/authors."""

import argparse
import json
import shutil
from pathlib import Path
from typing import Any

from blobsmith.bench import cases
from blobsmith.bench.sprite import Sprite
from blobsmith.photo import read_photo
from blobsmith.selection.main_subject import main_subject
from blobsmith.selection.masks import read_mask
from blobsmith.selection.selector import Selector

ON_WHITE = "on-white.png"  # The engine gets the element as the authors' did, and cuts it out.


def convert(example: Path, facts: dict[str, Any], folder: Path, selector: Selector) -> None:
    op, photo = facts["op"], read_photo(example / "photo.png")
    source, target = facts.get("source_ellipse"), facts.get("target_ellipse")
    edit = {"op": "move" if op == "resize" else op, "prompt": facts["prompt"]}
    pictures = {cases.PHOTO: photo.srgb()}
    if source:
        edit["select"] = {"mask": cases.MASK}
        pictures[cases.MASK] = read_mask(example / "mask.png", photo.box)
    if target:
        edit["ellipse"] = target
    if op in ("add", "replace"):
        element = read_photo(example / "element.png")
        edit["element"], pictures[ON_WHITE] = ON_WHITE, element.srgb()
        pictures[cases.ELEMENT] = Sprite.cut(element.srgb(), main_subject(element, selector)).rgba
    brief = cases.Brief(
        format=cases.FORMAT,
        op=op,
        description=facts["prompt"],
        kind=example.name.partition("_")[2],
        origin="BlobCtrl's demo",
        source=source,
        target=target,
    )
    cases.write_case(folder, brief, edit, pictures)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("examples", type=Path, help="holds cases.json and a folder for each edit")
    parser.add_argument("out", type=Path, help="the folder to make")
    arguments = parser.parse_args()
    selector = Selector()
    (authors := arguments.out / "authors").mkdir(parents=True)
    for name, facts in json.loads((arguments.examples / "cases.json").read_text())["cases"].items():
        convert(arguments.examples / name, facts, arguments.out / "cases" / name, selector)
        shutil.copyfile(arguments.examples / name / "authors_result.png", authors / f"{name}.png")
