"""Whole removals in a process of their own, on one thread."""

import logging
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from PIL import Image

import blobsmith

ONE_THREAD = os.environ | {"OMP_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}


def remove_all(
    jobs: list[tuple[Path, Path]], scratch: Path, environment: dict[str, str] = ONE_THREAD
) -> list[tuple[np.ndarray, float]]:
    """For each photo and mask, the result, and the CPU seconds from reading the photo to that."""
    files = (file for job in jobs for file in job)
    command = [sys.executable, "-P", __file__, scratch, *files]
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


def main() -> None:
    logging.disable(logging.WARNING)
    scratch, *files = map(Path, sys.argv[1:])
    for number, (photo, mask) in enumerate(zip(files[::2], files[1::2], strict=True)):
        start = time.process_time()
        pixels = _removed(photo, mask)
        print(time.process_time() - start)
        np.save(scratch / f"{number}.npy", pixels)


if __name__ == "__main__":
    main()
