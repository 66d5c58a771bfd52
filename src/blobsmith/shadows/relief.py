"""The edge of a drawn shadow is ragged on grass or gravel, whose tips still catch the light."""

from dataclasses import replace

import cv2
import numpy as np

from blobsmith.arrays import Rgba
from blobsmith.geometry import Box, translation
from blobsmith.shadows.shadow import Shadow

_GRAIN, _ROUGHEST = 0.015, 0.09  # Changes of tone: mere noise, and a full bump.


def draped(shadow: Shadow, ground: Rgba) -> Shadow:
    """What is lighter than its surroundings stands higher, so is lit further into a shadow."""
    if not (shadow.relief and (box := shadow.box & Box.of(ground))):
        return shadow
    tones = cv2.cvtColor(ground[box.slices], cv2.COLOR_RGBA2GRAY)
    thin, tall, wide = (2 * round(share * shadow.relief) + 1 for share in (0.15, 0.7, 1.5))
    bumps = cv2.blur(tones, (thin, tall)) - cv2.blur(tones, (wide, wide))
    bumps = ((bumps - bumps.clip(-_GRAIN, _GRAIN)) / _ROUGHEST).clip(-1, 1)
    rows, columns = np.indices(box.shape, np.float32)
    depth = shadow.over(box)
    above, below = (
        cv2.remap(
            depth,
            columns,
            rows + way * shadow.relief * np.abs(bumps),
            cv2.INTER_LINEAR,
            borderMode=cv2.BORDER_REPLICATE,
        )
        for way in (-1, 1)
    )
    lightest, darkest = np.minimum(above, below), np.maximum(above, below)
    depth = np.where(bumps[..., None] > 0, np.minimum(lightest, depth), np.maximum(darkest, depth))
    return replace(shadow, depth=depth, transform=translation(box.x0, box.y0), harsh=None, relief=0)
