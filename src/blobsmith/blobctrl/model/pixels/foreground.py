"""The foreground picture of a model on pixels: each element over its own target.

The paper centres an element beside the noisy picture, and Stable Diffusion's attention carries it
across. A small network that starts from nothing never learns that, and draws from the features.
"""

from dataclasses import replace

import cv2
import numpy as np

from blobsmith.arrays import Planes, Srgb
from blobsmith.blobctrl.model.conditioning import Conditioning
from blobsmith.blobs.fit import fit_inside
from blobsmith.geometry import Region

_UNLIKE_WHITE = 100  # Levels, in some channel. A paler element counts from half its own most.
_RIM = 0.6  # Pixels. A blob holds the centres of its element's pixels, but not their corners.


def laid_out(conditioning: Conditioning) -> Srgb:
    """On white."""
    sheet = np.full_like(conditioning.picture, 255)
    for picture, target, _ in conditioning.references:
        depth = 255 - picture.min(axis=2)
        if (element := depth > min(_UNLIKE_WHITE, depth.max() // 2)).any():
            room = replace(target, a=target.a + _RIM, b=target.b + _RIM)
            onto = fit_inside(Region.of(element), room, angle=0)[:2]
            ink = cv2.warpAffine(255 - picture, onto, sheet.shape[1::-1])
            sheet = np.minimum(sheet, 255 - ink)
    return sheet


def cutouts_laid_out(conditioning: Conditioning) -> Planes:
    """Premultiplied. White would tint a photo's outlines, and hide its pale things."""
    sheet = np.zeros((*conditioning.frame.shape, 4), np.float32)
    for *_, laid in conditioning.references:
        if laid is not None:
            sheet += laid - laid[..., 3:] * sheet
    return sheet
