"""The thin shade that hugs a thing where it hides the sky from the ground or the wall beside it.

It is too faint and narrow for the finder, yet a fill that starts from it is stained all through.
It shows as a darkening that wanes with the distance from the outline. Lengths are in cells.
"""

from dataclasses import replace

import cv2
import numpy as np

from blobsmith.arrays import Mask, Plane, Planes, distance_to, nearest_values
from blobsmith.geometry import Box, Region, size_of
from blobsmith.photo import Photo
from blobsmith.shadows.shadow import Shadow
from blobsmith.shadows.surfaces import blurred, ramp
from blobsmith.shadows.trace import Grid, Trace

_SIZE = 80  # Of a square with the thing's area, at most.
_FRINGE, _REACH = 1.5, 10  # Where the shade can first be read, and where it has ended.
_ALONG = 5  # The blur along the outline.
_INVISIBLE, _FAINTEST, _DEEPEST = 0.015, 0.06, 0.9
_PLAIN = 0.1  # How much the ground beyond may vary, for its colour to be known nearer in.
_SURE, _ROUGH = 2.5, 0.07  # Times that variation; and how much more the shade may vary.
_HINT = 0.1  # Where the finder sees less of a shadow than this, a dark rim is the ground's own.
_LEAST_SHARE = 0.12  # Of the outline.


def with_rim(shadow: Shadow | None, picture: Photo, element: Region, seen: Trace) -> Shadow | None:
    """The `shadow` that was found, and whatever shade clearing it would leave on the rim."""
    if seen.core.max() < _HINT:
        return shadow
    cell = max(size_of(element) / _SIZE, 1)
    box = element.box.grown(round(2.5 * _REACH * cell)) & picture.box
    grid = Grid.over(box, round(box.area / cell**2))
    logs, covered = grid.logs(picture), grid.cover(element) > 0.1
    if shadow:
        logs = logs + shadow.mapped(np.linalg.inv(grid.to_photo)).over(Box.of(covered))
    depth = _depth(logs, distance_to(covered), grid.take(seen.things, seen.grid))
    if depth is None or not (rim := Shadow.faded(depth, covered & False, grid.to_photo, 0)):
        return shadow
    if shadow is None:
        return rim
    wide = shadow.covering(rim.box)
    return replace(wide, depth=wide.depth + rim.on_cells_of(wide))


def _depth(logs: Planes, away: Plane, things: Plane) -> Planes | None:
    beyond, first = (away > _REACH) & (away <= 2 * _REACH), _ring(away, _FRINGE)
    if not (beyond.any() and first.any()):
        return None
    smooth = cv2.GaussianBlur(logs, (0, 0), 1.5)
    lit = blurred(smooth, beyond, 0.8 * _REACH)
    variation = np.sqrt(blurred(np.square(smooth - lit).mean(axis=2), beyond, 0.8 * _REACH))

    depth, limit = np.zeros_like(logs), np.full_like(logs, _DEEPEST)
    for distance in np.arange(_FRINGE, _REACH):
        ring = _ring(away, distance)
        limit = np.minimum(limit, blurred(lit - logs, ring, _ALONG)).clip(0)  # It only wanes.
        depth[ring] = limit[ring]
    depth[away <= _FRINGE] = nearest_values(depth, first)[away <= _FRINGE]

    peak = nearest_values(depth, first)
    tone = peak.mean(axis=2)
    trust = ramp(tone / np.maximum(_SURE * variation, _FAINTEST), 0.7, 1.3)
    is_ground = ramp(blurred(things, beyond, _REACH), 0.35, 0.2)
    trust *= ramp(variation, 1.5 * _PLAIN, _PLAIN) * is_ground
    trust *= ramp(cv2.GaussianBlur(beyond.astype(np.float32), (0, 0), _REACH), 0.05, 0.1)
    # A twig or a shoe beside it is dark too, but not evenly so along the outline.
    band = (away > _FRINGE) & (away <= _REACH)
    unexplained = np.sqrt(blurred(np.square(lit - logs - depth).mean(axis=2), band, _ALONG))
    trust *= ramp(unexplained - variation, 2 * _ROUGH, _ROUGH)
    trust *= ramp(np.ptp(peak, axis=2) / tone.clip(_FAINTEST), 1.4, 0.9)  # A shade is nearly grey.
    if trust[first].mean() < _LEAST_SHARE:
        return None
    trust = cv2.GaussianBlur(trust, (0, 0), _ALONG / 2) * ramp(away, _REACH + 0.5, _REACH - 3)
    depth = cv2.GaussianBlur(depth * (trust * is_ground)[..., None], (0, 0), 0.6)
    return depth * (depth > _INVISIBLE)


def _ring(away: Plane, distance: float) -> Mask:
    return (away > distance) & (away <= distance + 1)
