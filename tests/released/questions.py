"""What is asked of the files in `00a5673`: once of that release, and then of today's code."""

import json
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch
from small_runs import narrow_blobctrl

from blobsmith import BlobCtrl, Scene, beta
from blobsmith.cli import main


def run(line):
    assert main(line.split()) == 0, line


def read_json(path):
    return json.loads(Path(path).read_bytes())


def table_rows():
    return beta.load("table-model").sample(8, seed=1)


def images_of(model):
    return beta.load(model).sample(2, label=[0, 1], steps=5, seed=1)[..., 0]


def compact_painting():
    """The middle of a moved square, which is all the model's own work."""
    pixels = np.full((32, 32, 3), 120, np.uint8)
    pixels[4:14, 4:14] = 230, 20, 20
    scene = Scene(pixels)
    scene.move(scene.select(rect=(4, 4, 14, 14)), by=(14, 14), shadow="keep")
    with narrow_blobctrl():
        engine = BlobCtrl(model="compact", steps=3, write_prompt=False, control_interval=(0, 0.9))
        return scene.render(engine).pixels[21:25, 21:25]


def preferences():
    run("bench study study --answers study/returned")
    return read_json("study/preferences.json")


def experiment():
    """A picture's mean colour stands in for DINOv2's features."""
    with patch(
        "blobsmith.beta.images.frechet.dinov2",
        lambda *_: lambda picture: torch.tensor(picture.mean((0, 1))),
    ):
        flags = "--pretrained ./lender --samples 40 --steps 2"
        run(f"beta experiment samplers real.npz -o experiment {flags}")
    return read_json("experiment/results.json")
