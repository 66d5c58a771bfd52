"""The original photo plus a list of edits."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from secrets import token_hex
from typing import Any, Literal, Self, Unpack, overload

import numpy as np

from blobsmith.arrays import Mask, Pixels, Rgba, Srgb
from blobsmith.blobs.ellipse import Ellipse
from blobsmith.edits.declaration import options_of
from blobsmith.edits.engine_kinds import check_engine
from blobsmith.edits.engines import EngineSettings
from blobsmith.edits.kinds import (
    Add,
    Duplicate,
    Edit,
    Heal,
    Move,
    Refill,
    Remove,
    Replace,
    Resize,
    Restore,
    Rotate,
)
from blobsmith.edits.options import (
    EDIT_OPTIONS,
    AddOptions,
    Doubts,
    DuplicateOptions,
    Healing,
    InPlaceOptions,
    MoveOptions,
    Painted,
    Picture,
    Refilling,
    RemoveOptions,
    ReplaceOptions,
    Restoring,
    Scale,
    What,
)
from blobsmith.edits.recipe import Recipe, check_honoured
from blobsmith.edits.selection import NotThereError, Selection
from blobsmith.engines import make_engine
from blobsmith.engines.contract import Engine
from blobsmith.errors import BlobsmithError
from blobsmith.geometry import Box, Region
from blobsmith.memo import Memo
from blobsmith.models.store import GuideName, Models
from blobsmith.notes import Notes, joined, note, taking_notes
from blobsmith.photo import Photo, read_photo
from blobsmith.photo.metadata.privacy import as_chosen
from blobsmith.progress import Progress, no_progress
from blobsmith.rendering.render import Rendering
from blobsmith.rendering.result import Result
from blobsmith.rendering.stack import Stack, Subject
from blobsmith.scene.editor import Editor
from blobsmith.scene.element_pictures import export_element
from blobsmith.scene.fill_inputs import trimmed_plate
from blobsmith.scene.preview import draw_preview
from blobsmith.scene.tally import tally_of
from blobsmith.selection.masks import with_masks_read
from blobsmith.selection.selector import Selector
from blobsmith.validation import check_models, check_seed, one_line_errors


@dataclass(frozen=True, eq=False)
class Element:
    """Something selected or added. `blob` and `mask` tell where it was at that moment."""

    id: str
    blob: Ellipse
    selection: Selection | None = field(default=None, repr=False)
    _place: tuple[Region, Box] | None = field(default=None, repr=False)
    matches: tuple[Region, ...] = field(default=(), repr=False)  # From left to right.

    @property
    def mask(self) -> Mask:
        """The selected pixels, at the photo's size."""
        if self._place is None:
            raise BlobsmithError("an added element has no mask in the original photo")
        region, photo = self._place
        return region.over(photo)


class Scene:
    """Edits are only recorded. Every render starts again from the original photo.

    An edit that is refused raises `BlobsmithError` and leaves the scene as it was.
    """

    def __init__(
        self,
        photo: Photo | Pixels,
        *,
        selector_model: str | None = None,
        detector_model: str | None = None,
        device: str | None = None,
        models: Models | None = None,
    ) -> None:
        check_models(selector_model=selector_model, detector_model=detector_model)
        self.photo = photo if isinstance(photo, Photo) else Photo(np.array(photo))
        self.edits: tuple[Edit, ...] = ()
        self.notes: Notes = self.photo.notes  # From reading, selecting and bringing in elements.
        self._stack = Stack()
        selector = Selector(models or Models(selector_model, detector_model, device))
        self._editor = Editor(self.photo, selector, is_wary=True)
        self._applied = Recipe(edits=())  # The last one, for its engine, seed and metadata.
        self._engines, self._guides_used = Memo[Engine](), set[GuideName]()

    @classmethod
    def open(
        cls,
        path: str | Path,
        *,
        selector_model: str | None = None,
        detector_model: str | None = None,
        device: str | None = None,
    ) -> Self:
        return cls(
            read_photo(Path(path)),
            selector_model=selector_model,
            detector_model=detector_model,
            device=device,
        )

    @property
    def blobs(self) -> list[Ellipse]:
        """Where the edited elements now are, back to front."""
        return [layer.blob for layer in self._stack.layers if layer.content]

    @property
    def skipped(self) -> tuple[Edit, ...]:
        """Those of `edits` that do nothing, because their optional things aren't in the photo."""
        return self._stack.skipped

    @property
    def tally(self) -> dict[str, int]:
        """How many things its edits have "removed", "moved" and so on."""
        return tally_of(self._stack)

    def copy(self) -> Self:
        """A scene to edit separately. It shares this one's models and finished work."""
        return copy(self)

    @overload
    def select(
        self, *, optional: Literal[False] = False, insist: bool = False, **what: Unpack[What]
    ) -> Element: ...

    @overload
    def select(
        self, *, optional: bool, insist: bool = False, **what: Unpack[What]
    ) -> Element | None: ...

    def select(
        self, *, optional: bool = False, insist: bool = False, **what: Unpack[What]
    ) -> Element | None:
        """Pick out something in the original photo. If it is `optional` and absent, None."""
        with one_line_errors():
            selection = Selection(optional=optional, insist=insist, **what)
        with self._keeping_notes():
            try:
                selection = with_masks_read(selection, self.photo.box)
                subject = self._editor.subject(selection)
            except NotThereError as error:
                if not optional:
                    raise
                note(f"selected nothing: {error.finding}", "skipped")
                return None
        place, matches = (subject.own, self.photo.box), subject.matches or (subject.own,)
        return Element(subject.id, subject.blob, selection, place, matches)

    def cut_out(self, element: Element) -> Rgba:
        """A selected element as sRGB on transparency, to `add` to this scene or another."""
        return export_element(self._subject(element, "cut out").cutout, self.photo)

    def preview(self, element: Element) -> Srgb:
        """The photo, with a selected element's outline, blob, shadow and numbered matches."""
        with self._keeping_notes():
            selected = self._subject(element, "previewed")
            surveyor = self._editor.surveyor
            vicinity = surveyor.vicinity(selected, element.selection)
            return draw_preview(surveyor.whole(selected, vicinity))

    def move(self, element: Element, **options: Unpack[MoveOptions]) -> Element:
        """Shift it `by` an offset, centre it on `to`, stand it on `foot`, or fill `ellipse`."""
        return self._change(Move, element, options)

    def duplicate(self, element: Element, **options: Unpack[DuplicateOptions]) -> Element:
        """Like `move`, but it is a copy that goes. Returns the copy."""
        return self._introduce(Duplicate, options, self._reference(element))

    def resize(self, element: Element, scale: Scale, **options: Unpack[InPlaceOptions]) -> Element:
        return self._change(Resize, element, {"scale": scale, **options})

    def rotate(
        self, element: Element, degrees: float, **options: Unpack[InPlaceOptions]
    ) -> Element:
        """Turn clockwise about the blob's centre."""
        return self._change(Rotate, element, dict(rotate=degrees, **options))

    def remove(self, element: Element, **options: Unpack[RemoveOptions]) -> None:
        self._change(Remove, element, options)

    def replace(self, old: Element, element: Picture, **options: Unpack[ReplaceOptions]) -> Element:
        """Stand a picture of a new `element` where the old one stood, or fit it in `ellipse`."""
        return self._change(Replace, old, {"element": element, **options})

    def add(self, element: Picture, **options: Unpack[AddOptions]) -> Element:
        """Centre a picture of a new `element` on `to`, stand it on `foot`, or fill `ellipse`."""
        return self._introduce(Add, options, {"element": element})

    def heal(self, **options: Unpack[Healing]) -> None:
        """Redraw these pixels of the picture as it now shows, or copy those at `source`."""
        self._retouch(Heal, options)

    def restore(self, **options: Unpack[Restoring]) -> None:
        """Bring the original back in these pixels."""
        self._retouch(Restore, options)

    def refill(self, element: Element | None = None, **options: Unpack[Refilling]) -> None:
        """Paint in these pixels what another `seed` gives, for one element or for all."""
        self._retouch(Refill, options, fill_of=element and element.id)

    def apply(self, recipe: Recipe | str | Path) -> None:
        """Add all of a recipe's edits, or none. Its engine and seed become the scene's own."""
        recipe = recipe if isinstance(recipe, Recipe) else Recipe.load(recipe)
        self._extend(recipe.edits)
        self._applied = recipe

    def recipe(
        self, *, engine: str | EngineSettings | None = None, seed: int | None = None
    ) -> Recipe:
        """The edits so far, with the engine's settings, to save or to apply to another photo."""
        engine = self._applied.engine_settings() if engine is None else engine
        settings = check_engine(engine).settings() if isinstance(engine, str) else engine
        seed, metadata = self._applied.seed if seed is None else seed, self._applied.metadata
        guide = self._applied.guide or min(self._guides_used, default=None)
        with one_line_errors():
            recipe = Recipe(seed=seed, metadata=metadata, guide=guide, edits=self.edits)
            recipe = recipe.for_engine(settings)
        return recipe.trimming(partial(trimmed_plate, self.photo, self._stack))

    def render(
        self,
        engine: str | EngineSettings | Engine | None = None,
        *,
        seed: int | None = None,
        progress: Progress | None = None,
    ) -> Result:
        """The same scene and seed give the same pixels."""
        engine = self._applied.engine_settings() if engine is None else engine
        seed = check_seed(self._applied.seed if seed is None else seed)
        guide = self._applied.guide
        models = replace(self._editor.selector.models, guide=guide, guides_used=self._guides_used)
        with taking_notes() as notes:
            if isinstance(engine, str | EngineSettings):  # Kept, with the work that it has done.
                check_honoured(self.edits, engine)
                engine = self._engines.get((engine, guide), partial(make_engine, engine, models))
            sightings = self._editor.setting.sightings
            rendering = Rendering(self.photo, self._stack, engine, seed, models, sightings)
            result = rendering.finished(progress or no_progress)
        if (choice := self._applied.metadata) != "keep":
            metadata = as_chosen(result.photo.metadata, choice)
            result = replace(result, photo=replace(result.photo, metadata=metadata))
        return replace(result, notes=joined(self.notes, notes))

    def _subject(self, element: Element, use: str) -> Subject:
        if not isinstance(element, Element) or element.selection is None:
            raise BlobsmithError(f"only an element selected in the photo can be {use}")
        return self._editor.subject(element.selection)

    def _change(self, kind: type[Edit], element: Element, options: Mapping[str, Any]) -> Element:
        self._record(kind, options, self._reference(element))
        return element

    def _introduce(
        self, kind: type[Edit], options: Mapping[str, Any], source: dict[str, Any]
    ) -> Element:
        name = f"added-{token_hex(6)}"
        self._record(kind, options, source | {"id": name})
        return Element(name, self._stack.named(name).blob)

    def _retouch(self, kind: type[Edit], options: Mapping[str, Any], **own: Any) -> None:
        what = {key: options[key] for key in options if key in options_of(Painted, Doubts)}
        with one_line_errors():
            selection = with_masks_read(Selection(**what), self.photo.box)
        rest = {key: options[key] for key in options if key not in what}
        self._record(kind, rest, {"select": selection, **own})

    def _record(self, kind: type[Edit], options: Mapping[str, Any], own: dict[str, Any]) -> None:
        if unknown := options.keys() - EDIT_OPTIONS.keys():  # Python doesn't check a TypedDict.
            raise TypeError(f"got an unexpected keyword argument {min(unknown)!r}")
        if (behind := options.get("behind")) is not None:
            reference = self._reference(behind)
            own = own | {"behind": reference.get("select") or reference["target"]}
        with one_line_errors():
            edit = kind.model_validate({**options, **own})
        self._extend([edit])

    def _reference(self, element: Element) -> dict[str, Any]:
        if not isinstance(element, Element):
            raise BlobsmithError(f"expected an element from select or add, got {type(element)}")
        if element.id in self._stack or element.selection is None:
            return {"target": element.id}
        return {"select": element.selection, "id": element.id}

    def _extend(self, edits: Sequence[Edit]) -> None:
        with self._keeping_notes():
            self._stack = self._editor.apply_all(edits, self._stack)
        self.edits += tuple(edits)

    @contextmanager
    def _keeping_notes(self) -> Iterator[None]:
        with taking_notes() as notes:
            yield
        self.notes = joined(self.notes, notes)
