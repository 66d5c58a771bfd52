"""How large perspective makes an element where it stands."""

from blobsmith.geometry import Point
from blobsmith.notes import detail, note
from blobsmith.photo.cutout import Cutout
from blobsmith.scene.surroundings import Setting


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
