"""Time and memory on large photos: a 12-megapixel fill, 24-megapixel edits, and a batch."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
import torch

from measurements.fill import METHODS

PEER = """
import sys, cv2, numpy as np, patchmatch
photo, mask = cv2.imread(sys.argv[1]), cv2.imread(sys.argv[2], 0) > 0
result = patchmatch.inpaint(photo, mask.view(np.uint8), patch_size=3)
result[np.roll(mask, int(sys.argv[3]), axis=1)] = photo[mask]
cv2.imwrite(sys.argv[4], result)
"""


def with_megapixels(pixels: np.ndarray, count: float) -> np.ndarray:
    scale = np.sqrt(count * 1e6 / pixels[..., 0].size)
    return np.atleast_3d(cv2.resize(pixels, None, fx=scale, fy=scale))


def time_fills(photo: np.ndarray) -> None:
    """A central ellipse of 15%, on one thread."""
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    pixels = with_megapixels(photo, 12)
    ys, xs = (np.linspace(-0.5, 0.5, side) for side in pixels.shape[:2])
    hole = np.pi * (ys[:, None] ** 2 + xs**2) < 0.15
    for name in ("patch", "auto", "PyPatchMatch"):
        METHODS[name](pixels[::16, ::16].copy(), hole[::16, ::16].copy())  # Not timing compilation.
        start = time.process_time()
        METHODS[name](pixels, hole)
        print(f"Fill, {name}: {time.process_time() - start:.2f} CPU s", flush=True)


def time_process(name: str, *arguments: object) -> None:
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{name} failed")
    seconds, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    print(f"{name}: {seconds:.1f} s, {cpu:.1f} CPU s, {usage.ru_maxrss / 1e6:.2f} GB", flush=True)


def time_commands(photo: np.ndarray, mask: np.ndarray, folder: Path) -> None:
    pixels, selected = (with_megapixels(one, 24) for one in (photo, mask))
    source, mask_file, shift = folder / "photo.jpg", folder / "mask.png", pixels.shape[1] // 5
    small = np.zeros(pixels.shape[:2], np.uint8)
    cv2.imwrite(source, pixels)
    cv2.imwrite(mask_file, selected)
    cv2.imwrite(folder / "small.png", cv2.circle(small, (400, 400), 100, 255, -1))
    print(f"The mask covers {(selected > 127).mean():.0%}")

    move = ["-m", "blobsmith", "move", source, "--by", f"{shift},0", "--overwrite", "--mask"]
    time_process("Move, 200 px disc", *move, folder / "small.png", "-o", folder / "out.jpg")
    remove = ["-m", "blobsmith", "remove", source, "--overwrite", "--mask", mask_file]
    time_process("Remove, Blobsmith", *remove, "-o", folder / "out.jpg")
    time_process("Move, Blobsmith", *move, mask_file, "-o", folder / "out.jpg")
    time_process("Move, PyPatchMatch", "-c", PEER, source, mask_file, shift, folder / "peer.jpg")

    edit = {"op": "move", "select": {"mask": "mask.png"}, "by": [shift, 0]}
    (folder / "recipe.json").write_text(json.dumps({"edits": [edit]}))
    (folder / "in").mkdir()
    for number in range(4):
        shutil.copy(source, folder / f"in/{number}.jpg")
    apply = [
        "-m",
        "blobsmith",
        "apply",
        folder / "recipe.json",
        folder / "in",
        "-o",
        folder / "out",
    ]
    time_process("Batch of 4", *apply)
    time_process("The same again", *apply)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo")
    parser.add_argument("mask", help="of the thing to move")
    given = parser.parse_args()
    original = cv2.imread(given.photo)
    with tempfile.TemporaryDirectory() as name:  # First, or children would inherit the fills' peak.
        time_commands(original, np.atleast_3d(cv2.imread(given.mask, 0)), Path(name))
    time_fills(original)
