"""A layer as an engine is to place it: its pixels, its shadow, and the light that it takes on."""

import numpy as np

from blobsmith.arrays import distance_to
from blobsmith.engines.contract import Placement, Vacancy
from blobsmith.geometry import Affine, Box, Region, translation
from blobsmith.harmony.grade import Grade
from blobsmith.harmony.grader import fitting_grade
from blobsmith.harmony.tone import toned
from blobsmith.photo.cutout import Cutout
from blobsmith.rendering.stack import Layer, Stack, Subject
from blobsmith.shadows.illumination import Caster, Lighting
from blobsmith.shadows.modes import Journey, new_shadow

_INSIDE, _SURROUNDED = 0.5, 0.9


def placement(
    layer: Layer, element: int, seed: int, holes: list[Vacancy], stack: Stack, lighting: Lighting
) -> Placement | None:
    """`holes` are those that it leaves. None if nothing is left of it to show."""
    if layer.content is None:
        return None
    cutout, transform = _cutout(layer.content, layer.transform, stack.departed, seed)
    if not cutout.matte.any():  # Its parts have all left on their own.
        return None
    look, shadow, grade = layer.look, None, None
    if holes or not layer.is_in_place:
        journey = _journey(layer, holes, cutout, transform)
        shadow = new_shadow(layer.shadow, look, journey, lighting)
        grade = _grade(journey, lighting) if look["harmonize"] else None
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
        sharpen=look["sharpen"],
        stays=layer.is_untouched,
    )


def _journey(layer: Layer, holes: list[Vacancy], cutout: Cutout, transform: Affine) -> Journey:
    source, old_shadow = layer.source, holes[0].shadow if holes else layer.old_shadow
    if old_shadow and not old_shadow.depth.any():  # A reflection, which tells nothing of the light.
        old_shadow = None
    return Journey(
        start=source.region.box if source else None,
        end=layer.box,
        motion=layer.transform if layer.content is source else None,
        caster=Caster(source.region, old_shadow.in_plain_light())
        if source and old_shadow
        else None,
        cutout=cutout,
        transform=transform,
    )


def _grade(journey: Journey, lighting: Lighting) -> Grade | None:
    """A thing from this photo has its colours already, and can only lose the sun."""
    if journey.motion is None:
        return fitting_grade(journey.cutout, journey.transform, lighting.photo)
    depth = lighting.dimming(journey.caster, journey.end) if journey.caster else None
    return None if depth is None else Grade.dimming(depth)


def _cutout(
    content: Subject | Cutout, transform: Affine, departed: list[Subject], seed: int
) -> tuple[Cutout, Affine]:
    """An element must not bring back a part of itself that has been moved or removed."""
    if isinstance(content, Cutout):
        return content, transform
    cutout, box = content.cutout, content.outline.box
    for other in departed:
        if is_part_of(other.region, content.region):
            cutout = without(cutout, box, other.vacated, seed)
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


def _snap(transform: Affine) -> Affine:
    """Land on whole pixels when only shifts and quarter turns are left, so nothing blurs."""
    linear = transform[:2, :2]
    whole = linear.round()
    if np.allclose(linear, whole, rtol=0, atol=1e-6) and np.allclose(whole @ whole.T, np.eye(2)):
        return transform.round()
    return transform
