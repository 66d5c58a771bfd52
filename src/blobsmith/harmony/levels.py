"""Rules for what the grader is too cautious to see: brightness, warmth, and green from a lawn.

The grader learnt from things in their own photos, and leaves most things from other photos alone.
"""

import numpy as np
from jaxtyping import Float32

from blobsmith.arrays import logarithm
from blobsmith.harmony.grade import SPILL_ROWS, greenness
from blobsmith.harmony.swatches import Swatch

# Tones are logarithms. A difference counts only beyond its slack, and then only by its pull.
_SUNLIT = 0.0  # The lighter quarter of a thing in the sun.
_TONE_SLACK, _LIFT, _MOST_LIFT, _DIMMING = 0.12, 0.35, 0.3, 0.55
_WARMTH_SLACK, _WARMTHS = 0.03, (-0.07, 0.2)
_OWN_LIGHT = 0.6  # The rest of the warmth of a thing's greys is their own, as in fur or skin.
_BLACK_SLACK, _PALEST_BLACK = 0.015, 0.2  # As stored.
_SPILL_SLACK, _MOST_SPILL, _TRULY_GREEN = 0.015, 0.2, 0.4


def lift_for(own: Swatch, near: Swatch, whole: Swatch, *, is_sunlit: bool) -> float:
    """How much lighter its middle tones must be, not to look dull in this scene."""
    wanted = (_tone(near, 75) + _tone(whole, 75)) / 2
    wanted = max(wanted, _SUNLIT) if is_sunlit else wanted
    return float(np.clip(_LIFT * (wanted - _tone(own, 75) - _TONE_SLACK), 0, _MOST_LIFT))


def headroom(own: Swatch, near: Swatch, whole: Swatch) -> float:
    """How far the scene's highlights lie above the element's."""
    return max(_tone(near, 98), _tone(whole, 98)) - _tone(own, 96)


def dimming_for(own: Swatch, near: Swatch, whole: Swatch) -> float:
    """How much darker it must be, not to outshine the scene. A lamp far off counts for less."""
    scene = (max(_tone(near, 98), _tone(whole, 90)) + 2 * _tone(whole, 98)) / 3
    return _DIMMING * max(_tone(own, 96) - scene - _TONE_SLACK, 0)


def veil_for(own: Swatch, near: Swatch, whole: Swatch) -> float:
    """Nothing is blacker than a faded or hazy photo's black. A pale scene just has none."""
    black, *blacks = (np.percentile(one.colours.mean(axis=1), 0.5) for one in (own, near, whole))
    blacks = [one for one in blacks if one < _PALEST_BLACK] or [0]
    return float(max((min(blacks) + np.mean(blacks)) / 2 - black - _BLACK_SLACK, 0))


def warming_for(own: Swatch, near: Swatch, whole: Swatch) -> float:
    """Red's gain, and blue's loss, that take the light on its greys towards the scene's."""
    (light, trust), *scene = map(_light_on, (own, near, whole))
    warmths, trusts = np.transpose(scene)
    gap = np.average(warmths, weights=trusts + 1e-6) - _OWN_LIGHT * trust * light
    gap -= np.clip(gap, -_WARMTH_SLACK, _WARMTH_SLACK)
    # A blue sky far off doesn't cool it.
    return float(np.clip(gap, *_WARMTHS) * (trusts[0] if gap < 0 else 0.6 + 0.4 * trusts.max()))


def spill_on(own: Swatch) -> Float32[np.ndarray, "rows"]:
    """The green that a lawn threw on it, at each of `SPILL_ROWS`.

    That tinges all that is low down, and fades upwards. A green thing is vivid, or green on top.
    """
    green, down = greenness(logarithm(own.colours)), own.places[:, 1]
    bands = [green[np.abs(down - row) < 0.3] for row in SPILL_ROWS]
    usual = np.array([np.percentile(band, 70) if band.size else 0 for band in bands], np.float32)
    if usual.max() > _TRULY_GREEN or usual[0] > usual.max() / 2:
        return np.zeros_like(usual)
    return (1.3 * (usual - _SPILL_SLACK)).clip(0, _MOST_SPILL)


def _tone(swatch: Swatch, percentile: float) -> float:
    return float(logarithm(np.percentile(swatch.colours.max(axis=1), percentile)))


def _light_on(swatch: Swatch) -> tuple[float, float]:
    """The warmth of its light greys, and from 0 to 1, whether it has enough of them to tell."""
    logs, tops = logarithm(swatch.colours), swatch.colours.max(axis=1)
    warmths, greens = (logs[:, 0] - logs[:, 2]) / 2, logs[:, 1] - (logs[:, 0] + logs[:, 2]) / 2
    # Lamps are far warmer than the sky is cool. A clipped pixel has lost its colour.
    vividness = np.hypot(warmths / np.where(warmths > 0, 0.2, 0.1), greens / 0.08)
    brightness = tops**2 * (swatch.colours.min(axis=1) < 0.98) + 1e-6
    weights = brightness / (1 + vividness**4)
    return float(np.average(warmths, weights=weights)), min(4 * weights.sum() / brightness.sum(), 1)
