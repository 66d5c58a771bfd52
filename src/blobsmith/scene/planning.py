"""From a stack of layers to windows of work for an engine."""

import numpy as np

from blobsmith.arrays import distance_to
from blobsmith.engines.contract import Engine, Placement, Vacancy, Window, Work
from blobsmith.geometry import Affine, Box, Region, bounding, cluster, translation
from blobsmith.photo import Photo
from blobsmith.photo.cutout import Cutout
from blobsmith.scene.layers import Layer, Stack, Subject
from blobsmith.scene.panorama import stretches
from blobsmith.scene.vacating import vacancies, whole_vacancy
from blobsmith.shadows.choosing import Journey, new_shadow
from blobsmith.shadows.shadow import Shadow

_INSIDE, _SURROUNDED = 0.5, 0.9


def list_work(photo: Photo, stack: Stack, seed: int, *, in_pieces: bool = True) -> list[Work]:
    """Each layer's vacancy, whole or `in_pieces`, and its placement, back to front."""
    work: list[Work] = []
    departed = stack.departed
    for element, layer in enumerate(stack.layers):
        own_seed = seed if layer.seed is None else layer.seed
        old_shadow = None
        if layer.is_untouched:
            behind = [done.extent | done.blob.box for done in work if isinstance(done, Placement)]
            if not any(box & layer.box for box in behind):
                continue
        elif layer.origin:
            asked = layer, element, own_seed
            holes = vacancies(*asked) if in_pieces else [whole_vacancy(*asked)]
            work += holes
            old_shadow = holes[0].shadow
        if layer.content:
            cutout, transform = _cutout(layer.content, layer.transform, departed, own_seed)
            if not cutout.matte.any():  # Its parts have all left on their own.
                continue
            work.append(
                Placement(
                    element=element,
                    cutout=cutout,
                    transform=_snap(transform),
                    blob=layer.blob,
                    seed=own_seed,
                    prompt=layer.prompt,
                    shadow=_cast_by(layer, old_shadow, cutout, transform, photo),
                    harmony=0 if layer.content is layer.origin else layer.harmonize,
                    stays=layer.is_untouched,
                )
            )
    return work


def group_work(work: list[Work], engine: Engine, photo: Box) -> list[tuple[Box, list[Work]]]:
    """Gather work whose contexts overlap, so that the groups' frames are disjoint."""
    contexts = dict(zip(work, engine.contexts(work, photo), strict=True))

    def frame(group: list[Work]) -> Box:
        return bounding(contexts[item] for item in group)

    visible = [item for item in work if contexts[item]]
    groups = cluster(visible, lambda first, second: bool(frame(first) & frame(second)))
    return [(frame(group), sorted(group, key=work.index)) for group in groups]


def cut_window(photo: Photo, frame: Box, work: list[Work], protected: Region | None) -> Window:
    boxes = [box for box, _ in stretches(frame, photo.box)]
    return Window(
        pixels=photo.rgba(frame) if boxes == [frame] else np.hstack([*map(photo.rgba, boxes)]),
        protected=np.hstack([*map(protected.over, boxes)]) if protected else None,
        profile=photo.metadata.profile,
        vacancies=tuple(item.within(frame) for item in work if isinstance(item, Vacancy)),
        placements=tuple(item.within(frame) for item in work if isinstance(item, Placement)),
        is_spare=True,
    )


def _cast_by(
    layer: Layer, old_shadow: Shadow | None, cutout: Cutout, transform: Affine, photo: Photo
) -> Shadow | None:
    if layer.is_untouched:
        return None
    journey = Journey(
        start=layer.origin.region.box if layer.origin else None,
        end=layer.box,
        motion=layer.transform if layer.content is layer.origin else None,
        old_shadow=old_shadow,
    )
    return new_shadow(layer.shadow, journey, cutout, transform, photo)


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
