"""Edits are checked and carried out here, and nowhere else, to give a stack of layers."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from functools import reduce
from itertools import chain, count
from typing import cast

from blobsmith.blobs.ellipse import Ellipse
from blobsmith.edits.kinds import Edit, NameOrSelection, Retouching
from blobsmith.edits.options import Around, Depth, Look, NewThing, OwnShadow, Pose, Shape
from blobsmith.edits.selection import NotThereError, Selection
from blobsmith.engines.contract import Steering
from blobsmith.errors import BlobsmithError
from blobsmith.geometry import Box, Point, Region, union
from blobsmith.memo import Memo
from blobsmith.notes import note
from blobsmith.photo import Photo
from blobsmith.photo.cutout import Cutout
from blobsmith.rendering.stack import Layer, Stack, Subject
from blobsmith.retouching.retouch import Retouch
from blobsmith.scene.element_pictures import import_element, read_element
from blobsmith.scene.fill_inputs import SteeringReader
from blobsmith.scene.hand import LayerHand
from blobsmith.scene.neighbours import Neighbours, note_cut_edges
from blobsmith.scene.retouches import retouch_of
from blobsmith.scene.surroundings import Setting
from blobsmith.scene.vicinities import Surveyor
from blobsmith.selection.masks import read_masks
from blobsmith.selection.selector import Selector
from blobsmith.selection.shapes import left_out
from blobsmith.selection.soft_masks import matte_of
from blobsmith.shadows.pointer import Pointer
from blobsmith.validation import ImageSource, identity_of, map_images


class Editor:
    """Carries out edits on one photo, and remembers what it has selected and imported.

    A wary one refuses selections that look like slips, for users who don't see them first.
    """

    def __init__(self, photo: Photo, selector: Selector, *, is_wary: bool = False) -> None:
        self.photo, self.selector, self._is_wary = photo, selector, is_wary
        self._selected, self._subjects = Memo[Subject](math.inf), dict[str, Subject]()
        self._pictures, self._cutouts = Memo[Photo](math.inf), Memo[Cutout](math.inf)
        self._pointers, self._steering = Memo[Pointer](math.inf), SteeringReader(photo)
        self.setting, self.surveyor = Setting(photo, selector), Surveyor(selector)
        self._retouches = Memo[Retouch](math.inf)

    @property
    def _neighbours(self) -> Neighbours:
        """Not kept, since the cycle would hold the photo's pixels until the next collection."""
        return Neighbours(self.setting, self.subject)

    def subject(self, selection: Selection) -> Subject:
        """Selections that give the same pixels give the same subject."""

        def select() -> Subject:
            framed = selection.for_frame(self.photo.box)
            found = self.selector.pick(self.photo, framed, is_wary=self._is_wary)
            subject = Subject(
                self.photo,
                union([found.region, found.attached]),
                self.selector.models,
                core=found.region if found.attached.box else None,
                matches=found.matches if len(found.matches) > 1 else (),
                is_literal=selection.is_literal,
                matte=matte_of(framed, self.photo.box),
                spared=left_out(framed.model_copy(update={"not_rect": ()}), self.photo.box),
            )
            return self._subjects.setdefault(subject.id, subject)

        return self._selected.get(map_images(selection, identity_of), select)

    def apply_all(self, edits: Sequence[Edit], stack: Stack) -> Stack:
        """Whatever can be refused without a model is refused before the first one loads."""
        names = {name for layer in stack.layers for name in layer.names}
        names |= {edit.id for edit in stack.skipped if edit.id is not None}
        for number, edit in enumerate(edits, 1):
            with _blaming(number, len(edits)):
                self._check(edit, names)
            if edit.id is not None:
                names.add(edit.id)
        for number, edit in enumerate(edits, 1):
            with _blaming(number, len(edits)):
                if reason := self._why_absent(edit.thing, stack):
                    which = "the edit" if len(edits) == 1 else f"edit {number}"
                    note(f"skipped {which}: {reason}", "skipped")
                    stack = replace(stack, skipped=(*stack.skipped, edit))
                elif isinstance(edit, Retouching):
                    stack = stack.retouched(self._retouch(edit, stack), edit.under, edit.after)
                else:
                    stack = self._apply(edit, stack)
        return stack

    def _check(self, edit: Edit, names: set[str]) -> None:
        for name in edit.names_used:
            if name not in names:
                raise BlobsmithError(f"no earlier edit has the id {name!r}")
        if isinstance(edit, Retouching):
            with suppress(NotThereError) if edit.select.optional else nullcontext():
                self._retouch(edit, Stack())
            return
        for click in chain(*cast(dict[str, Sequence[Point]], edit.of(Around)).values()):
            Selection(at=click).check_inside(self.photo.box)
        picture = self._picture(edit.element) if edit.of(NewThing) else self.photo
        if not self._farthest_reach(edit, picture) & self.photo.box:
            raise self._off_the_photo()
        self._pointer(edit)
        self._steering.check(edit)
        for selection in edit.thing, _in_front(edit):
            if isinstance(selection, Selection):
                with suppress(NotThereError) if selection.optional else nullcontext():
                    self.selector.check(self.photo, selection.for_frame(self.photo.box))
                    left_out(selection, self.photo.box)
                    if not selection.needs_models:
                        self.subject(selection)

    def _why_absent(self, thing: NameOrSelection | None, stack: Stack) -> str | None:
        """Only an optional selection may be absent, and with it the name that it was to have."""
        if isinstance(thing, str) and thing not in stack:
            return f"{thing!r} isn't there"
        if isinstance(thing, Selection) and thing.optional:
            try:
                self.subject(thing)
            except NotThereError as error:
                return error.finding
        return None

    def _retouch(self, edit: Retouching, stack: Stack) -> Retouch:
        """The same edit gives the same retouch, which remembers what it has painted."""

        def make() -> Retouch:
            steering = self._steering.updated(Steering(), edit)
            return retouch_of(edit, self.subject(edit.select), steering)

        key = map_images(edit, identity_of)
        repeats = (self._retouches.get((key, number), make) for number in count())
        return next(one for one in repeats if one not in stack.retouches)

    def _apply(self, edit: Edit, stack: Stack) -> Stack:
        edit.act(hand := LayerHand(stack, self.setting, self.subject, self._cutout))
        stack, old, new = hand.stack, hand.old, hand.layer
        if new.content and not new.box & self.photo.box:
            raise self._off_the_photo()
        if new.content and max(new.box.shape) <= 2 and max(new.blob.a, new.blob.b) < 0.5:
            raise BlobsmithError("the element would be smaller than a pixel")
        if old is None or new.content is not old.content or new.blob != old.blob:
            new = replace(new, lies_over=frozenset(stack.retouches))
        if old and old.is_in_place:
            new = replace(new, left_after=frozenset(stack.retouches))
        front, pose = list[Layer](), edit.of(Pose)
        if reason := self._why_absent(thing := _in_front(edit), stack):
            note(f"the element goes behind nothing: {reason}", "skipped")
        elif thing is not None:
            front = [hand.layer_of(thing, stack.over(old) if old else stack)]
            stack = stack.over(front[0])
        if pose.get("behind_nearer", "foot" in pose):
            front += [one for one in self._neighbours.in_front_of(new, stack) if one is not old]
        self._note_what_is_missing(new := self._with_options(new, edit), edit)
        return reduce(Stack.over, front, stack).updated(old, new, front)

    def _with_options(self, layer: Layer, edit: Edit) -> Layer:
        look = edit.of(Look)
        layer = replace(
            layer,
            names=layer.names if edit.id is None else layer.names | {edit.id},
            seed=layer.seed if edit.seed is None else edit.seed,
            prompt=layer.prompt if edit.prompt is None else edit.prompt,
            # A light is a wish for a shadow, whatever an earlier edit chose.
            shadow=edit.shadow or ("auto" if "light" in look else layer.shadow),
            look=layer.look | look,
            around=layer.around | edit.of(Around),
            steering=self._steering.updated(layer.steering, edit),
        )
        if isinstance(edit.thing, Selection):
            layer = replace(layer, selection=edit.thing.for_frame(self.photo.box))
        layer = self.surveyor.surveyed(layer)
        return _pointing(layer, pointer) if (pointer := self._pointer(edit)) else layer

    def _note_what_is_missing(self, layer: Layer, edit: Edit) -> None:
        thing = layer.content
        if isinstance(thing, Subject) and not (thing.is_literal or layer.is_in_place):
            note_cut_edges(layer)
            if isinstance(edit.thing, Selection) and edit.thing.needs_models:
                self._neighbours.note_bites(thing, layer.vicinity.neighbours)

    def _pointer(self, edit: Edit) -> Pointer | None:
        """The same clicks or mask give the same pointer, so their shadow is measured once."""
        if not edit.of(OwnShadow) or (not edit.shadow_at and edit.shadow_mask is None):
            return None
        pointing = Selection(at=edit.shadow_at or (), mask=edit.shadow_mask)

        def read() -> Pointer:
            pointing.check_inside(self.photo.box)
            if pointing.mask is None:
                return Pointer(at=pointing.at)
            return Pointer(mask=Region.of(read_masks(pointing.mask, self.photo.box)))

        return self._pointers.get(map_images(pointing, identity_of), read)

    def _picture(self, source: ImageSource) -> Photo:
        return self._pictures.get(identity_of(source), lambda: read_element(source))

    def _cutout(self, source: ImageSource) -> Cutout:
        picture = self._picture(source)
        return self._cutouts.get(
            picture, lambda: import_element(picture, self.photo, self.selector)
        )

    def _farthest_reach(self, edit: Edit, picture: Photo) -> Box:
        """A box that holds the element after the edit, whatever its shape turns out to be."""
        pose = edit.of(Pose)
        scale = max(edit.scale) if "scale" in pose else 1
        if "ellipse" in pose:
            return Ellipse(*edit.ellipse).scaled(max(scale, 1)).box.grown(1)
        if isinstance(edit.thing, str):
            return self.photo.box
        radius = math.ceil(scale * math.hypot(*picture.box.shape))
        if place := pose.get("to") or pose.get("foot"):
            x, y = map(round, place)
            return Box(x, y, x + 1, y + 1).grown(radius)
        dx, dy = map(round, pose.get("by", (0, 0)))
        return self.photo.box.shifted(dx, dy).grown(radius if edit.of(Shape) else 0)

    def _off_the_photo(self) -> BlobsmithError:
        height, width = self.photo.box.shape
        return BlobsmithError(f"the target lies wholly off the photo, which is {width}×{height}")


def _in_front(edit: Edit) -> NameOrSelection | None:
    """What hides an element comes to no harm, so no selection of it is refused as a slip."""
    thing = edit.behind if edit.of(Depth) else None
    return thing.model_copy(update={"insist": True}) if isinstance(thing, Selection) else thing


def _pointing(layer: Layer, pointer: Pointer) -> Layer:
    if layer.source is None:
        raise BlobsmithError("an added element has no shadow in the photo to point at")
    if pointer.mask and layer.source.region.over(pointer.mask.box)[pointer.mask.mask].all():
        raise BlobsmithError("the shadow's mask marks nothing but the element itself")
    if layer.shadow != "keep":
        layer.source.shadow(pointer)  # A click that misses is refused now, not at every render.
    return replace(layer, pointer=pointer)


@contextmanager
def _blaming(number: int, count: int) -> Iterator[None]:
    try:
        yield
    except BlobsmithError as error:
        if count == 1:
            raise
        raise BlobsmithError(f"edit {number}: {error}") from error
