"""Many quick composites for the matcher alone. Their true marks stand in for the reader's."""

import argparse
from pathlib import Path

import cv2
import numpy as np
import torch
from rich.progress import track
from safetensors.torch import save_file
from torch import Tensor
from torch.nn.functional import avg_pool2d

from blobsmith.shadows.finder import CELLS, stretched
from blobsmith.shadows.network import hints_of
from network_training.shadows.composites import composite, plain_ground
from network_training.shadows.dataset import Library
from network_training.shadows.examples import (
    ELEMENT,
    MATCHERS_LABELS,
    READERS_TARGETS,
    Example,
    Label,
)

_SIDE = 160


def for_the_matcher(shadow_and_thing: Tensor, colours: Tensor, planes: Tensor) -> Tensor:
    """Its hints, the reader's `shadow` logit, and the targets and weights of `own` and `halo`."""
    hints = hints_of(shadow_and_thing.sigmoid(), colours, planes[:, ELEMENT])
    rest = avg_pool2d(torch.cat([shadow_and_thing[:, :1], planes[:, MATCHERS_LABELS]], dim=1), 2)
    return torch.cat([hints, rest], dim=1).half()


def drill(example: Example, rng: np.random.Generator) -> Tensor:
    """The reader is often less than sure, and sometimes takes a neighbour for no thing."""
    picture, stored = example.cropped(rng)
    planes = stored / np.float32(255)
    (shadow, thing), logits = planes[READERS_TARGETS], []
    for marks, sureness in ((shadow, rng.uniform(6, 14)), (thing, rng.uniform(4, 10))):
        noise = cv2.resize(
            rng.normal(0, 1, (12, 12)), (CELLS, CELLS), interpolation=cv2.INTER_CUBIC
        )
        logits.append(sureness * (cv2.GaussianBlur(marks, (0, 0), 0.8) - 0.55) + noise)
    logits[1] -= 6 * (rng.random() < 0.15)
    colours = stretched(picture, CELLS).transpose(2, 0, 1) / 255
    return for_the_matcher(
        *(torch.tensor(np.array([one])).float() for one in (logits, colours, planes))
    )


def shrunk(photo: Example) -> Example:
    def small(plane: np.ndarray) -> np.ndarray:
        return cv2.resize(plane.astype(np.float32), (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)

    labels = {
        name: Label(small(one.target) > 0.5, small(one.weight))
        for name, one in photo.labels.items()
    }
    return Example(stretched(photo.picture, _SIDE), labels=labels)


def main(sbu: Path, outlines: Path, coco_folder: Path, output: Path, count: int, seed: int) -> None:
    output.mkdir(parents=True, exist_ok=True)
    library, rng = Library(sbu, outlines, coco_folder), np.random.default_rng([10, seed])
    grounds, drills = [shrunk(photo) for photo, _ in library.sbu.values()], []
    cutouts = [
        cv2.resize(one, None, fx=(f := 96 / max(one.shape)), fy=f, interpolation=cv2.INTER_AREA)
        for one in library.cutouts
    ]
    for _ in track(range(count)):
        ground = (
            grounds[rng.integers(len(grounds))] if rng.random() < 0.5 else plain_ground(rng, _SIDE)
        )
        if example := composite(ground, cutouts, rng, queue=0.35):
            drills.append(drill(example, rng))
    save_file({"drills": torch.cat(drills)}, output / f"drills-{seed}.safetensors")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("sbu", "outlines", "coco_folder", "output"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--count", type=int, default=4000)
    parser.add_argument("--seed", type=int, default=0, help="run two seeds at once")
    main(**vars(parser.parse_args()))
