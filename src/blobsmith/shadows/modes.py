"""Which shadow an element casts in its new place."""

import math
from dataclasses import dataclass

import numpy as np

from blobsmith.arrays import Planes
from blobsmith.edits.options import Look, ShadowMode
from blobsmith.geometry import Affine, Box
from blobsmith.notes import note
from blobsmith.photo import Photo
from blobsmith.photo.cutout import Cutout
from blobsmith.shadows.cast import cast_shadow
from blobsmith.shadows.contact import contact_shadow, is_over_sky, stands_on_ground
from blobsmith.shadows.figure import Light
from blobsmith.shadows.illumination import Caster, Lighting
from blobsmith.shadows.shadow import Shadow

_LARGEST_TURN = 30  # Degrees. The light doesn't turn with an element, and beyond this it shows.
_SMALLEST = 12  # Pixels. A smaller element's shadow isn't worth a look for the light.
_DEEPEST = 1.5  # Times the photo's usual shadow.


@dataclass(frozen=True, eq=False, kw_only=True)
class Journey:
    """How an element got to its place."""

    start: Box | None  # Of itself, or of what it replaces. An added element has none.
    end: Box
    motion: Affine | None  # None for an element from another picture.
    caster: Caster | None  # What stood at the start, if that had a shadow.
    cutout: Cutout
    transform: Affine  # From the cutout to the photo.


def new_shadow(mode: ShadowMode, look: Look, journey: Journey, lighting: Lighting) -> Shadow | None:
    opacity, softness = look["shadow_opacity"], look["shadow_softness"]
    if not opacity:
        return None
    shadow = _chosen(mode, look["light"] and Light(*look["light"]), journey, lighting)
    if shadow is None and (opacity < 1 or softness):
        finding = "the element gets no shadow, so there is none to lighten or blur"
        note(finding, "light", remedy="give {light}")
    return shadow and shadow.blurred(softness).lightened(opacity)


def _chosen(
    mode: ShadowMode, light: Light | None, journey: Journey, lighting: Lighting
) -> Shadow | None:
    """A `light` that is given is the user's wish for a cast shadow."""
    caster, motion = journey.caster, journey.motion
    if mode == "auto" and light is None:
        if not _is_grounded(journey, lighting.photo):
            return None
        if caster and motion is not None and _keeps_its_light(motion):
            return lighting.laid(caster.shadow.mapped(motion))
        if max(journey.end.shape) < _SMALLEST:
            mode = "contact"
    if mode in ("keep", "none"):
        return None
    if mode != "contact" and (light := light or (caster and caster.light) or lighting.light):
        depth = _depth_in_the_open(caster, lighting)
        return lighting.laid(cast_shadow(journey.cutout, journey.transform, light, depth))
    if mode == "cast":
        note(
            "no shadow in the photo shows a direction, so it gets a contact shadow",
            "light",
            remedy="give {light}",
        )
    elif mode == "auto" and caster and motion is not None:
        note(
            "the element's own shadow can't turn or flip with it, so it gets a contact shadow",
            "light",
        )
    return contact_shadow(journey.cutout, journey.transform)


def _depth_in_the_open(caster: Caster | None, lighting: Lighting) -> Planes:
    """A shadow that lay under its thing had no light from the sky, which a cast one gets."""
    if caster is None:
        return lighting.depth
    return caster.depth * min(1, _DEEPEST * lighting.depth.mean() / caster.depth.mean())


def _is_grounded(journey: Journey, photo: Photo) -> bool:
    """A thing that stood on this ground without a shadow needs none elsewhere on it."""
    start = journey.start
    if is_over_sky(photo, journey.end) and not (start and is_over_sky(photo, start)):
        return False
    if journey.caster:
        return True
    stood = journey.motion is not None and start and stands_on_ground(photo, start)
    return not stood and stands_on_ground(photo, journey.end)


def _keeps_its_light(motion: Affine) -> bool:
    (a, b), (c, d) = motion[:2, :2]
    turn = math.degrees(math.atan2(c - b, a + d))
    return bool(np.linalg.det(motion) > 0 and abs(turn) <= _LARGEST_TURN)
