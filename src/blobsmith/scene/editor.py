"""What each edit does to the stack of layers."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from functools import reduce

from blobsmith.blobs.ellipse import Ellipse
from blobsmith.edits.kinds import (
    Add,
    Duplicate,
    Edit,
    Move,
    Remove,
    Replace,
    Resize,
    Rotate,
    insisting,
)
from blobsmith.edits.selection import NotThereError, Selection
from blobsmith.errors import BlobsmithError
from blobsmith.geometry import Box, Region
from blobsmith.memo import Memo
from blobsmith.notes import note
from blobsmith.photo import Photo
from blobsmith.photo.cutout import Cutout
from blobsmith.rendering.stack import Layer, Stack, Subject
from blobsmith.scene import poses
from blobsmith.scene.element_pictures import import_element, read_element
from blobsmith.scene.fill_inputs import Retoucher
from blobsmith.scene.neighbours import Neighbours, note_cut_edges
from blobsmith.scene.surroundings import Setting
from blobsmith.selection.masks import read_masks
from blobsmith.selection.regions import union
from blobsmith.selection.selector import Selector
from blobsmith.selection.shapes import left_out
from blobsmith.shadows.light import Light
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
        self._pointers, self._retoucher = Memo[Pointer](math.inf), Retoucher(photo)
        self.setting = Setting(photo, selector)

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
            )
            return self._subjects.setdefault(subject.id, subject)

        return self._selected.get(map_images(selection, identity_of), select)

    def apply_all(self, edits: Sequence[Edit], stack: Stack) -> Stack:
        """Whatever can be refused without a model is refused before the first one loads."""
        names = {name for layer in stack.layers for name in layer.names}
        names |= {edit.id for edit in stack.skipped if edit.id is not None}
        for number, edit in enumerate(edits, 1):
            with _blaming(number, len(edits)):
                self._check(insisting(edit, "behind"), names)  # What hides it is not harmed.
            if edit.id is not None:
                names.add(edit.id)
        for number, edit in enumerate(edits, 1):
            with _blaming(number, len(edits)):
                thing = None if isinstance(edit, Add) else edit.select or edit.target
                if reason := self._why_absent(thing, stack):
                    note(
                        f"skipped {'the edit' if len(edits) == 1 else f'edit {number}'}: {reason}",
                        "skipped",
                    )
                    stack = replace(stack, skipped=(*stack.skipped, edit))
                else:
                    stack = self._apply(insisting(edit, "behind"), stack)
        return stack

    def _check(self, edit: Edit, names: set[str]) -> None:
        for name in (getattr(edit, "target", None), edit.behind):
            if isinstance(name, str) and name not in names:
                raise BlobsmithError(f"no earlier edit has the id {name!r}")
        if isinstance(edit, Add | Replace):
            self._picture(edit.element)
        if (
            isinstance(edit, Add | Move | Replace | Duplicate)
            and not self._farthest_reach(edit) & self.photo.box
        ):
            raise self._off_the_photo()
        self._pointer(edit)
        self._retoucher.check(edit)
        for selection in (getattr(edit, "select", None), edit.behind):
            if isinstance(selection, Selection):
                with suppress(NotThereError) if selection.optional else nullcontext():
                    self.selector.check(self.photo, selection.for_frame(self.photo.box))
                    left_out(selection, self.photo.box)
                    if not selection.needs_models:
                        self.subject(selection)

    def _why_absent(self, thing: str | Selection | None, stack: Stack) -> str | None:
        """Only an optional selection may be absent, and with it the name that it was to have."""
        if isinstance(thing, str) and thing not in stack:
            return f"{thing!r} isn't there"
        if isinstance(thing, Selection) and thing.optional:
            try:
                self.subject(thing)
            except NotThereError as error:
                return error.finding
        return None

    def _apply(self, edit: Edit, stack: Stack) -> Stack:
        if reason := self._why_absent(edit.behind, stack):
            note(f"the element goes behind nothing: {reason}", "skipped")
            edit = edit.model_copy(update={"behind": None})
        if not isinstance(edit, Add | Duplicate) and edit.select:
            stack = stack.reselected(self.subject(edit.select))
        front = [stack.named(edit.behind)] if isinstance(edit.behind, str) else []
        if isinstance(edit.behind, Selection):
            front = [self._layer_of(edit.behind, stack)]
        stack = reduce(Stack.over, front, stack)
        old, new = self._changed(edit, stack)
        if new.content and not new.box & self.photo.box:
            raise self._off_the_photo()
        if new.content and max(new.box.shape) <= 2 and max(new.blob.a, new.blob.b) < 0.5:
            raise BlobsmithError("the element would be smaller than a pixel")
        if isinstance(edit, Add | Move | Duplicate) and edit.goes_behind_nearer:
            nearer = self._neighbours.in_front_of(new, stack)
            front += [one for one in nearer if one is not old]
        self._note_what_is_missing(new, edit)
        return reduce(Stack.over, front, stack).updated(old, self._with_settings(new, edit), front)

    def _changed(self, edit: Edit, stack: Stack) -> tuple[Layer | None, Layer]:
        """The layer that gives way, if any, and the new one."""
        if isinstance(edit, Add):
            return None, poses.added(self._cutout(edit), edit, self.setting)
        if isinstance(edit, Duplicate) and edit.from_photo and edit.select:
            stack = Stack()
        old = self._layer_of(edit.select, stack) if edit.select else stack.named(edit.target or "")
        match edit:
            case Remove():
                return old, replace(old, content=None)
            case Replace():
                return old, poses.replaced(old, self._cutout(edit), edit, self.setting)
            case _ if old.content is None:
                raise BlobsmithError(f"cannot {edit.op} an element that was removed")
            case Resize():
                return old, old.moved(scale=edit.scale)
            case Rotate():
                return old, old.moved(rotate=edit.rotate)
            case Move():
                return old, poses.moved(old, edit, self.setting)
            case Duplicate():
                return None, poses.moved(old.duplicate(), edit, self.setting)

    def _with_settings(self, layer: Layer, edit: Edit) -> Layer:
        keys = edit.given("seed", "prompt", "shadow", "harmonize", "exposure", "warmth")
        if edit.light and edit.shadow in ("keep", "none", "contact"):
            note(f"the light has no effect with --shadow {edit.shadow}")
        elif edit.light:
            layer = replace(layer, shadow="auto")  # Whatever an earlier edit chose.
        layer = replace(
            layer,
            names=layer.names if edit.id is None else layer.names | {edit.id},
            light=Light(*edit.light) if edit.light else layer.light,
            retouch=self._retoucher.updated(layer.retouch, edit),
            **{key: getattr(edit, key) for key in keys},
        )
        return _pointing(layer, pointer) if (pointer := self._pointer(edit)) else layer

    def _note_what_is_missing(self, layer: Layer, edit: Edit) -> None:
        thing = layer.content
        if isinstance(thing, Subject) and not (thing.is_literal or layer.is_in_place):
            note_cut_edges(layer)
            if not isinstance(edit, Add) and edit.select and edit.select.needs_models:
                self._neighbours.note_bites(thing)

    def _layer_of(self, selection: Selection, stack: Stack) -> Layer:
        subject = self.subject(selection)
        return stack.lifted_from(subject) or Layer.lifted(subject)

    def _pointer(self, edit: Edit) -> Pointer | None:
        """The same clicks or mask give the same pointer, so their shadow is measured once."""
        if isinstance(edit, Add) or not (pointing := edit.pointing):
            return None

        def read() -> Pointer:
            pointing.check_inside(self.photo.box)
            if pointing.mask is None:
                return Pointer(at=pointing.at)
            return Pointer(mask=Region.of(read_masks(pointing.mask, self.photo.box)))

        return self._pointers.get(map_images(pointing, identity_of), read)

    def _picture(self, source: ImageSource) -> Photo:
        return self._pictures.get(identity_of(source), lambda: read_element(source))

    def _cutout(self, edit: Add | Replace) -> Cutout:
        picture = self._picture(edit.element)
        cutout = self._cutouts.get(
            picture, lambda: import_element(picture, self.photo, self.selector)
        )
        return cutout.flipped("yx".index(edit.flip)) if edit.flip else cutout

    def _farthest_reach(self, edit: Add | Move | Replace | Duplicate) -> Box:
        """A box that holds the element after the edit, whatever its shape turns out to be."""
        scale = max(getattr(edit, "scale", None) or (1,))
        if edit.ellipse:
            return Ellipse(*edit.ellipse).scaled(max(scale, 1)).box.grown(1)
        if isinstance(edit, Replace) or getattr(edit, "target", None) is not None:
            return self.photo.box
        picture = self._picture(edit.element) if isinstance(edit, Add) else self.photo
        radius = math.ceil(scale * math.hypot(*picture.box.shape))
        if place := edit.to or edit.foot:
            x, y = map(round, place)
            return Box(x, y, x + 1, y + 1).grown(radius)
        dx, dy = map(round, getattr(edit, "by", None) or (0, 0))
        return self.photo.box.shifted(dx, dy).grown(
            radius if edit.given("scale", "rotate", "flip") else 0
        )

    def _off_the_photo(self) -> BlobsmithError:
        height, width = self.photo.box.shape
        return BlobsmithError(f"the target lies wholly off the photo, which is {width}×{height}")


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
