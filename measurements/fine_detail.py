"""How much of an element's fine detail survives a 12 MP move by a model that sees 512 pixels."""

import argparse
import time
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from blobsmith import BlobCtrl, Scene
from blobsmith.arrays import Mask, Planes, Srgb, averaged, to_unit
from blobsmith.engines.blobctrl.engine import BlobCtrlEngine
from blobsmith.photo import Photo, read_photo, write_photo

SIDE, MODEL_SIDE = 3464, 512
WIDTH, LEFT, SHIFT = 1500, 130, 1700  # So that the model's square is the whole photo.
LIGHT = np.linspace(0.6, 1, WIDTH)[:, None, None]  # At the new place, from top to bottom.


class Knowing:
    """A stand-in, which returns the true edit at its own size."""

    side, elements, covers, round_trip = MODEL_SIDE, 1, False, staticmethod(to_unit)

    def __init__(self, truth: Srgb) -> None:
        self.truth = averaged(to_unit(truth), self.side, self.side)

    def paint(self, *_: Any) -> Planes:
        return self.truth


def middle(path: Path, side: int) -> Srgb:
    pixels = read_photo(path).srgb()
    top, left = (np.array(pixels.shape[:2]) - side) // 2
    if min(top, left) < 0:
        raise SystemExit(f"{path} needs {side} pixels each way")
    return pixels[top : top + side, left : left + side]


def with_disc(ground: Srgb, thing: Planes, left: int) -> tuple[Srgb, Mask]:
    disc = np.hypot(*(np.indices((WIDTH, WIDTH)) - (WIDTH - 1) / 2)) < WIDTH / 2
    top = (SIDE - WIDTH) // 2
    mask = np.pad(disc, [(top, top), (left, SIDE - WIDTH - left)])
    photo = ground.copy()
    photo[mask] = np.rint(thing[disc])
    return photo, mask


def fine(picture: Srgb) -> Planes:
    """What the model's square cannot hold."""
    small = averaged(planes := to_unit(picture), MODEL_SIDE, MODEL_SIDE)
    return planes - cv2.resize(small, (SIDE, SIDE), interpolation=cv2.INTER_LANCZOS4)


def main(ground: Path, things: list[Path], output: Path) -> None:
    output.mkdir(parents=True, exist_ok=True)
    empty = middle(ground, SIDE)
    for path in things:
        thing = middle(path, WIDTH)
        photo, here = with_disc(empty, thing, LEFT)
        truth, there = with_disc(empty, LIGHT * thing, LEFT + SHIFT)
        scene, wanted = Scene(photo), fine(truth)[there]
        scene.move(scene.select(mask=here), by=(SHIFT, 0), shadow="keep")
        for name in ("plain", "default"):
            engine = BlobCtrlEngine(BlobCtrl(plain_output=name == "plain"), Knowing(truth))
            start = time.process_time()
            result = scene.render(engine).pixels
            seconds = time.process_time() - start
            kept = 1 - np.square(fine(result)[there] - wanted).sum() / np.square(wanted).sum()
            error = np.abs(result[there].astype(int) - truth[there]).mean()
            print(f"{path.stem}, {name}: {kept:.1%}, {error:.1f} levels off, {seconds:.0f} CPU s")
            write_photo(Photo(result), output / f"{path.stem}-{name}.png", overwrite=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ground", type=Path, help=f"a photo of at least {SIDE} pixels each way")
    parser.add_argument("things", type=Path, nargs="+", help="photos to cut a disc from")
    parser.add_argument("-o", "--output", type=Path, required=True, help="gets the results")
    main(**vars(parser.parse_args()))
