"""Whole removals in a process of their own, so that any version of Blobsmith can be measured."""

import argparse
import logging
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from PIL import Image

import blobsmith

Versions = dict[str, dict[str, str]]  # The environment that runs each.


def add_version_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--before", type=Path, help="the src folder of a version to compare with")


def versions(before: Path | None) -> Versions:
    one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}
    others = {"Before": one_thread | {"PYTHONPATH": str(before.resolve())}} if before else {}
    return {"Blobsmith": one_thread} | others


def remove_all(
    jobs: list[tuple[Path, Path]], scratch: Path, environment: dict[str, str], how: str = "remove"
) -> list[tuple[np.ndarray, float]]:
    """For each photo and mask, the result, and the CPU seconds from reading the photo to that.

    With `how` as "fill", just the mask's own pixels are filled.
    """
    files = (file for job in jobs for file in job)
    command = [sys.executable, "-P", __file__, how, scratch, *files]
    lines = subprocess.check_output(command, env=environment).splitlines()
    return [(np.load(scratch / f"{number}.npy"), float(line)) for number, line in enumerate(lines)]


def saved(photo: np.ndarray, mask: np.ndarray, stem: Path) -> tuple[Path, Path]:
    files = stem.with_suffix(".png"), stem.with_suffix(".mask.png")
    for pixels, file in zip((photo, mask), files, strict=True):
        Image.fromarray(pixels).save(file, compress_level=0)
    return files


def _removed(photo: Path, mask: Path) -> np.ndarray:
    scene = blobsmith.Scene.open(photo)
    scene.remove(scene.select(mask=mask))
    return scene.render().pixels


def _filled(photo: Path, mask: Path) -> np.ndarray:
    return blobsmith.fill(np.array(Image.open(photo)), np.array(Image.open(mask)))


def main() -> None:
    logging.disable(logging.WARNING)
    draw = {"remove": _removed, "fill": _filled}[sys.argv[1]]
    scratch, *files = map(Path, sys.argv[2:])
    for number, (photo, mask) in enumerate(zip(files[::2], files[1::2], strict=True)):
        start = time.process_time()
        pixels = draw(photo, mask)
        print(time.process_time() - start)
        np.save(scratch / f"{number}.npy", pixels)


if __name__ == "__main__":
    main()
