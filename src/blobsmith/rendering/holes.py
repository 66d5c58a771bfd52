"""The holes that an element leaves: for its body, each spot, and each patch of its marks."""

from dataclasses import dataclass, field, replace
from weakref import WeakKeyDictionary

from blobsmith import filling
from blobsmith.arrays import depth_of
from blobsmith.engines.contract import Vacancy
from blobsmith.filling.plates.backing import cut_backing
from blobsmith.geometry import Region
from blobsmith.matting.fringe import with_fringe
from blobsmith.notes import detail
from blobsmith.photo import Photo
from blobsmith.rendering.marks import split_marks, split_spots
from blobsmith.rendering.panorama import halves
from blobsmith.rendering.stack import Layer, Subject
from blobsmith.shadows.contact import stands_on_ground
from blobsmith.shadows.shadow import Shadow

_PATCHES_ACROSS, _SMALLEST_PATCH = 16, 256  # However many the marks are, the holes are few.
_SLIM = 4


@dataclass(frozen=True)
class _Pieces:
    bodies: list[Subject]
    spots: list[Subject] = field(default_factory=list)
    marks: list[tuple[Region, int]] = field(default_factory=list)  # Each with its width.


_pieces = WeakKeyDictionary[Subject, _Pieces | None]()


def whole_vacancy(layer: Layer, element: int, seed: int) -> Vacancy:
    """One hole for all of the element."""
    return _vacancy(layer, element, seed, *layer.left_behind())


def vacancies(layer: Layer, element: int, seed: int) -> list[Vacancy]:
    """The first has the shadow that goes with the element, if there is one."""
    return [one for part in layer.apart for one in _vacancies(part, element, seed)]


def is_one_body(subject: Subject) -> bool:
    """A solid thing, and no drawn shape, wire or scatter of spots."""
    return not subject.is_literal and _pieces_of(subject) is None


def _vacancies(layer: Layer, element: int, seed: int) -> list[Vacancy]:
    assert layer.origin is not None
    pieces = _pieces_of(layer.origin)
    if not pieces or (not pieces.bodies and _may_be_solid(layer) and layer.old_shadow):
        pieces = _Pieces([layer.origin])
    found: list[Vacancy] = []
    for body in pieces.bodies:
        part = replace(layer, origin=body, pointer=None if found else layer.pointer)
        vacancy = whole_vacancy(_without_search(part), element, seed)
        found.append(_backed(vacancy, body.region, body.picture, layer.shadow != "keep"))
    for spot in pieces.spots:
        vacancy = replace(_vacancy(layer, element, seed, spot.vacated), kind="spot")
        found.append(_backed(vacancy, spot.region, spot.picture, with_shadow=False))
    for marks, width in pieces.marks:
        vacancy = replace(_vacancy(layer, element, seed, marks), kind="mark", width=width)
        found.append(_backed(vacancy, marks, layer.origin.picture, with_shadow=False))
    if layer.steering.fill != filling.PLAIN_FILL and found[-1].is_thin and not found[-1].backing:
        detail("thin marks were filled from their two sides, without a network")
    return found


def _may_be_solid(layer: Layer) -> bool:
    """Marks cast no shadow. But what is upright, moved or has one pointed out may be a pole."""
    assert layer.origin is not None
    box, photo = layer.origin.region.box, layer.origin.picture
    is_upright = box.height > _SLIM * box.width and stands_on_ground(photo, box)
    return bool(layer.content or layer.pointer or is_upright)


def _vacancy(
    layer: Layer, element: int, seed: int, region: Region, shadow: Shadow | None = None
) -> Vacancy:
    assert layer.origin is not None
    return Vacancy(
        element=element,
        region=region,
        blob=layer.origin.blob,
        seed=seed,
        has_own_seed=layer.seed is not None,
        # A prompt that describes the element would draw it back into the place it has left.
        prompt="" if layer.content else layer.prompt,
        shadow=shadow,
        steering=layer.steering,
    )


def _pieces_of(subject: Subject) -> _Pieces | None:
    """None if it is all one body. They are kept with the subject, as its own outline is."""
    if subject not in _pieces:
        photo = subject.picture
        marks, body = split_marks(
            subject.matte.extent if subject.matte else subject.region, photo.box
        )
        spots, body = split_spots(body, photo.box) if body else ([], None)
        bodies = halves(body, photo) if body else []
        if marks is None and not spots and len(bodies) == 1:
            _pieces[subject] = None
        else:
            _pieces[subject] = _Pieces(
                [replace(subject, region=one, matte=None) for one in bodies],
                [replace(subject, region=one, matte=None) for one in spots],
                _patches(with_fringe(photo, marks), photo) if marks else [],
            )
    return _pieces[subject]


def _patches(marks: Region, photo: Photo) -> list[tuple[Region, int]]:
    side = max(max(photo.box.shape) // _PATCHES_ACROSS, _SMALLEST_PATCH)
    # A stroke may be cut lengthwise, so its width is measured beyond the patch.
    return [
        (Region(box, marks.over(box)), round(2 * depth_of(marks.over(box.grown(side // 4)))))
        for box in marks.tiles(side)
    ]


def _without_search(layer: Layer) -> Layer:
    """A plate shows a removed thing's shadow better than a model can find it."""
    plate = layer.steering.plate
    if plate is None or layer.origin is None or layer.content or layer.pointer:
        return layer
    box = layer.origin.region.box
    _, covered = plate.view(box.grown(max(box.shape) // 4) & layer.origin.picture.box, (32, 32))
    return replace(layer, shadow="keep") if covered.mean() > 0.9 else layer


def _backed(vacancy: Vacancy, thing: Region, photo: Photo, with_shadow: bool) -> Vacancy:
    if (plate := vacancy.steering.plate) is None:
        return vacancy
    known = None
    if vacancy.shadow and (box := vacancy.shadow.box & photo.box):
        known = Region(box, vacancy.shadow.over(box).max(axis=2) > 0)
    backing = cut_backing(plate, photo, thing, vacancy.region, with_shadow=with_shadow, known=known)
    return replace(vacancy, backing=backing)
