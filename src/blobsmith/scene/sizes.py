"""How large perspective makes an element where it stands."""

import math

import numpy as np

from blobsmith.blobs.ellipse import Ellipse
from blobsmith.geometry import Point
from blobsmith.notes import detail, note
from blobsmith.perspective.sizes import TABLEWARE
from blobsmith.photo.cutout import Cutout
from blobsmith.scene.surroundings import Setting

_OVERHANG = 1.3, 1.08  # How much wider, and taller, than the old thing a replacement may be.
_ABREAST = 1  # How far above or below a foot a peer may stand, in its own heights.


def scale_between(start: Point, end: Point, setting: Setting) -> Point | None:
    if abs(end[1] - start[1]) < 1:
        return None
    if (ground := setting.ground) is None:
        _keep_size("nothing in the photo shows where its horizon is")
    elif (scale := ground.scale(start[1], end[1])) is None:
        _keep_size(f"its foot is above the horizon, which is at y = {ground.horizon:.0f}")
    else:
        detail(
            f"scaled by {scale:.3g} for perspective, with the horizon at y = {ground.horizon:.0f}"
        )
        return scale, scale
    return None


def life_size(cutout: Cutout, foot: Point, setting: Setting) -> Point | None:
    ground, name = setting.ground, (setting.sightings() and setting.name_of(cutout)) or ""
    if height := (ground and ground.pixels_tall(name, foot[1])) or _peers_height(
        name, foot, setting
    ):
        scale = height / cutout.region.box.height
        detail(f"scaled by {scale:.3g}, to the height that a usual {name} has there")
        return scale, scale
    if ground is None or not ground.has_scale:
        _keep_size("nothing in the photo has a known size")
    elif ground.scale(foot[1], foot[1]) is None:
        _keep_size(f"its foot is above the horizon, which is at y = {ground.horizon:.0f}")
    else:
        _keep_size("the usual height of such a thing is unknown")
    return None


def size_in_place_of(old: Ellipse, new: Ellipse) -> float:
    """The scale that gives a replacement the old thing's bulk, unless it would stick far out."""
    most = np.linalg.norm(old.axes, axis=1) / np.linalg.norm(new.axes, axis=1) * _OVERHANG
    return float(min(math.sqrt(old.a * old.b / (new.a * new.b)), *most))


def _peers_height(name: str, foot: Point, setting: Setting) -> float | None:
    """By the nearest thing that stands about as far away: one of its kind, or else tableware."""
    abreast = [
        one for one in setting.sightings() if abs(one.box.y1 - foot[1]) < _ABREAST * one.box.height
    ]
    abreast.sort(
        key=lambda one: (one.name != name, math.dist(foot, (one.box.middle[0], one.box.y1)))
    )
    for kind, box in abreast:
        if kind == name:
            return box.height
        if {kind, name} <= TABLEWARE.keys():
            return box.height * TABLEWARE[name] / TABLEWARE[kind]
    return None


def _keep_size(reason: str) -> None:
    note(f"the element keeps its size, because {reason}", "size", remedy="{scale} sets it")
