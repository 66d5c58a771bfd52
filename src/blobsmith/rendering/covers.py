"""Neighbours as an engine is to lay them back over a fill."""

from collections.abc import Iterator
from dataclasses import replace
from weakref import WeakKeyDictionary

import cv2
import numpy as np

from blobsmith.arrays import (
    Mask,
    Rgba,
    dilated,
    distance_to,
    nearest_values,
    premultiply,
    unpremultiply,
)
from blobsmith.engines.contract import Cover, Vacancy, Work
from blobsmith.filling import PLAIN_FILL, Method
from blobsmith.filling.pipeline import context_of, fill_planes
from blobsmith.geometry import NOTHING, Box, Region, shared, union, within, without
from blobsmith.matting.extraction import extract
from blobsmith.matting.outline import Outline
from blobsmith.occlusion.vicinity import Neighbour
from blobsmith.photo import Photo
from blobsmith.photo.cutout import Cutout
from blobsmith.rendering.stack import Layer, Stack, Subject

_GONE = 0.3  # A neighbour of which this much leaves too is no layer any more.
_OWN = 0.9  # A thing of which this much lies in a hole is what left it.
_FRINGE = 3, 0.015  # At least, in pixels; and as a share of the hole's side.
_FADING = 3  # Fringes. So far from what was hidden, a completion has faded out.
_HEMMED_IN = 0.75  # Of a hole's rim. What is protected all around is its background.

_covers = WeakKeyDictionary[Neighbour, dict[Box, list[Cover]]]()


def with_covers(
    work: list[Work], stack: Stack, photo: Photo, protected: Region | None
) -> list[Work]:
    """What is protected is a neighbour like any other."""

    def covered(item: Work) -> Work:
        if not isinstance(item, Vacancy) or item.kind != "body":
            return item
        layer = stack.layers[item.element]
        assert layer.origin is not None
        gone = [part.region for one in stack.departed for part in one.apart]
        others = union(one for one in gone if shared(one, item.region) < _OWN * one.area)
        staying = [
            _without(one, others)
            for one in layer.vicinity.neighbours
            if sum(shared(one.region, part) for part in gone) < _GONE * one.region.area
        ]
        if protected and 0 < _share_of_rim(item.region, protected, photo.box) < _HEMMED_IN:
            staying.append(Neighbour(protected))
        covers = tuple(cover for one in staying for cover in _kept(one, item.region, layer.origin))
        healed = (one.region for one in layer.healed_before)
        return replace(item, covers=covers, barred=(*layer.vicinity.bystanders, *healed))

    return [*map(covered, work)]


def _without(neighbour: Neighbour, gone: Region) -> Neighbour:
    """Else it would be laid back whole."""
    if shared(neighbour.region, gone):
        return replace(neighbour, region=without(neighbour.region, gone))
    return neighbour


def completions_of(thing: Region, layer: Layer) -> list[Cover]:
    """What shows of a thing since that layer has left, and was hidden before."""
    assert layer.origin is not None
    return [
        cover
        for one in layer.vicinity.neighbours
        if one.hidden.box and 2 * shared(one.region, thing) > one.region.area
        for cover in _kept(one, layer.origin.vacated, layer.origin)[1:]
    ]


def _share_of_rim(hole: Region, other: Region, photo: Box) -> float:
    frame = hole.box.grown(1) & photo
    rim = dilated(own := hole.over(frame)) & ~own
    return float(other.over(frame)[rim].mean()) if rim.any() else 1


def _kept(neighbour: Neighbour, hole: Region, thing: Subject) -> list[Cover]:
    covers = _covers.setdefault(neighbour, {})
    if hole.box not in covers:
        covers[hole.box] = [*_covers_of(neighbour, hole, thing.region, thing.picture)]
    return covers[hole.box]


def _covers_of(neighbour: Neighbour, hole: Region, thing: Region, photo: Photo) -> Iterator[Cover]:
    """Its soft edge is worked out only beside the hole, where it will show."""
    side = max(hole.box.shape)
    fringe = max(_FRINGE[0], _FRINGE[1] * side)
    lifted = within(neighbour.region, context_of(hole.box)).grown(fringe, photo.box)
    if not (met := within(lifted, hole).box):
        return
    outline = Outline.of(photo, within(neighbour.region, met.grown(side // 8 + 8)))
    cutout = _unstained(extract(photo, outline), outline, thing, fringe / 2)
    yield Cover(outline.box, cutout, lifted)
    if neighbour.hidden.box:
        for near in neighbour.hidden.grown(_FADING * fringe, photo.box).parts():
            part = replace(neighbour, hidden=within(neighbour.hidden, near))
            yield from _completed(part, hole, fringe, photo)


def _unstained(cutout: Cutout, outline: Outline, thing: Region, depth: float) -> Cutout:
    """Right beside the thing, a trace of that thing's colour would show as a line."""
    own, other = outline.region.over(outline.box), thing.over(outline.box)
    away = distance_to(other & ~own)
    matte = cutout.matte * (2 - distance_to(own) * other / (depth / 2)).clip(0, 1)
    if not (is_clean := own & (away > depth)).any():
        return Cutout(cutout.pixels, matte)
    inner = nearest_values(cutout.pixels, is_clean)
    return Cutout(np.where((away <= depth)[..., None], inner, cutout.pixels), matte)


def _completed(neighbour: Neighbour, hole: Region, fringe: float, photo: Photo) -> Iterator[Cover]:
    """What the thing hid of it, drawn from its own pixels alone."""
    hidden = neighbour.hidden
    box = hidden.box.grown(max(hidden.box.shape) // 2 + round(4 * fringe)) & photo.box
    shown, pixels = neighbour.region.over(box), photo.rgba(box)
    depth = distance_to(~shown) * ~hole.over(box)
    if not depth.any():
        return
    is_own, away = depth > min(fringe, depth.max()) / 2, distance_to(hidden.over(box)) / fringe
    pixels = _continued(pixels, is_own, wanted=away < 2 * _FADING)
    whole = (shown | hidden.over(box)).astype(np.float32)
    matte = (2 * cv2.GaussianBlur(whole, (0, 0), fringe / 2) - 0.5).clip(0, 1)
    matte *= (_FADING - away).clip(0, 1)
    yield Cover(box, Cutout(pixels, matte), NOTHING)


def _continued(pixels: Rgba, is_own: Mask, wanted: Mask) -> Rgba:
    """Only what is `wanted` is drawn. The rest takes its nearest own colour, and lends nothing."""
    hole, planes = wanted & ~is_own, nearest_values(premultiply(pixels), is_own)
    planes[hole] = 0
    method = Method(PLAIN_FILL, is_hasty=True)
    fill_planes(planes, hole, method, seed=0, barred=~(is_own | hole))
    return unpremultiply(planes).clip(0, 1)
