"""Whole commands, as a user runs them: their time and memory, and what they do to the file."""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from PIL import Image

from blobsmith.photo import read_photo

ROUNDS, GENERATIONS = 3, 10


class Sandbox:
    """Runs commands in a folder, with caches of its own, so that the first is a new user's."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        caches = {"BLOBSMITH_CACHE": folder / "cache", "NUMBA_CACHE_DIR": folder / "kernels"}
        self.environment = os.environ | {name: str(place) for name, place in caches.items()}

    def forget_photos(self) -> None:
        shutil.rmtree(self.folder / "cache/selection-1", ignore_errors=True)

    def run(self, *arguments: object) -> tuple[float, float]:
        """Seconds, and gigabytes at the peak."""
        command = [sys.executable, "-m", "blobsmith", *map(str, arguments), "--overwrite"]
        start, quiet = time.perf_counter(), subprocess.DEVNULL
        process = subprocess.Popen(
            command, env=self.environment, cwd=self.folder, stdout=quiet, stderr=quiet
        )
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"{' '.join(command)} failed")
        return time.perf_counter() - start, usage.ru_maxrss / 1e6

    def remove_corner(self, photo: Path, output: str, place: int = 0) -> Path:
        mask = np.zeros(read_photo(photo).box.shape, bool)
        mask[4:20, 4 + 4 * place : 20 + 4 * place] = True
        Image.fromarray(mask).save(self.folder / "corner.png")
        plain = ["--shadow", "keep", "--fill", "patch"]
        self.run("remove", photo, "--mask", "corner.png", *plain, "-o", output)
        return self.folder / output


def time_edits(sandbox: Sandbox, photo: Path, word: str, click: str) -> None:
    laps, remove = defaultdict(list), ["remove", photo, "-o", f"out{photo.suffix}"]
    for turn in range(ROUNDS + 1):  # The first warms up.
        for kind, selection in (("word", ["--find", word]), ("click", ["--at", click])):
            sandbox.forget_photos()
            laps[f"A {kind} on a new photo"].append(sandbox.run(*remove, *selection))
        laps["A second edit of that photo"].append(sandbox.run(*remove, "--find", word))
        if not turn:
            sandbox.run("select", photo, "--find", word, "-o", "mask.png")
        by_mask = [*remove, "--mask", "mask.png"]
        laps["Removal by mask"].append(sandbox.run(*by_mask))
        laps["The same with --fill patch"].append(sandbox.run(*by_mask, "--fill", "patch"))
    for edit, (first, *costs) in laps.items():
        seconds, memory = map(statistics.median, zip(*costs, strict=True))
        print(f"{edit}: {seconds:.1f} s, {memory:.2f} GB (at first {first[0]:.0f} s)")


def fading(sandbox: Sandbox, photo: Path) -> int:
    """The most that a pixel in the lower half changes, in edits of the top left corner."""
    copy = Path(shutil.copy(photo, sandbox.folder / "faded.jpg"))
    for place in range(GENERATIONS):
        sandbox.remove_corner(copy, copy.name, place)
    before, after = (read_photo(one).pixels.astype(int) for one in (photo, copy))
    return np.abs(after - before)[len(before) // 2 :].max()


def resaving(sandbox: Sandbox, photo: Path) -> str:
    result = sandbox.remove_corner(photo, f"resaved{photo.suffix}")
    before, after = (read_photo(one).srgb().astype(float) for one in (photo, result))
    psnr = 10 * np.log10(255**2 / np.square(after - before)[len(before) // 2 :].mean())
    return f"{result.stat().st_size / photo.stat().st_size:.2f} × the size, {psnr:.1f} dB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", type=Path, help="a JPEG")
    parser.add_argument("word", help="for a thing in it")
    parser.add_argument("click", metavar="X,Y", help="on that thing")
    parser.add_argument("--lossy", type=Path, nargs="*", default=[], help="HEIC, WebP or AVIF")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        sandbox = Sandbox(Path(folder))
        time_edits(sandbox, given.photo.resolve(), given.word, given.click)
        print(f"After ten edits, far pixels are off by {fading(sandbox, given.photo)}")
        for photo in given.lossy:
            print(f"{photo.name}: {resaving(sandbox, photo.resolve())}", flush=True)


if __name__ == "__main__":
    main()
