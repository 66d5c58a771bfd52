"""What removing sixty dust specks costs, beside removing one. One thread."""

import argparse
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from blobsmith.photo import read_photo
from measurements.removing import ONE_THREAD, remove_all

RUNS = 3


def draw_masks(photo: Path, radius: int, folder: Path) -> list[Path]:
    shape = read_photo(photo).box.shape
    places = np.random.default_rng(0).integers(shape[::-1], size=(60, 2)).tolist()
    for count in (1, 60):
        mask = np.zeros(shape, np.uint8)
        for place in places[:count]:
            cv2.circle(mask, place, radius, 255, cv2.FILLED)
        cv2.imwrite(str(folder / f"{count}.png"), mask)
    return [folder / "1.png", folder / "60.png"]


def command_cost(photo: Path, mask: Path, scratch: Path) -> tuple[float, float]:
    """The CPU seconds and peak gigabytes of `blobsmith remove`."""
    words = ["remove", photo, "--mask", mask, "-o", scratch / f"out{photo.suffix}", "--overwrite"]
    command = [sys.executable, "-m", "blobsmith", *words]
    process = subprocess.Popen(command, env=ONE_THREAD, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(status, command)
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", type=Path)
    parser.add_argument("--masks", type=Path, nargs=2, metavar=("ONE", "SIXTY"))
    parser.add_argument("--radius", type=int, default=4, help="of the specks, without --masks")
    arguments = parser.parse_args()
    print("| Specks | CPU s, the command | GB | CPU s, once loaded |\n" + "|---" * 4 + "|")
    with TemporaryDirectory() as folder:
        photo, scratch = arguments.photo, Path(folder)
        masks = arguments.masks or draw_masks(photo, arguments.radius, scratch)
        # The first removal compiles and loads.
        _, *loaded = remove_all([(photo, one) for one in masks[:1] + masks], scratch)
        for count, mask, (_, warm) in zip((1, 60), masks, loaded, strict=True):
            costs = [command_cost(photo, mask, scratch) for _ in range(RUNS)]
            seconds, gigabytes = np.median(costs, axis=0)
            print(f"| {count} | {seconds:.1f} | {gigabytes:.2f} | {warm:.2f} |")


if __name__ == "__main__":
    main()
