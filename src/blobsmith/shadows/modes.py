"""Which shadow an element casts in its new place."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from blobsmith.arrays import Planes
from blobsmith.edits.options import Look, ShadowMode
from blobsmith.geometry import Affine, Box, Region, affine, overlap
from blobsmith.notes import note
from blobsmith.photo import Photo
from blobsmith.shadows.cast import cast_shadow
from blobsmith.shadows.completion import whole_shadow
from blobsmith.shadows.contact import is_over_sky, stands_on_ground
from blobsmith.shadows.figure import Light
from blobsmith.shadows.illumination import Caster, Lighting
from blobsmith.shadows.occlusion import contact_shadow, no_deeper_than, shade_below
from blobsmith.shadows.shadow import Shadow
from blobsmith.shadows.stance import Stance

_LARGEST_TURN = 30  # Degrees. The light doesn't turn with an element, and beyond this it shows.
_SMALLEST = 12  # Pixels. A smaller element's shadow isn't worth a look for the light.
_DEEPEST = 1.5  # Times the photo's usual shadow.
_RELIEF = 0.015  # The height of grass, as a share of an element's size.
_LEEWAY = 1.4  # A thing's shade is deepest where it can't be read, right at its base.
_GLANCE = 64  # Cells to a side.
_ALIKE = 0.75  # The IoU of outlines that have much the same shadow.


@dataclass(frozen=True, eq=False, kw_only=True)
class Journey:
    """How an element got to its place."""

    start: Region | None  # Itself, or what it replaces. An added element has none.
    end: Stance
    motion: Affine | None  # None for an element from another picture.
    caster: Caster | None  # What stood at the start, if that had a shadow.


class _Parts(NamedTuple):
    """Of an element's shadow. One that is carried has its contact in it already."""

    thrown: Shadow | None = None
    has_contact: bool = True


def new_shadow(mode: ShadowMode, look: Look, journey: Journey, lighting: Lighting) -> Shadow | None:
    opacity, softness, stance = look["shadow_opacity"], look["shadow_softness"], journey.end
    if not opacity or mode in ("keep", "none"):
        return None
    shadow, has_contact = _chosen(mode, look["light"] and Light(*look["light"]), journey, lighting)
    if shadow:
        shadow = lighting.laid(shadow.blurred(softness), stance.box)
    if has_contact:  # In the sun and in the shade alike.
        contact = contact_shadow(stance).blurred(softness)
        if mode == "auto" and (depth := _shade_it_had(journey, lighting.photo)):
            contact = no_deeper_than(_LEEWAY * depth, contact, stance)
        shadow = replace(
            shadow.joined(contact) if shadow else contact, relief=_RELIEF * stance.size
        )
    if shadow is None and (opacity < 1 or softness):
        finding = "the element gets no shadow, so there is none to lighten or blur"
        note(finding, "light", remedy="give {light}")
    return shadow and shadow.lightened(opacity)


def light_on(journey: Journey, lighting: Lighting) -> Light | None:
    """The one that the photo shows: by the shadow that it had, or else by those of other things."""
    return (journey.caster and journey.caster.light) or lighting.light


def _chosen(mode: ShadowMode, light: Light | None, journey: Journey, lighting: Lighting) -> _Parts:
    """A `light` that is given is the user's wish for a cast shadow."""
    caster, motion, stance = journey.caster, journey.motion, journey.end
    if mode == "auto" and light is None:
        if not _is_grounded(journey, lighting.photo):
            return _Parts(has_contact=False)
        if caster and motion is not None and _keeps_its_light(motion):
            return _Parts(whole_shadow(caster).mapped(motion), has_contact=False)
        if caster and motion is None and _suits(caster, stance):
            return _Parts(whole_shadow(caster).mapped(_onto(caster.thing.box, stance.box)))
        if max(stance.box.shape) < _SMALLEST:
            mode = "contact"
    if mode != "contact" and (light := light or light_on(journey, lighting)):
        return _Parts(cast_shadow(stance, light, _depth_in_the_open(caster, lighting)))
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
    return _Parts()


def _suits(caster: Caster, stance: Stance) -> bool:
    """Whether a replacement can stand in the old shadow, which is truer than a drawn one."""
    old, (new, _) = caster.thing, stance.silhouette(_GLANCE)
    # A pool lies under the base alone, and would show beneath one that is raised at an end.
    rows = np.s_[: None if caster.light else len(new) * 2 // 3 : -1]
    outlines = old.cover(old.box, new.shape) > 0.5, new
    return overlap(*(Region.of(one[rows]) for one in outlines)) > _ALIKE


def _onto(old: Box, new: Box) -> Affine:
    """From the ground under one to that under the other."""
    feet = (((box.x0 + box.x1 - 1) / 2, box.y1 - 0.5) for box in (old, new))
    return affine(np.eye(2) * new.width / old.width, *feet)


def _depth_in_the_open(caster: Caster | None, lighting: Lighting) -> Planes:
    """A shadow that lay under its thing had no light from the sky, which a cast one gets."""
    if caster is None:
        return lighting.depth
    return caster.depth * min(1, _DEEPEST * lighting.depth.mean() / caster.depth.mean())


def _is_grounded(journey: Journey, photo: Photo) -> bool:
    """A thing that stood on this ground without a shadow needs none elsewhere on it."""
    start, end = journey.start, journey.end.box
    if is_over_sky(photo, end) and not (start and is_over_sky(photo, start.box)):
        return False
    if journey.caster:
        return True
    depth = _shade_it_had(journey, photo)
    return stands_on_ground(photo, end) if depth is None else depth > 0


def _shade_it_had(journey: Journey, photo: Photo) -> float | None:
    """Where it stood on the ground with no shadow that was found. A ship's is faint."""
    start = journey.start
    if journey.caster or journey.motion is None or start is None:
        return None
    return shade_below(photo, start) if stands_on_ground(photo, start.box) else None


def _keeps_its_light(motion: Affine) -> bool:
    (a, b), (c, d) = motion[:2, :2]
    turn = math.degrees(math.atan2(c - b, a + d))
    return bool(np.linalg.det(motion) > 0 and abs(turn) <= _LARGEST_TURN)
