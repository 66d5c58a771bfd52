"""The edge of a drawn shadow is ragged on grass or gravel, whose tips still catch the light."""

import math
from dataclasses import replace

import cv2
import numpy as np

from blobsmith.arrays import Planes, Rgba
from blobsmith.geometry import Box, Region, translation
from blobsmith.parallel import for_each
from blobsmith.shadows.shadow import Shadow

_GRAIN, _ROUGHEST = 0.015, 0.09  # Changes of tone: mere noise, and a full bump.
_WIDEST = 1.5  # The radius of a bump's surroundings, in heights of the relief.
_TILE = 400  # Pixels.


def draped(shadow: Shadow, ground: Rgba) -> Shadow:
    """What is lighter than its surroundings stands higher, so is lit further into a shadow."""
    if not (shadow.relief and (box := shadow.box & Box.of(ground))):
        return shadow
    smooth, ground = shadow.over(box), ground[box.slices]
    ragged, margin = smooth.copy(), math.ceil(_WIDEST * shadow.relief) + 1

    def drape(tile: Box) -> None:
        around = tile.grown(margin) & Box.of(smooth)
        if smooth[around.slices].any():  # Most of a contact shadow's box is empty.
            depth = _ragged(smooth[around.slices], ground[around.slices], shadow.relief)
            ragged[tile.slices] = depth[tile.within(around).slices]

    for_each(drape, Region.of(np.ones(box.shape, bool)).tiles(max(_TILE, 8 * margin)))
    return replace(
        shadow, depth=ragged, transform=translation(box.x0, box.y0), harsh=None, relief=0
    )


def _ragged(depth: Planes, ground: Rgba, relief: float) -> Planes:
    tones = cv2.cvtColor(ground, cv2.COLOR_RGBA2GRAY)
    thin, tall, wide = (2 * round(share * relief) + 1 for share in (0.15, 0.7, _WIDEST))
    bumps = cv2.blur(tones, (thin, tall)) - cv2.blur(tones, (wide, wide))
    bumps = ((bumps - bumps.clip(-_GRAIN, _GRAIN)) / _ROUGHEST).clip(-1, 1)
    columns, rows = np.meshgrid(*(np.arange(side, dtype=np.float32) for side in tones.shape[::-1]))
    above, below = (
        cv2.remap(
            depth,
            columns,
            rows + way * relief * np.abs(bumps),
            cv2.INTER_LINEAR,
            borderMode=cv2.BORDER_REPLICATE,
        )
        for way in (-1, 1)
    )
    lightest, darkest = np.minimum(above, below), np.maximum(above, below)
    return np.where(bumps[..., None] > 0, np.minimum(lightest, depth), np.maximum(darkest, depth))
