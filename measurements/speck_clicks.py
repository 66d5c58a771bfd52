"""How often one click selects a speck that was painted on a large photo."""

import argparse
from pathlib import Path

import cv2
import numpy as np

from blobsmith.edits.selection import Selection
from blobsmith.geometry import Region
from blobsmith.notes import log
from blobsmith.photo import Photo, read_photo
from blobsmith.selection.selector import Selector
from measurements.selection import answer, iou
from test_support.clicks import careless_point
from test_support.specks import paint_specks


def speckled(path: Path, count: int) -> tuple[Photo, list[tuple[tuple[int, int], Region]]]:
    """The photo as a JPEG would hold it, and a click on each of its specks."""
    pixels = read_photo(path).srgb().copy()
    rng = np.random.default_rng(pixels.shape)
    clicks = []
    for speck in paint_specks(pixels, count, rng):
        x, y = careless_point(speck.mask, rng)
        clicks.append(((speck.box.x0 + x, speck.box.y0 + y), speck))
    _, jpeg = cv2.imencode(".jpg", pixels[..., ::-1], (cv2.IMWRITE_JPEG_QUALITY, 90))
    return Photo(cv2.imdecode(jpeg, cv2.IMREAD_COLOR_RGB)), clicks


def main(photos: list[Path], specks: int) -> None:
    selector, total, log.disabled = Selector(), 0, True
    print("| Photo | Megapixels | IoU over 0.5 |\n|---|---|---|")
    for path in photos:
        photo, clicks = speckled(path, specks)
        hits = sum(
            iou(answer(selector, photo, Selection(at=[at]))[0], speck.over(photo.box)) > 0.5
            for at, speck in clicks
        )
        total += hits
        print(f"| {path.name} | {np.prod(photo.box.shape) / 1e6:.0f} | {hits} of {specks} |")
    print(f"| All | | {total} of {specks * len(photos)} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, nargs="+")
    parser.add_argument("--specks", type=int, default=15, help="on each photo")
    main(**vars(parser.parse_args()))
