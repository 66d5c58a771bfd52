"""What whole commands do to a file that is saved again and again."""

import argparse
import shutil
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from blobsmith.photo import read_photo
from measurements.speed import Sandbox

GENERATIONS = 10


def remove_corner(sandbox: Sandbox, photo: Path, output: str, place: int = 0) -> Path:
    mask = np.zeros(read_photo(photo).box.shape, bool)
    mask[4:20, 4 + 4 * place : 20 + 4 * place] = True
    Image.fromarray(mask).save(sandbox.folder / "corner.png")
    plain = ["--shadow", "keep", "--fill", "patch"]
    sandbox.run("remove", photo, "--mask", "corner.png", *plain, "-o", output)
    return sandbox.folder / output


def fading(sandbox: Sandbox, photo: Path) -> int:
    """The most that a pixel in the lower half changes, in edits of the top left corner."""
    copy = Path(shutil.copy(photo, sandbox.folder / "faded.jpg"))
    for place in range(GENERATIONS):
        remove_corner(sandbox, copy, copy.name, place)
    before, after = (read_photo(one).pixels.astype(int) for one in (photo, copy))
    return np.abs(after - before)[len(before) // 2 :].max()


def resaving(sandbox: Sandbox, photo: Path) -> str:
    result = remove_corner(sandbox, photo, f"resaved{photo.suffix}")
    before, after = (read_photo(one).srgb().astype(float) for one in (photo, result))
    psnr = 10 * np.log10(255**2 / np.square(after - before)[len(before) // 2 :].mean())
    return f"{result.stat().st_size / photo.stat().st_size:.2f} × the size, {psnr:.1f} dB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", type=Path, help="a JPEG")
    parser.add_argument("--lossy", type=Path, nargs="*", default=[], help="HEIC, WebP or AVIF")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        sandbox = Sandbox(Path(folder))
        print(f"After ten edits, far pixels are off by {fading(sandbox, given.photo)}")
        for photo in given.lossy:
            print(f"{photo.name}: {resaving(sandbox, photo.resolve())}", flush=True)


if __name__ == "__main__":
    main()
