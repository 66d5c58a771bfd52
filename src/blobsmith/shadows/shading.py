"""Taking a shadow off the ground, and putting it on."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from blobsmith.arrays import Mask, Planes, Rgba
from blobsmith.geometry import Box, Region, translation
from blobsmith.parallel import for_each, strips
from blobsmith.shadows.shadow import Shadow


def cast(shadow: Shadow, pixels: Rgba, drawn: Mask) -> None:
    """Darken `pixels` in place, and note where in `drawn`."""
    _multiply(shadow, -1, pixels, drawn)


def clear(shadows: Sequence[Shadow], pixels: Rgba, drawn: Mask) -> None:
    """The inverse of `cast`. The ground keeps its own texture.

    Two elements may each have found the same shadow, so where they overlap the deeper one counts.
    """
    for index, shadow in enumerate(shadows):
        depth = shadow.depth
        for earlier in shadows[:index]:
            own_cells = earlier.mapped(np.linalg.inv(shadow.transform))
            depth = np.minimum(depth, shadow.depth - _over(own_cells, earlier.depth, Box.of(depth)))
        _multiply(replace(shadow, depth=depth.clip(0)), 1, pixels, drawn)


def harsh_part(shadow: Shadow, frame: Box) -> Region | None:
    """What `clear` would leave traces of."""
    if shadow.harsh is None or not (box := shadow.box & frame):
        return None
    mask = _over(shadow, shadow.harsh * np.uint8(255), box) > 127
    return Region.of(mask, box) if mask.any() else None


def _multiply(shadow: Shadow, sign: int, pixels: Rgba, drawn: Mask) -> None:
    box = shadow.box & Box.of(pixels)
    # As the excess over 1, so that beyond the shadow the gain is exactly 1.
    excess = np.expm1(sign * np.pad(shadow.depth, ((0, 0), (0, 0), (0, 1))))

    def multiply(rows: slice) -> None:
        strip = Box(box.x0, box.y0 + rows.start, box.x1, box.y0 + rows.stop)
        area, gain = pixels[strip.slices], _over(shadow, excess, strip)
        drawn[strip.slices] |= gain[..., 1] != 0
        np.minimum(area + area * gain, 1, out=area)

    for_each(multiply, strips(box.shape) if box else ())


def _over(shadow: Shadow, cells: np.ndarray, box: Box) -> Planes:
    transform = translation(-box.x0, -box.y0) @ shadow.transform
    return np.asarray(cv2.warpAffine(cells, transform[:2], box.shape[::-1]))
