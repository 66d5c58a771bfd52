"""A layer as an engine is to place it: its pixels, its shadow, and the light that it takes on."""

import math

import numpy as np

from blobsmith.arrays import distance_to
from blobsmith.engines.contract import Cover, Placement, Vacancy
from blobsmith.geometry import Affine, Box, Region, translation
from blobsmith.harmony.grade import Grade
from blobsmith.harmony.grader import fitting_grade
from blobsmith.harmony.tone import toned
from blobsmith.photo.cutout import Cutout
from blobsmith.rendering.covers import completions_of
from blobsmith.rendering.stack import Layer, Stack, Subject
from blobsmith.shadows.cast import Gnomon, gnomon_of
from blobsmith.shadows.contact import has_ground_all_round
from blobsmith.shadows.figure import Light
from blobsmith.shadows.illumination import Caster, Lighting
from blobsmith.shadows.modes import Journey, light_on, new_shadow
from blobsmith.shadows.stance import Stance

_INSIDE, _SURROUNDED = 0.5, 0.9
_RESTORED = 0.6  # The sharpening of a thing at twice its size.


def placement(
    layer: Layer, element: int, seed: int, holes: list[Vacancy], stack: Stack, lighting: Lighting
) -> Placement | None:
    """`holes` are those that it leaves. None if nothing is left of it to show."""
    if layer.content is None:
        return None
    cutout, transform = _cutout(layer.content, layer.transform, stack, seed)
    if not cutout.matte.any():  # Its parts have all left on their own.
        return None
    look, shadow, grade = layer.look, None, None
    if holes or not layer.is_in_place:
        journey = _journey(layer, holes, _stance(cutout, transform, lighting), lighting.photo.box)
        shadow = new_shadow(layer.shadow, look, journey, lighting)
        grade = _grade(layer, journey, lighting) if look["harmonize"] else None
        lighting.placed.append(journey.end)
    return Placement(
        element=element,
        cutout=toned(cutout, look),
        transform=_snap(transform),
        blob=layer.blob,
        seed=seed,
        prompt=layer.prompt,
        shadow=shadow,
        grade=grade and grade.weakened(look["harmonize"]),
        harmony=0 if isinstance(layer.content, Subject) else look["harmonize"],
        sharpen=look["sharpen"] + look["harmonize"] * _lost_sharpness(layer),
        stays=layer.is_untouched,
    )


def aim_of(layer: Layer, lighting: Lighting) -> tuple[Gnomon, Light | None]:
    """What places the tip of its cast shadow, and the light that it has unless one is given."""
    assert layer.content is not None
    stance = _stance(*_cutout(layer.content, layer.transform, Stack(), 0), lighting)
    return gnomon_of(stance), light_on(_journey(layer, [], stance, lighting.photo.box), lighting)


def _stance(cutout: Cutout, transform: Affine, lighting: Lighting) -> Stance:
    box = cutout.region.box.mapped(transform)
    return Stance(cutout, transform, has_ground_all_round(lighting.photo, box))


def _lost_sharpness(layer: Layer) -> float:
    """Enlarging softens a thing from the photo. The engine measures that for a new one."""
    zoom = math.sqrt(abs(np.linalg.det(layer.transform)))
    return (
        _RESTORED * min(max(round(zoom, 6) - 1, 0), 1) if isinstance(layer.content, Subject) else 0
    )


def _journey(layer: Layer, holes: list[Vacancy], end: Stance, frame: Box) -> Journey:
    source, old_shadow = layer.source, holes[0].shadow if holes else layer.old_shadow
    if old_shadow and not old_shadow.depth.any():  # A reflection, which tells nothing of the light.
        old_shadow = None
    return Journey(
        start=source.region if source else None,
        end=end,
        motion=layer.transform if layer.content is source else None,
        caster=Caster(source.region, old_shadow.in_plain_light(), frame)
        if source and old_shadow
        else None,
    )


def _grade(layer: Layer, journey: Journey, lighting: Lighting) -> Grade | None:
    """A thing from this photo has its colours already, and can only lose the sun."""
    end = journey.end
    if journey.motion is None:
        is_sunlit = layer.shadow in ("auto", "cast") and lighting.is_sunlit(end.box)
        sun = light_on(journey, lighting) if is_sunlit else None
        return fitting_grade(end.cutout, end.transform, lighting.photo, sun and sun.direction)
    depth = lighting.dimming(journey.caster, end.box) if journey.caster else None
    return None if depth is None else Grade.dimming(depth)


def _cutout(
    content: Subject | Cutout, transform: Affine, stack: Stack, seed: int
) -> tuple[Cutout, Affine]:
    """It goes as it shows: without a part that has left, and with what that had hidden of it."""
    if isinstance(content, Cutout):
        return content, transform
    cutout, box = content.cutout, content.outline.box
    for layer in stack.layers:
        if (other := layer.origin) and other is not content and not layer.is_in_place:
            if is_part_of(other.region, content.region):
                cutout = without(cutout, box, other.vacated, seed)
            for cover in completions_of(content.region, layer):
                cutout = _completed(cutout, box, cover)
    return cutout, transform @ translation(box.x0, box.y0)


def is_part_of(part: Region, whole: Region) -> bool:
    return part.area < whole.area and whole.over(part.box)[part.mask].mean() > _INSIDE


def without(cutout: Cutout, box: Box, gone: Region, seed: int) -> Cutout:
    """A label on a box is filled over. A hat on a head is cut off."""
    from blobsmith.filling.pipeline import fill

    hole = gone.over(box)
    rim = cutout.matte[~hole & (distance_to(hole) <= 2)]
    if rim.size and rim.mean() > _SURROUNDED:
        pixels, matte = fill(cutout.pixels, hole, seed=seed), cutout.matte
    else:
        pixels, matte = cutout.pixels, cutout.matte * (distance_to(hole) / 2).clip(max=1)
    return Cutout(pixels, matte, Cutout(pixels, (matte >= 0.5).astype(np.float32)))


def _completed(cutout: Cutout, box: Box, cover: Cover) -> Cutout:
    if not (common := box & cover.box):
        return cutout
    own, theirs = common.within(box).slices, common.within(cover.box).slices
    pixels, matte = cutout.pixels.copy(), cutout.matte.copy()
    added = cover.cutout.matte[theirs] * (1 - matte[own])
    matte[own] += added
    share = (added / matte[own].clip(1e-6))[..., None]
    pixels[own] += share * (cover.cutout.pixels[theirs] - pixels[own])
    return Cutout(pixels, matte, Cutout(pixels, (matte >= 0.5).astype(np.float32)))


def _snap(transform: Affine) -> Affine:
    """Land on whole pixels when only shifts and quarter turns are left, so nothing blurs."""
    linear = transform[:2, :2]
    whole = linear.round()
    if np.allclose(linear, whole, rtol=0, atol=1e-6) and np.allclose(whole @ whole.T, np.eye(2)):
        return transform.round()
    return transform
