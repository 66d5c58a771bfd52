"""The photos that a `photo` model learns from, and cases on the unseen ones to judge it by."""

import argparse
import json
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from blobsmith.bench.builders.build import build_bench
from blobsmith.bench.builders.holes import build_holes
from blobsmith.bench.builders.shrinking import shrink_bench
from blobsmith.bench.cases import OPERATIONS
from blobsmith.blobctrl.data.sources.coco import CocoEntry
from measurements import coco

EACH, ABLATED, MOVES, HOLES = 20, 32, 40, 40


def write_index(source: Path, path: Path) -> None:
    names = {photo.entry.name for photo in coco.load(source, "learning")}
    index = json.loads((source / "annotations/instances.json").read_bytes())
    images = {one["id"]: one for one in index["images"] if one["file_name"] in names}
    labels = [one for one in index["annotations"] if one["image_id"] in images]
    path.write_text(json.dumps(index | {"images": [*images.values()], "annotations": labels}))


def add_cases(photos: list[CocoEntry], folder: Path, op: str, most: int, seed: int = 0) -> int:
    """They may share photos with those that are there, since too few photos suit them."""
    folder.mkdir(exist_ok=True)
    with TemporaryDirectory(dir=folder.parent) as new:
        made = build_bench(photos, Path(new), count=most, seed=seed, operations=[op])
        for case in sorted(Path(new).iterdir()):
            case.rename(folder / f"{case.name}-{seed}")
    return made


def build_sets(photos: list[CocoEntry], folder: Path) -> None:
    for op in OPERATIONS:
        add_cases(photos, folder / "edits", op, EACH)
    seeds, missing = count(), MOVES
    while missing:
        missing -= add_cases(photos, folder / "moves", "move", missing, next(seeds))
    # These two have intervals, so each case has a photo of its own.
    build_bench(photos, folder / "ablated", count=ABLATED, operations={*OPERATIONS} - {"remove"})
    build_holes(photos, folder / "holes", count=HOLES)


def main(source: Path, output: Path, side: int) -> None:
    (whole := output / "whole").mkdir(parents=True)
    write_index(source, output / "learning.json")
    build_sets([photo.entry for photo in coco.load(source, "unseen")], whole)
    for bench in whole.iterdir():
        shrink_bench(bench, output / bench.name, side)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", metavar="COCO", type=Path)
    parser.add_argument("output", type=Path, help="the folder to make")
    parser.add_argument("--side", type=int, required=True, help="the model's size")
    main(**vars(parser.parse_args()))
