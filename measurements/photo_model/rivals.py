"""Edits without a network, from the very holes and element that a `photo` model is given.

In a tiny photo the engine's margin is wider than the baseline's, and that would decide the score.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch

from blobsmith import BlobCtrl
from blobsmith.arrays import Planes, to_unit
from blobsmith.bench.cases import read_bench
from blobsmith.bench.methods import engine_method
from blobsmith.blobctrl.model.conditioning import Conditioning
from blobsmith.blobctrl.model.description import Description
from blobsmith.blobctrl.model.pixels.foreground import cutouts_laid_out
from blobsmith.blobctrl.model.pixels.inputs import Pictures
from blobsmith.engines.blobctrl.engine import BlobCtrlEngine
from blobsmith.photo import Photo, write_photo


def telea(conditioning: Conditioning) -> Planes:
    hole = conditioning.painted.view(np.uint8)
    return to_unit(cv2.inpaint(conditioning.background, hole, 3, cv2.INPAINT_TELEA))


def draft(conditioning: Conditioning) -> Planes:
    """What the model's background branch starts from."""
    pictures = Pictures.of([conditioning], torch.device("cpu"), Description(), cell=1)
    return (pictures.smoothed_over()[0].permute(1, 2, 0).numpy() + 1) / 2


@dataclass(frozen=True)
class Rival:
    fill: Callable[[Conditioning], Planes]
    side: int
    elements, covers, round_trip = 1, True, staticmethod(to_unit)

    def paint(self, conditioning: Conditioning, *_: Any) -> Planes:
        laid = cutouts_laid_out(conditioning)
        return laid[..., :3] + (1 - laid[..., 3:]) * self.fill(conditioning)


def main(bench: Path, output: Path) -> None:
    cases, settings = read_bench(bench), BlobCtrl(plain_output=True)
    for fill in (telea, draft):
        (folder := output / fill.__name__).mkdir(parents=True)
        engine = BlobCtrlEngine(settings, Rival(fill, cases[0].open().frame.width))
        method = engine_method(settings, 0, "cpu", engine=engine)
        for case in cases:
            write_photo(Photo(method.attempt(case).picture), folder / f"{case.name}.png")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bench", type=Path, help="cases from `bench shrink`")
    parser.add_argument("output", type=Path, help="gets the folders telea and draft")
    main(**vars(parser.parse_args()))
