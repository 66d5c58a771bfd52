"""What each edit does to the stack of layers."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace

from blobsmith.blobs.ellipse import Ellipse
from blobsmith.errors import BlobsmithError
from blobsmith.geometry import Box, Region
from blobsmith.memo import Memo
from blobsmith.notes import note
from blobsmith.photo import Photo
from blobsmith.photo.cutout import Cutout
from blobsmith.scene.edits import Add, Edit, Move, Remove, Replace, Resize, Rotate
from blobsmith.scene.importing import import_element, read_element
from blobsmith.scene.layers import Layer, Stack, Subject
from blobsmith.scene.retouching import Retoucher
from blobsmith.selection.masks import read_mask
from blobsmith.selection.regions import union
from blobsmith.selection.request import NotThereError, Selection
from blobsmith.selection.selector import Selector
from blobsmith.selection.shapes import left_out
from blobsmith.shadows.pointing import Pointer
from blobsmith.validation import ImageSource, identity_of, map_images


class Editor:
    """Carries out edits on one photo, and remembers what it has selected and imported."""

    def __init__(self, photo: Photo, selector: Selector) -> None:
        self.photo, self.selector = photo, selector
        self._selected, self._subjects = Memo[Subject](math.inf), dict[str, Subject]()
        self._pictures, self._cutouts = Memo[Photo](math.inf), Memo[Cutout](math.inf)
        self._pointers, self._retoucher = Memo[Pointer](math.inf), Retoucher(photo)

    def subject(self, selection: Selection) -> Subject:
        """Selections that give the same pixels give the same subject."""

        def select() -> Subject:
            found = self.selector.pick(self.photo, selection)
            subject = Subject(
                self.photo,
                union([found.region, found.attached]),
                self.selector.device,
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
                self._check(edit, names)
            if edit.id is not None:
                names.add(edit.id)
        for number, edit in enumerate(edits, 1):
            with _blaming(number, len(edits)):
                thing = None if isinstance(edit, Add) else edit.select or edit.target
                if reason := self._why_absent(thing, stack):
                    note(f"skipped {'the edit' if len(edits) == 1 else f'edit {number}'}: {reason}")
                    stack = replace(stack, skipped=(*stack.skipped, edit))
                else:
                    stack = self._apply(edit, stack)
        return stack

    def _check(self, edit: Edit, names: set[str]) -> None:
        for name in (getattr(edit, "target", None), edit.behind):
            if isinstance(name, str) and name not in names:
                raise BlobsmithError(f"no earlier edit has the id {name!r}")
        if isinstance(edit, Add | Replace):
            self._picture(edit.element)
        if (
            isinstance(edit, Add | Move | Replace)
            and not self._farthest_reach(edit) & self.photo.box
        ):
            raise self._off_the_photo()
        self._pointer(edit)
        self._retoucher.check(edit)
        for selection in (getattr(edit, "select", None), edit.behind):
            if isinstance(selection, Selection):
                with suppress(NotThereError) if selection.optional else nullcontext():
                    self.selector.check(self.photo, selection)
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
            note(f"the element goes behind nothing: {reason}")
            edit = edit.model_copy(update={"behind": None})
        front = stack.named(edit.behind) if isinstance(edit.behind, str) else None
        if isinstance(edit.behind, Selection):
            front = self._layer_of(edit.behind, stack)
            stack = stack.over(front)
        if isinstance(edit, Add):
            old, new = None, self._add(edit)
        else:
            name, selection = edit.target or "", edit.select
            old = self._layer_of(selection, stack) if selection else stack.named(name)
            new = self._change(old, edit)

        if new.content and not new.box & self.photo.box:
            raise self._off_the_photo()
        if new.content and max(new.box.shape) <= 2 and max(new.blob.a, new.blob.b) < 0.5:
            raise BlobsmithError("the element would be smaller than a pixel")
        if edit.id is not None:
            new = replace(new, names=new.names | {edit.id})
        settings = edit.given("seed", "prompt", "shadow", "harmonize")
        new = replace(new, **{name: getattr(edit, name) for name in settings})
        new = replace(new, retouch=self._retoucher.updated(new.retouch, edit))
        if pointer := self._pointer(edit):
            new = _pointing(new, pointer)
        return stack.updated(old, new, front)

    def _layer_of(self, selection: Selection, stack: Stack) -> Layer:
        subject = self.subject(selection)
        return stack.lifted_from(subject) or Layer.lifted(subject)

    def _add(self, edit: Add) -> Layer:
        cutout = self._cutout(edit.element)
        if edit.ellipse:
            return Layer.added(cutout).showing(cutout, Ellipse(*edit.ellipse), edit.rotate)
        return Layer.added(cutout).moved(edit.to, edit.scale, edit.rotate)

    def _change(self, layer: Layer, edit: Move | Resize | Rotate | Remove | Replace) -> Layer:
        match edit:
            case Remove():
                return replace(layer, content=None)
            case Replace():
                inside = Ellipse(*edit.ellipse) if edit.ellipse else layer.blob
                return layer.showing(self._cutout(edit.element), inside, edit.rotate)
            case _ if layer.content is None:
                raise BlobsmithError(f"cannot {edit.op} an element that was removed")
            case Resize():
                return layer.moved(scale=edit.scale)
            case Rotate():
                return layer.moved(rotate=edit.rotate)
            case Move():
                if edit.ellipse:
                    layer = layer.mapped(layer.blob.onto(Ellipse(*edit.ellipse)))
                to = layer.blob.shifted(*edit.by).centre if edit.by else edit.to
                return layer.moved(to, edit.scale, edit.rotate)

    def _pointer(self, edit: Edit) -> Pointer | None:
        """The same clicks or mask give the same pointer, so their shadow is measured once."""
        if isinstance(edit, Add) or not (pointing := edit.pointing):
            return None

        def read() -> Pointer:
            pointing.check_inside(self.photo.box)
            if pointing.mask is None:
                return Pointer(at=pointing.at)
            return Pointer(mask=Region.of(read_mask(pointing.mask, self.photo.box)))

        return self._pointers.get(map_images(pointing, identity_of), read)

    def _picture(self, source: ImageSource) -> Photo:
        return self._pictures.get(identity_of(source), lambda: read_element(source))

    def _cutout(self, source: ImageSource) -> Cutout:
        picture = self._picture(source)
        return self._cutouts.get(
            picture, lambda: import_element(picture, self.photo, self.selector)
        )

    def _farthest_reach(self, edit: Add | Move | Replace) -> Box:
        """A box that holds the element after the edit, whatever its shape turns out to be."""
        scale = max(getattr(edit, "scale", None) or (1,))
        if edit.ellipse:
            return Ellipse(*edit.ellipse).scaled(max(scale, 1)).box.grown(1)
        if isinstance(edit, Replace) or (isinstance(edit, Move) and edit.target is not None):
            return self.photo.box
        picture = self._picture(edit.element) if isinstance(edit, Add) else self.photo
        radius = math.ceil(scale * math.hypot(*picture.box.shape))
        if edit.to:
            x, y = map(round, edit.to)
            return Box(x, y, x + 1, y + 1).grown(radius)
        dx, dy = map(round, getattr(edit, "by", None) or (0, 0))
        return self.photo.box.shifted(dx, dy).grown(radius if edit.given("scale", "rotate") else 0)

    def _off_the_photo(self) -> BlobsmithError:
        height, width = self.photo.box.shape
        return BlobsmithError(f"the target lies wholly off the photo, which is {width}×{height}")


def _pointing(layer: Layer, pointer: Pointer) -> Layer:
    if layer.origin is None:
        raise BlobsmithError("an added element has no shadow in the photo to point at")
    if pointer.mask and layer.origin.region.over(pointer.mask.box)[pointer.mask.mask].all():
        raise BlobsmithError("the shadow's mask marks nothing but the element itself")
    if layer.shadow != "keep":
        layer.origin.shadow(pointer)  # A click that misses is refused now, not at every render.
    return replace(layer, pointer=pointer)


@contextmanager
def _blaming(number: int, count: int) -> Iterator[None]:
    try:
        yield
    except BlobsmithError as error:
        if count == 1:
            raise
        raise BlobsmithError(f"edit {number}: {error}") from error
