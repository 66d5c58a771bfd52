"""Fills of large photos whose guess is the truth at LaMa's size, on sheets at 100%."""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from blobsmith.arrays import Planes, Srgb, from_unit, resize, sheet, to_unit
from blobsmith.bench.metrics.truth import psnr, texture
from blobsmith.filling.canvas import Canvas, view_of
from blobsmith.filling.guess import Guess
from blobsmith.geometry import Box
from blobsmith.photo import Photo, read_photo, write_photo

_SIDE, _PANEL = 512, 350
_RADII = 250, 600  # Pixels.


@dataclass(frozen=True, eq=False)
class Truth:
    view: Planes
    is_sharp = True

    def guess(self, *_: object) -> Guess:
        colours = resize(self.view, _SIDE, _SIDE)
        return Guess(colours, np.zeros_like(colours[..., 0]))


def panels(photo: Srgb, rng: np.random.Generator) -> Iterator[Srgb]:
    """The truth and the fill, across the rim of a round hole. Its middle is at their right."""
    radius = int(rng.integers(*_RADII))
    y, x = rng.integers(radius + _PANEL, np.subtract(photo.shape[:2], radius)).tolist()
    box = Box(x, y, x + 1, y + 1).grown(radius)
    view = view_of(box) & Box.of(photo)
    ys, xs = np.ogrid[view.slices]
    truth, hole = photo[view.slices], (ys - y) ** 2 + (xs - x) ** 2 <= radius**2
    planes = to_unit(truth) * ~hole[..., None]
    Canvas.of(planes, hole, None, box.within(view), seed=0).follow(Truth(to_unit(truth)))
    filled = from_unit(planes, np.uint8)
    print(f"{2 * radius} | {psnr(filled, truth, hole):.1f} | {texture(filled, truth, hole):.2f}")
    corner = box.x0 - _PANEL // 4 - view.x0, y - _PANEL // 2 - view.y0
    shown = Box(0, 0, _PANEL, _PANEL).shifted(*corner).slices
    yield from (truth[shown], filled[shown])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sheets", type=Path, help="a folder")
    parser.add_argument("photos", type=Path, nargs="+")
    parser.add_argument("--holes", type=int, default=3, help="in each photo")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    rng, shown = np.random.default_rng(arguments.seed), list[Srgb]()
    print("Width | PSNR | Texture")
    for photo in (read_photo(file).srgb() for file in arguments.photos):
        shown += [panel for _ in range(arguments.holes) for panel in panels(photo, rng)]
    for first in range(0, len(shown), 8):
        page = Photo(sheet(np.array(shown[first : first + 8]), across=4))
        write_photo(page, arguments.sheets / f"sharp-{first // 8}.png", overwrite=True)


if __name__ == "__main__":
    main()
