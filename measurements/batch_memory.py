"""The peak memory of a batch of 72 photos of 12 MP, against that of a batch of 3."""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from measurements.speed import Sandbox

SIZE, FEW, MANY, WORKERS = (4000, 3000), 3, 72, 2
REMOVAL = {"op": "remove", "select": {"mask": "mask.png"}}
PLAIN = {"fill": "patch", "shadow": "keep"}


def write_photos(photo: Path, folder: Path) -> list[Path]:
    """Each is shifted sideways, so that no work on one can be used for another."""
    pixels = np.array(Image.open(photo).convert("RGB").resize(SIZE))
    paths = [folder / f"{number}.jpg" for number in range(MANY)]
    for number, path in enumerate(paths):
        Image.fromarray(np.roll(pixels, 50 * number, axis=1)).save(path, quality=90)
    return paths


def write_recipe(folder: Path, *, is_plain: bool) -> Path:
    mask = Image.new("1", SIZE)
    mask.paste(1, (1900, 2000, 2100, 2300))
    mask.save(folder / "mask.png")
    path = folder / "recipe.json"
    path.write_text(json.dumps({"edits": [REMOVAL | (PLAIN if is_plain else {})]}))
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", type=Path, help="it is scaled to 12 MP")
    parser.add_argument("--plain", action="store_true", help="edit without any network")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        photos = write_photos(given.photo, folder := Path(scratch))
        recipe = write_recipe(folder, is_plain=given.plain)
        sandbox = Sandbox(folder)
        _, few, many = (  # The first compiles the kernels, which takes memory of its own.
            sandbox.run("apply", recipe, *photos[:count], "-o", count, "--workers", WORKERS)[1]
            for count in (2, FEW, MANY)
        )
        print(f"{few:.2f} GB for {FEW}, {many:.2f} GB for {MANY}, {many / few:.2f} times as much")


if __name__ == "__main__":
    main()
