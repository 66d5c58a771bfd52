"""The time that finding and clearing a shadow adds to a removal, with the models loaded."""

import argparse
import time
from pathlib import Path
from statistics import median
from unittest.mock import patch

import cv2
import numpy as np

from blobsmith.photo import read_photo
from blobsmith.selection.masks import read_mask
from measurements.neighbours import removed


def at_size(photo: Path, mask: Path, megapixels: float) -> tuple[np.ndarray, np.ndarray]:
    picture = read_photo(photo)
    scale = np.sqrt(1e6 * megapixels / np.prod(picture.box.shape))
    pixels, thing = (
        cv2.resize(one, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)
        for one in (picture.srgb(), read_mask(mask, picture.box) * np.uint8(255))
    )
    return pixels, thing > 127


def main(photo: Path, mask: Path, megapixels: float, runs: int) -> None:
    pixels, thing = at_size(photo, mask, megapixels)

    def seconds(shadow: str) -> float:
        start = time.perf_counter()
        removed(pixels, thing, shadow)
        return time.perf_counter() - start

    def by_rules() -> float:
        with patch("blobsmith.shadows.detection.load_finder", return_value=None):
            return seconds("auto")

    seconds("auto")  # Loads the model, and compiles the fill.
    rounds = [(seconds("keep"), by_rules(), seconds("auto")) for _ in range(runs)]
    keep, rules, ours = map(median, zip(*rounds, strict=True))
    print(
        f"--shadow keep {keep:.2f} s; the rules {rules - keep:+.2f}; the finder {ours - keep:+.2f}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", type=Path)
    parser.add_argument("mask", type=Path)
    parser.add_argument("--megapixels", type=float, default=12)
    parser.add_argument("--runs", type=int, default=9)
    main(**vars(parser.parse_args()))
