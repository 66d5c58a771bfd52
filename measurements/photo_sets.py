"""The photos that a `photo` model learns from, and cases on the unseen ones to judge it by."""

import argparse
import json
from pathlib import Path

from blobsmith.bench.builders.build import build_bench
from blobsmith.bench.builders.holes import build_holes
from blobsmith.bench.cases import OPERATIONS
from measurements import coco

CASES, MOVES, HOLES = 20, 40, 40


def write_index(source: Path, path: Path) -> None:
    names = {photo.entry.name for photo in coco.load(source, "learning")}
    index = json.loads((source / "annotations/instances.json").read_bytes())
    images = {one["id"]: one for one in index["images"] if one["file_name"] in names}
    labels = [one for one in index["annotations"] if one["image_id"] in images]
    path.write_text(json.dumps(index | {"images": [*images.values()], "annotations": labels}))


def main(source: Path, output: Path) -> None:
    (edits := output / "edits").mkdir(parents=True)
    write_index(source, output / "learning.json")
    unseen = [photo.entry for photo in coco.load(source, "unseen")]
    for op in OPERATIONS:  # One by one, since the photos are too few for each case to have its own.
        build_bench(unseen, output / op, count=CASES, operations=[op])
        for case in [*(output / op).iterdir()]:
            case.rename(edits / case.name)
        (output / op).rmdir()
    build_bench(unseen, output / "moves", count=MOVES, operations=["move"])
    build_holes(unseen, output / "holes", count=HOLES)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", metavar="COCO", type=Path)
    parser.add_argument("output", type=Path, help="the folder to make")
    main(**vars(parser.parse_args()))
