"""How dark a shadow is at each place, out to where it has faded away."""

import cv2
import numpy as np

from blobsmith.arrays import Mask, Plane, Planes, distance_to, nearest_values
from blobsmith.shadows.rules.basins import Basin
from blobsmith.shadows.surfaces import blurred, flooded, ramp, robust_fit, slopes

_NEAR, _FAR, _REACH = 0.5, 1.0, 1.1  # Of the element's size.
_CORE_BLURS, _FOOT_BLURS = (2, 5, 12), (8, 24)
_ROUGH = 0.07  # Ground that strays this far from the fit shows no tail.
_INVISIBLE = 0.004


def depth_of(basin: Basin) -> Planes:
    """The core is read off the picture. Its faint tail would drown in the ground's own pattern.

    So the tail is fitted, with the ground's slope, as blurred copies of the core and of the
    element's foot. What that leaves over counts near the element, if it stands out.
    """
    around = basin.around
    reach = distance_to(basin.core | around.element) / around.size
    is_ground = _same_ground(basin, reach)
    used = is_ground & ~basin.core & (reach < 1.3 * _REACH)
    used = used if used.any() else basin.ring
    is_open = (used & (reach > _FAR)).sum() > 100  # If not, slope and tail are hard to tell apart.
    far = used & (reach > _FAR) if is_open else used

    darkening, halo = _fitted(basin, used)
    darkening -= blurred(darkening - halo, far, around.size / 3)  # No light is an exact slope.
    rest = blurred(darkening - halo, used | basin.core, 1.2)
    level = rest.mean(axis=2)
    noise = 1.5 * np.median(np.abs(level[far])) + 1e-3
    share = ramp(reach, _NEAR, _NEAR / 2) * level**2 / (level**2 + (3 * noise) ** 2)
    roughness = max(noise, basin.unevenness * (0.5 if is_open else 3))
    trust = 1 / (1 + (roughness / _ROUGH) ** 4)
    # Among walls and other things, only the ground beside the core is known to be ground.
    openness = ramp(is_ground[(reach > 0) & (reach < _NEAR)].mean(), 0.45, 0.6)
    spread = np.maximum(ramp(basin.from_core, around.size / 3, 0), openness)
    tail = (trust * spread)[..., None] * (halo + rest * share[..., None])
    if not is_open:
        darkening = trust * darkening + (1 - trust) * (basin.ground - around.smooth)

    depth = darkening + ramp(basin.from_core, 1, 4)[..., None] * (tail - darkening)
    depth *= cv2.blur((is_ground | around.element).astype(np.float32), (3, 3))[..., None]
    return _fading_from(basin.core | (around.from_element == 1), depth)


def _fitted(basin: Basin, used: Mask) -> tuple[Planes, Planes]:
    """The darkening below the fitted ground, and the fitted tail."""
    plane, halos, colours = slopes(used), _halos(basin), basin.around.smooth
    fit = robust_fit(np.dstack([plane, halos])[used], colours[used], tolerance=0.05)
    darkening, halo = plane @ fit[:3] - colours, (halos @ -fit[3:].mean(axis=1)).clip(0)
    tint = darkening[basin.core].sum(axis=0).clip(1e-6)
    return darkening, halo[..., None] * (tint / tint.mean())


def _fading_from(sources: Mask, depth: Planes) -> Planes:
    """On the way out it never deepens again, as it would towards a neighbour's shadow."""
    level = depth.mean(axis=2)
    fading = -flooded(-level, sources)
    return (depth * np.where(fading < _INVISIBLE, 0, fading / level.clip(1e-6))[..., None]).clip(0)


def _halos(basin: Basin) -> Planes:
    around = basin.around
    core = nearest_values(basin.darkening * basin.core, ~around.element)
    sources = [(core, _CORE_BLURS), (around.lower_half.astype(np.float32), _FOOT_BLURS)]
    blurs = [cv2.GaussianBlur(one, (0, 0), sigma) for one, sigmas in sources for sigma in sigmas]
    reach = distance_to(basin.core | around.lower_half) / around.size
    return np.dstack(blurs) * ramp(reach, _REACH, 0.6 * _REACH)[..., None]


def _same_ground(basin: Basin, reach: Plane) -> Mask:
    """Not a wall or another object: the colour is the ground's, in light or in fading shade."""
    slack = 0.1 + 3 * basin.unevenness
    shade = min(basin.deepest, 0.7) * ramp(reach, _REACH, 0) ** 3
    is_in_range = (basin.darkening > -slack) & (basin.darkening < slack + shade)
    is_alike = (basin.discolouring < 0.07) & is_in_range
    return (is_alike | (basin.from_core <= 2)) & ~basin.around.element & ~basin.neighbours
