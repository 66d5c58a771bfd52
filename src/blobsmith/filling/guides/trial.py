"""Whether a guide draws known holes in the demo's photos better than patches alone do."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from blobsmith.arrays import Mask, Planes, to_unit
from blobsmith.errors import BlobsmithError
from blobsmith.filling.canvas import Canvas
from blobsmith.filling.guides import Guide
from blobsmith.geometry import Box
from blobsmith.photo import read_photo

_PHOTOS = Path(__file__).parents[2] / "demo"
# Each lies across curved outlines, which neither patches nor a blur can continue.
_HOLES = ("coffee.png", 470, 250), ("coffee.png", 200, 110), ("osprey.jpg", 520, 330)
_RADIUS, _MARGIN = 32, 84  # Pixels.
_CLEARLY = 0.85  # Of the patches' error. A blur gets about 1, and the MAE's guess 0.4.


def known_holes() -> Iterator[tuple[Planes, Mask]]:
    for name, x, y in _HOLES:
        box = Box(x, y, x + 1, y + 1).grown(_MARGIN)
        hole = np.hypot(*np.indices(box.shape) - _MARGIN) <= _RADIUS
        yield to_unit(read_photo(_PHOTOS / name).srgb()[box.slices]), hole


def check_beats_patches(guide: Guide) -> None:
    if _error(lambda canvas: canvas.follow(guide)) > _CLEARLY * _error(Canvas.draw_unguided):
        raise BlobsmithError("it draws known holes no better than patches alone do")


def _error(draw: Callable[[Canvas], None]) -> float:
    errors = []
    for truth, hole in known_holes():
        draw(Canvas.of(filled := truth * ~hole[..., None], hole, None, Box.around(hole), seed=0))
        errors.append(np.abs(filled - truth)[hole].mean())
    return float(np.mean(errors))
