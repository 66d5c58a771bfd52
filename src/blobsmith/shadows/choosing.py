"""Which shadow an element casts in its new place."""

import math
from dataclasses import dataclass
from typing import Literal, TypeAlias

from blobsmith.geometry import Affine, Box
from blobsmith.notes import note
from blobsmith.photo import Photo
from blobsmith.photo.cutout import Cutout
from blobsmith.shadows.contact import contact_shadow, is_over_sky, stands_on_ground
from blobsmith.shadows.shadow import Shadow

ShadowMode: TypeAlias = Literal["auto", "keep", "none", "contact"]

_LARGEST_TURN = 30  # Degrees. The light doesn't turn with an element, and beyond this it shows.


@dataclass(frozen=True, eq=False, kw_only=True)
class Journey:
    """How an element got to its place."""

    start: Box | None  # Of itself, or of what it replaces. An added element has none.
    end: Box
    motion: Affine | None  # None for an element from another picture.
    old_shadow: Shadow | None


def new_shadow(
    mode: ShadowMode, journey: Journey, cutout: Cutout, transform: Affine, photo: Photo
) -> Shadow | None:
    """`transform` leads from the element's `cutout` to the photo."""
    if mode in ("keep", "none"):
        return None
    if mode == "auto":
        own, motion = journey.old_shadow, journey.motion
        was_over_sky = journey.start and is_over_sky(photo, journey.start)
        if is_over_sky(photo, journey.end) and not was_over_sky:
            return None
        if own and motion is not None and abs(_turn(motion)) <= _LARGEST_TURN:
            return own.mapped(motion)
        if not (own or (motion is None and stands_on_ground(photo, journey.end))):
            return None
        if own and motion is not None:
            note(
                f"an element that turns by over {_LARGEST_TURN}° gets a contact shadow, not its own"
            )
    return contact_shadow(cutout, transform)


def _turn(transform: Affine) -> float:
    (a, b), (c, d) = transform[:2, :2]
    return math.degrees(math.atan2(c - b, a + d))
