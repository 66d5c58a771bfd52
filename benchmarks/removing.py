"""Whole removals in a process of their own, so that any version of Blobsmith can be measured."""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

Versions = dict[str, dict[str, str]]  # The environment that runs each.


def add_version_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--before", type=Path, help="the src folder of a version to compare with")


def versions(before: Path | None) -> Versions:
    one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}
    others = {"Before": one_thread | {"PYTHONPATH": str(before.resolve())}} if before else {}
    return {"Blobsmith": one_thread} | others


def remove_all(
    jobs: list[tuple[Path, Path]], scratch: Path, environment: dict[str, str]
) -> list[tuple[np.ndarray, float]]:
    """For each photo and mask, the result, and the CPU seconds from reading the photo to that."""
    command = [sys.executable, "-P", __file__, scratch, *(file for job in jobs for file in job)]
    lines = subprocess.check_output(command, env=environment).splitlines()
    return [(np.load(scratch / f"{number}.npy"), float(line)) for number, line in enumerate(lines)]


def main() -> None:
    import logging

    from blobsmith import Scene

    logging.disable(logging.WARNING)
    scratch, *files = map(Path, sys.argv[1:])
    for number, (photo, mask) in enumerate(zip(files[::2], files[1::2], strict=True)):
        start = time.process_time()
        scene = Scene.open(photo)
        scene.remove(scene.select(mask=mask))
        pixels = scene.render().pixels
        print(time.process_time() - start)
        np.save(scratch / f"{number}.npy", pixels)


if __name__ == "__main__":
    main()
