"""What the edits amount to: a stack of layers, each one element under one transform."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from operator import call
from typing import Self

import numpy as np

from blobsmith.arrays import digest
from blobsmith.blobs.ellipse import Ellipse
from blobsmith.blobs.fit import fit_blob, fit_inside
from blobsmith.edits.declaration import defaults_of
from blobsmith.edits.kinds import Edit
from blobsmith.edits.options import Around, Look, ShadowLook, ShadowMode, Tone
from blobsmith.edits.selection import Selection
from blobsmith.engines.contract import Steering
from blobsmith.errors import BlobsmithError
from blobsmith.geometry import (
    NOTHING,
    Affine,
    Box,
    Point,
    Region,
    affine,
    map_points,
    rotation,
    separate,
    shared,
    translation,
    without,
)
from blobsmith.matting.extraction import extract
from blobsmith.matting.outline import Outline
from blobsmith.memo import Memo
from blobsmith.models.store import Models
from blobsmith.occlusion.vicinity import Vicinity
from blobsmith.parallel import for_each, lazy
from blobsmith.photo import Photo
from blobsmith.photo.cutout import Cutout, Matte
from blobsmith.retouching.retouch import Retouch
from blobsmith.shadows.detection import find_shadow, glimpse_at
from blobsmith.shadows.pointer import Pointer
from blobsmith.shadows.shadow import Shadow
from blobsmith.shadows.trace import Trace

_BASE = 0.2  # The share of its height in which a thing's feet lie.
_MOSTLY = 0.5  # A selection that holds this share of a thing means that thing.
_FAINTEST = 0.1  # The depth of a shadow that shows.


@dataclass(frozen=True, eq=False)
class Subject:
    """A region of a picture. What is read from its pixels is worked out once, when needed."""

    picture: Photo
    region: Region
    models: Models  # Which find its shadow.
    core: Region | None = None  # The region without its attached things, if it has any.
    matches: tuple[Region, ...] = ()  # Those of a word, if it has several.
    is_literal: bool = False  # A drawn shape has neither a fringe nor a shadow.
    matte: Matte | None = None  # If its user gave a soft mask.
    spared: Region = NOTHING  # Its user has left this out, so it is no part of its shadow either.
    selected: "Subject | None" = None  # What it was before its leftovers joined it.
    _glimpses: Memo[Trace | None] = field(default_factory=Memo, init=False)
    _shadows: Memo[Shadow | None] = field(default_factory=lambda: Memo(2), init=False)

    @lazy
    def id(self) -> str:
        parts = [self.region, *filter(None, [self.core]), *self.matches]
        parts += [self.spared] if self.spared.box else []
        pixels = [one for part in parts for one in (part.box, part.mask)]
        pixels += [self.matte.box, self.matte.opacity] if self.matte else []
        return f"{'shape' if self.is_literal else 'element'}-{digest(*pixels)[:12]}"

    @property
    def own(self) -> Region:
        """What was selected, which gives the element its mask and its blob."""
        return self.core or self.region

    @property
    def apart(self) -> list["Subject"]:
        """Each group of matches that touch, for it has a ground and a shadow of its own."""
        return self._groups or [self]  # Kept, that list would be a cycle which holds the picture.

    @lazy
    def _groups(self) -> list["Subject"]:
        groups = separate(self.region, self.matches) if self.matches else []
        if len(groups) < 2:
            return []
        earlier = self.selected.apart if self.selected else []
        selected = [
            max(earlier, key=lambda one: shared(one.region, own), default=None) for own in groups
        ]
        return [
            Subject(self.picture, one, self.models, spared=self.spared, selected=before)
            for one, before in zip(groups, selected, strict=True)
        ]

    @lazy
    def blob(self) -> Ellipse:
        return fit_blob(self.own)

    @lazy
    def outline(self) -> Outline:
        if self.is_literal:
            return Outline.exact(self.picture, self.region)
        return Outline.of(self.picture, self.region, self.matte)

    @lazy
    def vacated(self) -> Region:
        return self.outline.vacated

    @lazy
    def cutout(self) -> Cutout:
        if self.is_literal:
            box = self.outline.box
            return Cutout(self.picture.rgba(box), self.region.over(box).astype(np.float32))
        return extract(self.picture, self.outline)

    def glimpse(self) -> Trace | None:
        """The things and shadows around it. A few leftovers are not worth another look."""
        if self.selected and self.selected.region.box.is_like(self.region.box):
            return self.selected.glimpse()
        return self._glimpses.get(None, partial(glimpse_at, self.picture, self.region, self.models))

    def shadow(self, pointer: Pointer | None = None) -> Shadow | None:
        if self.is_literal and pointer is None:
            return None

        def find() -> Shadow | None:
            found = find_shadow(self.picture, self.region, pointer, self.models, self.glimpse)
            return (
                found.sparing(self.spared) if found and self.spared.box and not pointer else found
            )

        return self._shadows.get(pointer, find)

    def shade(self, pointer: Pointer | None = None) -> Region:
        """Where its shadow shows."""
        if not ((shadow := self.shadow(pointer)) and (box := shadow.box & self.picture.box)):
            return NOTHING
        return without(Region.of(shadow.over(box).max(axis=2) > _FAINTEST, box), self.region)


@dataclass(frozen=True, eq=False, kw_only=True)
class Layer:
    origin: Subject | None  # Where in the photo it came from, unless it was added.
    content: Subject | Cutout | None  # What it shows. A duplicate has a subject, but no origin.
    transform: Affine = field(default_factory=lambda: np.eye(3))  # From the content's picture.
    blob: Ellipse
    names: frozenset[str] = frozenset()
    seed: int | None = None
    prompt: str | None = None
    shadow: ShadowMode = "auto"
    pointer: Pointer | None = None  # To the shadow that it has in the photo.
    look: Look = field(default_factory=lambda: defaults_of(Look))
    is_replacement: bool = False  # Its names are then those of what is gone.
    steering: Steering = field(default_factory=Steering)
    selection: Selection | None = None  # The last that meant its source.
    vicinity: Vicinity = field(default_factory=Vicinity)  # Its source's, once that has left.
    around: Around = field(default_factory=Around)  # The user's corrections of that.
    lies_over: frozenset[Retouch] = frozenset()  # Those that were made before it came.
    left_after: frozenset[Retouch] = frozenset()  # And before it left its place.

    @classmethod
    def lifted(cls, subject: Subject) -> Self:
        return cls(origin=subject, content=subject, blob=subject.blob)

    @classmethod
    def added(cls, cutout: Cutout) -> Self:
        return cls(origin=None, content=cutout, blob=fit_blob(cutout.region))

    @property
    def is_in_place(self) -> bool:
        return self.content is self.origin and np.allclose(self.transform, np.eye(3), atol=1e-6)

    @property
    def healed_before(self) -> frozenset[Retouch]:
        """Its fill must not copy what these have painted out."""
        return frozenset(one for one in self.left_after if one.paint.hides)

    @property
    def is_reshadowed(self) -> bool:
        """Whether its shadow changes even if it stays where it is."""
        if self.shadow == "auto":
            return self.look["light"] is not None or self.adjusts(ShadowLook)
        return self.shadow != "keep"

    @property
    def is_untouched(self) -> bool:
        return self.is_in_place and not (self.adjusts(Tone) or self.is_reshadowed)

    @property
    def source(self) -> Subject | None:
        """The thing in the photo that it is, replaces or copies."""
        return self.content if isinstance(self.content, Subject) else self.origin

    @property
    def foot(self) -> Point:
        """The middle of its base, at its lowest. What was removed has only its blob."""
        if self.content is None:
            return self.blob.cx, self.blob.box.y1 - 1
        x, y = map_points(self.transform, self.content.region.outline).T
        base = x[y >= y.max() - _BASE * np.ptp(y)]
        swelling = (np.abs(self.transform[1, :2]).sum() - 1) / 2  # Of its lowest pixel.
        return float(base.min() + base.max()) / 2, float(y.max() + swelling)

    @property
    def box(self) -> Box:
        return self.content.region.box.mapped(self.transform) if self.content else Box(0, 0, 0, 0)

    @property
    def old_shadow(self) -> Shadow | None:
        """The one that its source has in the photo."""
        return self.source.shadow(self.pointer) if self.source and self.shadow != "keep" else None

    @property
    def apart(self) -> list[Self]:
        """Matches that are removed leave a hole each. Anything else is one element."""
        if self.origin is None or self.content or self.pointer:
            return [self]
        return [replace(self, origin=part) for part in self.origin.apart]

    def adjusts(self, group: type[Tone | ShadowLook]) -> bool:
        return not defaults_of(group).items() <= self.look.items()

    def left_behind(self) -> tuple[Region, Shadow | None]:
        """The hole and the shadow at its origin. Both at once, as neither keeps all cores busy."""
        origin = self.origin
        assert origin is not None
        for_each(call, [lambda: self.old_shadow, lambda: origin.vacated])
        return origin.vacated, self.old_shadow

    def mapped(self, transform: Affine) -> Self:
        return replace(self, transform=transform @ self.transform, blob=self.blob.mapped(transform))

    def moved(
        self,
        to: Point | None = None,
        scale: float | Point | None = None,
        rotate: float | None = None,
    ) -> Self:
        """Scale along the photo's axes, then turn, about the blob's centre, which goes `to`."""
        linear = rotation(rotate or 0) * (scale or (1, 1))
        return self.mapped(affine(linear, self.blob.centre, to or self.blob.centre))

    def standing_at(self, foot: Point) -> Self:
        return self.mapped(translation(*np.subtract(foot, self.foot)))

    def duplicate(self) -> Self:
        pointer = self.pointer if isinstance(self.content, Subject) else None
        shadow = "auto" if self.shadow == "keep" else self.shadow
        unnamed = replace(self, origin=None, names=frozenset(), is_replacement=False)
        return replace(unnamed, pointer=pointer, shadow=shadow)

    def showing(self, cutout: Cutout, inside: Ellipse, angle: float | None) -> Self:
        transform = fit_inside(cutout.region, inside, angle=angle)
        return replace(self, content=cutout, transform=transform, blob=inside)


@dataclass(frozen=True)
class Stack:
    """Back to front. A layer keeps its place through later edits, unless sent `behind`."""

    layers: tuple[Layer, ...] = ()
    retouches: tuple[Retouch, ...] = ()  # In order, on top of the layers.
    skipped: tuple[Edit, ...] = ()  # Because their things aren't in the photo.

    def __contains__(self, name: str) -> bool:
        return any(name in layer.names for layer in self.layers)

    @property
    def departed(self) -> list[Subject]:
        """The things that have left their places in the photo."""
        return [layer.origin for layer in self.layers if layer.origin and not layer.is_in_place]

    def named(self, name: str) -> Layer:
        return next(layer for layer in self.layers if name in layer.names)

    def lifted_from(self, subject: Subject) -> Layer | None:
        for layer in self.layers:
            if layer.origin and subject in (layer.origin, layer.origin.selected):
                return layer
        return None

    def reselected(self, subject: Subject) -> "Stack":
        """A thing that was lifted only to hide another gives way to a new selection of it."""
        same = [
            layer
            for layer in self.layers
            if layer.origin and layer.is_untouched and not layer.names
            if shared(layer.origin.region, subject.region) > _MOSTLY * layer.origin.region.area
        ]
        if not same or self.lifted_from(subject):
            return self
        kept = (layer for layer in self.layers if layer not in same[:-1])
        layers = (Layer.lifted(subject) if layer is same[-1] else layer for layer in kept)
        return replace(self, layers=tuple(layers))

    def over(self, layer: Layer) -> "Stack":
        """With a layer that stays where it is, under whatever has been laid on the photo."""
        return self if layer in self.layers else replace(self, layers=(layer, *self.layers))

    def retouched(
        self, retouch: Retouch, under: Sequence[str], after: Sequence[str] | None
    ) -> "Stack":
        def ordered(layer: Layer) -> Layer:
            if layer.names & {*under}:
                layer = replace(layer, lies_over=layer.lies_over | {retouch})
            if after is not None and layer.names.isdisjoint(after):
                layer = replace(layer, left_after=layer.left_after | {retouch})
            return layer

        layers = tuple(map(ordered, self.layers))
        return replace(self, layers=layers, retouches=(*self.retouches, retouch))

    def before(self, retouch: int, hidden: Sequence[int]) -> "Stack":
        """As a retouch found it: without later ones, or the elements that came to lie over it."""
        layers = (
            replace(one, content=None, prompt="", lies_over=frozenset())
            if number in hidden
            else one
            for number, one in enumerate(self.layers)
        )
        return Stack(tuple(layers), self.retouches[:retouch])

    def reseeded(self, seed: int, name: str | None) -> "Stack":
        """With that seed for the element of this name, or else with no element's own."""
        layers = (
            replace(one, seed=seed if name else None) if not name or name in one.names else one
            for one in self.layers
        )
        return replace(self, layers=tuple(layers))

    def updated(self, old: Layer | None, new: Layer, behind: Sequence[Layer] = ()) -> "Stack":
        layers = [layer for layer in self.layers if layer is not old]
        if any(taken := layer.names & new.names for layer in layers):
            raise BlobsmithError(f"the id {min(taken)!r} already names another element")
        if old in behind:
            raise BlobsmithError("an element cannot go behind itself")
        place = self.layers.index(old) if old in self.layers else len(layers)
        layers.insert(min([place, *map(layers.index, behind)]), new)
        return replace(self, layers=tuple(layers))
