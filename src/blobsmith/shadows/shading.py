"""Taking a shadow off the ground, and putting it on."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from blobsmith.arrays import Mask, Rgba
from blobsmith.geometry import Box, Region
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
            depth = np.minimum(depth, shadow.depth - own_cells.over(Box.of(depth))).clip(0)
        _multiply(replace(shadow, depth=depth), 1, pixels, drawn)


def harsh_part(shadow: Shadow, frame: Box) -> Region | None:
    """What `clear` would leave traces of."""
    if shadow.harsh is None or not (box := shadow.box & frame):
        return None
    mask = shadow.over(box, shadow.harsh * np.uint8(255)) > 127
    return Region.of(mask, box) if mask.any() else None


def _multiply(shadow: Shadow, sign: int, pixels: Rgba, drawn: Mask) -> None:
    box = shadow.box & Box.of(pixels)

    def multiply(rows: slice) -> None:
        strip = Box(box.x0, box.y0 + rows.start, box.x1, box.y0 + rows.stop)
        # As the excess over 1, so that beyond the shadow the gain is exactly 1.
        gain = cv2.cvtColor(
            np.expm1(sign * shadow.over(strip), dtype=np.float32), cv2.COLOR_RGB2RGBA
        )
        area, gain[..., 3] = pixels[strip.slices], 0
        drawn[strip.slices] |= (gain[..., 0] != 0) | (gain[..., 1] != 0) | (gain[..., 2] != 0)
        np.minimum(area + area * gain, 1, out=area)

    for_each(multiply, strips(box.shape) if box else ())
