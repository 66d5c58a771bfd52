"""Where an edit puts an element, how large, and which way round."""

from dataclasses import replace

import numpy as np

from blobsmith.blobs.ellipse import Ellipse
from blobsmith.blobs.fit import fit_blob, fit_inside
from blobsmith.edits.kinds import Add, Duplicate, Move, Replace
from blobsmith.geometry import Point, affine, rotation
from blobsmith.notes import detail, note
from blobsmith.photo.cutout import Cutout
from blobsmith.rendering.stack import Layer
from blobsmith.scene.surroundings import Setting
from blobsmith.shadows.contact import is_over_sky


def moved(layer: Layer, edit: Move | Duplicate, setting: Setting) -> Layer:
    start = layer.foot
    if edit.flip:
        layer = layer.moved(scale=(-1, 1) if edit.flip == "x" else (1, -1))
    if edit.foot:
        scale = edit.scale or _scale_between(start, edit.foot, setting)
        return layer.moved(None, scale, edit.rotate).standing_at(edit.foot)
    if edit.ellipse:
        layer = layer.mapped(layer.blob.onto(Ellipse(*edit.ellipse)))
    to = layer.blob.shifted(*edit.by).centre if edit.by else edit.to
    return layer.moved(to, edit.scale, edit.rotate)


def added(cutout: Cutout, edit: Add, setting: Setting) -> Layer:
    layer = Layer.added(cutout)
    if edit.foot:
        scale = edit.scale or _life_size(cutout, edit.foot, setting)
        return layer.moved(None, scale, edit.rotate).standing_at(edit.foot)
    if edit.ellipse:
        return layer.showing(cutout, Ellipse(*edit.ellipse), edit.rotate)
    return layer.moved(edit.to, edit.scale, edit.rotate)


def replaced(old: Layer, cutout: Cutout, edit: Replace, setting: Setting) -> Layer:
    """Without an ellipse, it is as large as fits in the old blob, but upright on the old foot."""
    if edit.ellipse:
        return old.showing(cutout, Ellipse(*edit.ellipse), edit.rotate).moved(scale=edit.scale)
    size = np.sqrt(np.linalg.det(fit_inside(cutout.region, old.blob, angle=edit.rotate)))
    blob = fit_blob(cutout.region)
    transform = affine(size * rotation(edit.rotate or 0), blob.centre, old.blob.centre)
    new = replace(old, content=cutout, transform=transform, blob=blob.mapped(transform))
    new = new.moved(scale=edit.scale)
    is_airborne = is_over_sky(setting.photo, old.box if old.content else old.blob.box)
    return new if is_airborne else new.standing_at(old.foot)


def _scale_between(start: Point, end: Point, setting: Setting) -> Point | None:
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


def _life_size(cutout: Cutout, foot: Point, setting: Setting) -> Point | None:
    if (ground := setting.ground) is None or not ground.has_scale:
        _keep_size("nothing in the photo has a known size")
    elif ground.scale(foot[1], foot[1]) is None:
        _keep_size(f"its foot is above the horizon, which is at y = {ground.horizon:.0f}")
    elif (height := ground.pixels_tall(name := setting.name_of(cutout) or "", foot[1])) is None:
        _keep_size("the usual height of such a thing is unknown")
    else:
        scale = height / cutout.region.box.height
        detail(f"scaled by {scale:.3g}, to the height that a usual {name} has there")
        return scale, scale
    return None


def _keep_size(reason: str) -> None:
    note(f"the element keeps its size, because {reason}", "size", remedy="{scale} sets it")
