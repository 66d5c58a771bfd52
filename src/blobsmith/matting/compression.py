"""JPEG keeps hue less sharply than brightness, so each side's hue bleeds over an edge."""

import numpy as np
from jaxtyping import Float32

from blobsmith.geometry import Box
from blobsmith.matting.palette import LUMA, Colours, Covariances
from blobsmith.photo import Photo

_HUE = np.eye(3, dtype=np.float32) - LUMA  # Takes the grey out of a colour.
_BLOCK, _ROWS = 16, 64
_WORST = 25  # How much more hue changes between blocks than within them, at a quality of about 10.
_SMEAR, _HUE_ERROR, _GREY_ERROR = 0.7, 0.08, 0.03  # Then: of the contrast, and of pixel values.


def damage_around(picture: Photo, box: Box) -> float:
    """From 0 for a clean picture to 1 for the worst JPEG, by how plainly its blocks show."""
    box = box.grown(4 * _BLOCK) & picture.box
    if (blocks := (box.width - 1) // _BLOCK) < 3:
        return 0
    rows = Photo(picture.pixels[box.slices][:: box.height // _ROWS + 1, : blocks * _BLOCK + 1])
    hues = rows.rgba(rows.box)[..., :3] @ _HUE.T
    steps = np.linalg.norm(np.diff(hues, axis=1), axis=2).mean(axis=0)
    by_phase = np.median(steps.reshape(blocks, _BLOCK), axis=0)
    usual = np.median(by_phase)
    return min(1.0, float((by_phase.max() - usual) / (usual + 2e-4) / _WORST) ** 0.75)


def block_noise(damage: float, channels: int) -> Float32[np.ndarray, "channels channels 1"]:
    noise = (damage * _HUE_ERROR) ** 2 * _HUE @ _HUE.T + (damage**2 * _GREY_ERROR) ** 2
    return np.pad(noise, (0, channels - 3))[..., None]


def edge_noise(damage: float, contrast: Colours) -> Covariances:
    """Of a pixel between two sides that differ by `contrast`."""
    bleed = np.zeros_like(contrast)
    bleed[:3] = damage * _SMEAR * (_HUE @ contrast[:3])
    return bleed * bleed[:, None] + block_noise(damage, len(bleed))
