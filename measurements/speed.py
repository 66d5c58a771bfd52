"""Whole commands, as a user runs them: their time and memory, beside another version's."""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from PIL import Image

_SAVING_AGAIN = (
    "import sys; from PIL import Image; Image.open(sys.argv[1]).save('plain.jpg', quality='keep')"
)

Cost = tuple[float, float]  # Seconds, and gigabytes at the peak.


class Sandbox:
    """Runs commands in a folder, with caches of its own, so that the first is a new user's."""

    def __init__(self, folder: Path, python: str = sys.executable) -> None:
        self.folder, self._python = folder, python
        caches = {"BLOBSMITH_CACHE": folder / "cache", "NUMBA_CACHE_DIR": folder / "kernels"}
        self._environment = os.environ | {name: str(place) for name, place in caches.items()}

    def run(self, *arguments: object) -> Cost:
        return self.timed("-m", "blobsmith", *arguments, "--overwrite")

    def on_new_photos(self, *arguments: object) -> Cost:
        shutil.rmtree(self.folder / "cache/selection-1", ignore_errors=True)
        shutil.rmtree(self.folder / "edited", ignore_errors=True)
        return self.run(*arguments)

    def timed(self, *arguments: object) -> Cost:
        command, start = [self._python, *map(str, arguments)], time.perf_counter()
        quiet = subprocess.DEVNULL
        process = subprocess.Popen(
            command, env=self._environment, cwd=self.folder, stdout=quiet, stderr=quiet
        )
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"{' '.join(command)} failed")
        return time.perf_counter() - start, usage.ru_maxrss / 1e6


def _resized(source: Path, megapixels: float, target: Path) -> float:
    """Returns the scale."""
    with Image.open(source) as image:
        scale = (megapixels * 1e6 / image.width / image.height) ** 0.5
        size = round(image.width * scale), round(image.height * scale)
        image.resize(size).save(target, quality=92, icc_profile=image.info.get("icc_profile"))
    return scale


def _works(given: argparse.Namespace, folder: Path) -> dict[str, Callable[[Sandbox], Cost]]:
    small, medium, large, huge = (folder / f"{name}.jpg" for name in ("0.6", "12", "24", "48"))
    with ProcessPoolExecutor(1) as apart:  # Commands would inherit this process's peak memory.
        scales = {
            one: apart.submit(_resized, given.photo, float(one.stem), one).result()
            for one in (small, medium, large, huge)
        }
    click = {
        one: ",".join(str(round(scale * at)) for at in given.click) for one, scale in scales.items()
    }
    (batch := folder / "batch").mkdir()
    with Image.open(medium) as image:  # Each is cropped a little, so that none is in the cache.
        for number in range(given.batch):
            image.crop((number, 0, *image.size)).save(batch / f"{number}.jpg", quality=92)
    recipe = folder / "recipe.json"
    recipe.write_text(f'{{"edits": [{{"op": "remove", "select": {{"find": "{given.word}"}}}}]}}')
    word, out = ["--find", given.word], ["-o", "out.jpg"]
    return {
        "A removal by word, on a new photo of 0.6 MP": lambda box: box.on_new_photos(
            "remove", small, *word, *out
        ),
        "A second edit of that photo": lambda box: box.run(
            "remove", small, *word, "--seed", 1, *out
        ),
        "A removal by click, on a new photo of 0.6 MP": lambda box: box.on_new_photos(
            "remove", small, "--at", click[small], *out
        ),
        "A move by click at 24 MP": lambda box: box.on_new_photos(
            "move", large, "--at", click[large], "--by", "400,0", *out
        ),
        "A speck in a JPEG of 48 MP": lambda box: box.run(
            "remove", huge, "--spot", "500,500,5", *out
        ),
        "Only decoding and writing that JPEG, with Pillow": lambda box: box.timed(
            "-c", _SAVING_AGAIN, huge
        ),
        f"A removal by word in each of {given.batch} photos of 12 MP": lambda box: (
            box.on_new_photos("apply", recipe, batch, "-o", "edited")
        ),
    }


def _cell(costs: Sequence[Cost]) -> str:
    seconds, memory = map(statistics.median, zip(*costs, strict=True))
    return f"{seconds:.1f} s, {memory:.2f} GB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", type=Path, help="it is resized for each row")
    parser.add_argument("word", help="for a thing in it")
    parser.add_argument("click", type=int, nargs=2, help="on that thing")
    parser.add_argument("--beside", metavar="PYTHON", help="one that has another version")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--batch", type=int, default=40, help="photos; it runs once")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        works, pythons = _works(given, Path(name)), filter(None, [sys.executable, given.beside])
        boxes = [Sandbox(Path(tempfile.mkdtemp(dir=name)), python) for python in pythons]
        first, *_, last = works.values()
        print("| The very first edit |", " | ".join(_cell([first(box)]) for box in boxes), "|")
        for title, work in works.items():
            is_long = work is last  # The others' first round only warms up.
            rounds = [[*map(work, boxes)] for _ in range(1 if is_long else 1 + given.rounds)]
            rounds = rounds if is_long else rounds[1:]
            cells = " | ".join(map(_cell, zip(*rounds, strict=True)))
            print(f"| {title} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
