"""From a stack of layers to windows of work for an engine."""

import numpy as np

from blobsmith.engines.contract import Engine, Placement, Vacancy, Window, Work
from blobsmith.geometry import Box, Region, bounding, cluster
from blobsmith.models.store import Models
from blobsmith.photo import Photo
from blobsmith.rendering.holes import vacancies, whole_vacancy
from blobsmith.rendering.panorama import stretches
from blobsmith.rendering.placement import placement
from blobsmith.rendering.stack import Stack
from blobsmith.shadows.illumination import Lighting


def list_holes(stack: Stack, seed: int, *, in_pieces: bool = True) -> list[list[Vacancy]]:
    """Each layer's vacancy, whole or `in_pieces`."""
    holes: list[list[Vacancy]] = [[] for _ in stack.layers]
    for element, layer in enumerate(stack.layers):
        if layer.origin and (layer.is_reshadowed or not layer.is_in_place):
            asked = layer, element, seed if layer.seed is None else layer.seed
            holes[element] = vacancies(*asked) if in_pieces else [whole_vacancy(*asked)]
    return holes


def list_work(
    photo: Photo, stack: Stack, seed: int, models: Models, *, in_pieces: bool = True
) -> list[Work]:
    """Each layer's holes and its placement, back to front."""
    holes = list_holes(stack, seed, in_pieces=in_pieces)
    left = [(hole.region, hole.shadow) for own in holes for hole in own if hole.kind == "body"]
    lighting = Lighting(photo, models, left)

    work: list[Work] = []
    for element, layer in enumerate(stack.layers):
        behind = (done.extent | done.blob.box for done in work if isinstance(done, Placement))
        if layer.is_untouched and not any(box & layer.box for box in behind):
            continue
        work += holes[element]
        own_seed = seed if layer.seed is None else layer.seed
        if placed := placement(layer, element, own_seed, holes[element], stack, lighting):
            work.append(placed)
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
