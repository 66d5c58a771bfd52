"""COCO-format photos for the benchmarks, split once into photos to tune on and to report on."""

import argparse
import json
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from pycocotools import mask as run_lengths


@dataclass(frozen=True)
class LabelledPhoto:
    path: Path
    id: int
    height: int
    width: int
    annotations: list[dict[str, Any]]

    def pixels(self) -> np.ndarray:
        return np.array(Image.open(self.path).convert("RGB"))

    def masks(self, *, crowds: bool = False) -> list[np.ndarray]:
        kept = [entry for entry in self.annotations if crowds or not entry["iscrowd"]]
        return [self._decode(entry["segmentation"]) for entry in kept]

    def objects(self) -> list[np.ndarray]:
        """The masks of single objects that cover more than 1% of the photo."""
        return [mask for mask in self.masks() if mask.mean() > 0.01]

    def _decode(self, shape: Any) -> np.ndarray:
        if isinstance(shape, list):
            shape = run_lengths.merge(run_lengths.frPyObjects(shape, self.height, self.width))
        elif isinstance(shape["counts"], list):
            shape = run_lengths.frPyObjects(shape, self.height, self.width)
        return np.ascontiguousarray(run_lengths.decode(shape), bool)


def load(folder: Path, split: str) -> list[LabelledPhoto]:
    """In order of id, every third photo is for tuning and the others are held out."""
    index = json.loads((folder / "annotations/instances.json").read_bytes())
    annotations = defaultdict(list)
    for entry in index["annotations"]:
        annotations[entry["image_id"]].append(entry)
    return [
        LabelledPhoto(
            folder / "images" / image["file_name"],
            image["id"],
            image["height"],
            image["width"],
            annotations[image["id"]],
        )
        for position, image in enumerate(sorted(index["images"], key=lambda image: image["id"]))
        if (position % 3 == 0) == (split == "tuning")
    ]


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("coco", type=Path, help="holds images/ and annotations/instances.json")
    parser.add_argument("--split", choices=["held-out", "tuning"], default="held-out")
    parser.add_argument("--photos", type=int, default=100)
    return parser
