"""The time to fill a central ellipse of 15% of 12 megapixels, on one thread."""

import argparse
import time

import cv2
import numpy as np

from measurements.fill import METHODS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo")
    photo = cv2.imread(parser.parse_args().photo, cv2.IMREAD_COLOR_RGB)
    cv2.setNumThreads(1)
    scale = np.sqrt(12e6 / photo[..., 0].size)
    pixels = cv2.resize(photo, None, fx=scale, fy=scale)
    ys, xs = (np.linspace(-0.5, 0.5, side) for side in pixels.shape[:2])
    hole = np.pi * (ys[:, None] ** 2 + xs**2) < 0.15
    for name in ("patch", "auto", "PyPatchMatch"):
        METHODS[name](pixels[::16, ::16].copy(), hole[::16, ::16].copy())  # Not timing compilation.
        start = time.process_time()
        METHODS[name](pixels, hole)
        print(f"{name}: {time.process_time() - start:.2f} CPU s", flush=True)


if __name__ == "__main__":
    main()
