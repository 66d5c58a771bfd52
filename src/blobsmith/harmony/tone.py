"""The user's own changes to an element's colours."""

import numpy as np

from blobsmith.arrays import Planes
from blobsmith.edits.options import Tone
from blobsmith.harmony.grade import gain_of
from blobsmith.photo.cutout import Cutout


def toned(cutout: Cutout, tone: Tone) -> Cutout:
    if (gain := gain_of(tone["exposure"], tone["warmth"], tone["tint"])).tolist() != [1, 1, 1]:
        cutout = cutout.recoloured(lambda colours: np.minimum(colours * gain, 1))
    if stops := tone["contrast"]:
        pivot = np.average(cutout.pixels[..., :3].mean(axis=2), weights=cutout.matte)
        cutout = cutout.recoloured(lambda colours: _s_curve(colours, float(pivot), 2**stops))
    return cutout


def _s_curve(values: Planes, pivot: float, slope: float) -> Planes:
    """Black, white and the `pivot` stay, so nothing clips. Each half is Schlick's bias curve."""
    offsets = values - pivot
    room = np.where(offsets > 0, np.float32(1 - pivot), np.float32(pivot)) + 1e-6
    return (pivot + slope * offsets / (1 + (slope - 1) * np.abs(offsets) / room)).clip(0, 1)
