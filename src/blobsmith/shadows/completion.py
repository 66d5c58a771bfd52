"""The rest of a shadow that ran out of the photo, for when it is carried into view."""

import math
from dataclasses import replace

import cv2
import numpy as np
from jaxtyping import Float

from blobsmith.arrays import Mask, Plane, signed_depth
from blobsmith.geometry import Box, map_points
from blobsmith.shadows.cast import cast_shadow, gnomon_of
from blobsmith.shadows.figure import Light
from blobsmith.shadows.illumination import Caster
from blobsmith.shadows.occlusion import contact_shadow
from blobsmith.shadows.shadow import Shadow
from blobsmith.shadows.stance import Stance
from blobsmith.shadows.surfaces import ramp

_INSET = 2  # Cells. On the photo's last ones, a shadow is measured badly.
_SHORTEST_CUT, _JOIN = 0.04, 0.6  # Of the thing's size.
_AT_LEAST = 1.4  # Times the length that shows.
_LOWEST = 15  # Degrees.
_GRAZING = 0.25  # The sine of the flattest angle at which a shadow is followed out of the frame.


def whole_shadow(caster: Caster) -> Shadow:
    """From a cut, its outline runs on, and turns by degrees into that of a drawn shadow."""
    size, half = max(caster.thing.box.shape), caster.depth.mean() / 2
    frame = caster.frame.grown(-round(_INSET * max(caster.shadow.cell, 1)))
    if len(cut := _cut(caster.shadow, frame, half)) <= _SHORTEST_CUT * size:
        return caster.shadow
    guess, join = _guess(caster, cut), _JOIN * size
    shadow = caster.shadow.covering((guess.box | caster.shadow.box).grown(round(join / 3)))
    cells = np.indices(shadow.depth.shape[:2])[::-1].transpose(1, 2, 0)
    places = map_points(shadow.transform, cells)
    on_edge = _back_inside(places, frame, caster.light)
    beyond = np.linalg.norm(places - on_edge, axis=2).astype(np.float32)
    x, y = np.moveaxis(map_points(np.linalg.inv(shadow.transform), on_edge), -1, 0)
    drawn_out = cv2.remap(
        shadow.depth, x.astype(np.float32), y.astype(np.float32), cv2.INTER_LINEAR
    )

    own = _depth_inside(drawn_out.mean(axis=2) > half)
    is_guessed = guess.on_cells_of(shadow).mean(axis=2) > min(half, guess.depth.max() / 4)
    inside = own + ramp(beyond, 0, join) * (_depth_inside(is_guessed) - own)
    penumbra = 1 + 0.02 * (join + beyond) / shadow.cell
    cover, share = ramp(inside / penumbra, -1, 1)[..., None], ramp(beyond, 0, join / 4)[..., None]
    return replace(shadow, depth=drawn_out + share * (cover * caster.depth - drawn_out))


def _cut(shadow: Shadow, frame: Box, least: float) -> Float[np.ndarray, "points 2"]:
    """The pixels on the frame's edge where the shadow is at least that deep."""
    x0, y0, x1, y1 = frame.x0, frame.y0, frame.x1, frame.y1
    rows = [Box(x0, y, x1, y + 1) for y in (y0, y1 - 1)]
    columns = [Box(x, y0, x + 1, y1) for x in (x0, x1 - 1)]
    points = [
        np.argwhere(shadow.over(part).mean(axis=2) > least)[:, ::-1] + np.array([part.x0, part.y0])
        for edge in rows + columns
        if (part := edge & shadow.box)
    ]
    return np.concatenate([np.zeros((0, 2)), *points])


def _guess(caster: Caster, cut: Float[np.ndarray, "points 2"]) -> Shadow:
    stance = Stance.of(caster.thing)
    if (light := caster.light) is None:
        return contact_shadow(stance)
    base, height = gnomon_of(stance)
    shown = ((cut - base) @ light.fall).min() / np.linalg.norm(light.fall)
    # What shows tells little of the length, so a long shadow is believed only as far as it is seen.
    highest = max(math.degrees(math.atan2(height, _AT_LEAST * shown)), _LOWEST)
    elevation = min(max(light.elevation, 45), highest)
    return cast_shadow(stance, Light(light.direction, elevation), caster.depth)


def _depth_inside(mask: Mask) -> Plane:
    return signed_depth(mask).clip(-max(mask.shape), max(mask.shape))


def _back_inside(places: np.ndarray, frame: Box, light: Light | None) -> np.ndarray:
    """Where each place enters the frame, going back towards the light."""
    corners = (frame.x0, frame.y0), (frame.x1 - 1, frame.y1 - 1)
    if light:
        way = light.fall / np.linalg.norm(light.fall)
        steps = (places - places.clip(*corners)) / np.where(np.abs(way) > _GRAZING, way, np.inf)
        places = places - steps.max(axis=2, keepdims=True).clip(0) * way
    return places.clip(*corners)
