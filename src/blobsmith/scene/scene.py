"""The original photo plus a list of edits."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from secrets import token_hex
from typing import Any, Literal, Self, TypeAlias, TypedDict, Unpack, overload

import numpy as np

from blobsmith.arrays import Mask, Pixels, Rgba, Srgb
from blobsmith.blobs.ellipse import Ellipse
from blobsmith.edits.engines import EngineSettings
from blobsmith.edits.kinds import Add, Duplicate, Edit, Flip, Move, Remove, Replace, Resize, Rotate
from blobsmith.edits.recipe import Recipe, check_honoured
from blobsmith.edits.selection import Attached, NotThereError, Selection
from blobsmith.engines import check_engine, make_engine
from blobsmith.engines.contract import Engine
from blobsmith.errors import BlobsmithError
from blobsmith.geometry import Box, Point, Region
from blobsmith.memo import Memo
from blobsmith.models.store import Models
from blobsmith.notes import Notes, joined, note, taking_notes
from blobsmith.photo import Photo, read_photo
from blobsmith.photo.metadata.privacy import as_chosen
from blobsmith.progress import Progress, no_progress
from blobsmith.rendering.render import Result, render
from blobsmith.rendering.stack import Stack, Subject
from blobsmith.scene.editor import Editor
from blobsmith.scene.element_pictures import export_element
from blobsmith.scene.preview import draw_preview
from blobsmith.selection.masks import with_masks_read
from blobsmith.selection.selector import Selector
from blobsmith.shadows.modes import ShadowMode
from blobsmith.validation import check_seed, one_line_errors

ImageLike: TypeAlias = str | Path | np.ndarray
MasksLike: TypeAlias = ImageLike | Sequence[ImageLike]
ClicksLike: TypeAlias = Sequence[Point] | Point
ShapesLike: TypeAlias = Sequence[Sequence[float]] | Sequence[float]
EllipseLike: TypeAlias = Ellipse | Sequence[float]


class What(TypedDict, total=False):
    """What to select. `docs/selection.md` has examples."""

    at: ClicksLike
    not_at: ClicksLike
    box: ShapesLike | None
    find: str | Sequence[str] | None
    all: bool
    mask: MasksLike | None
    attached: Attached
    rect: ShapesLike
    spot: ShapesLike
    stroke: ShapesLike
    polygon: ShapesLike | Sequence[Sequence[Point]]
    invert: bool
    grow: float
    not_rect: ShapesLike
    not_mask: MasksLike | None
    insist: bool


class Retouching(TypedDict, total=False):
    """How the place that an element leaves is filled. `docs/retouching.md` has examples."""

    fill: str | None
    fill_model: str | Path | None
    protect: MasksLike | None  # A mask of what must not change, nor be copied.
    sample: MasksLike | None  # A mask of the only pixels to copy from.
    plate: ImageLike | None  # Another shot of the scene, without the element.


class Relighting(TypedDict, total=False):
    """How an element is lit where it is put. `docs/placing.md` has examples."""

    light: Point | None  # Where its cast shadow points, and how high the light is, in degrees.
    exposure: float | None
    warmth: float | None


class Changing(Retouching, Relighting, total=False):
    """For an element that leaves one place and takes another."""


@dataclass(frozen=True, eq=False)
class Element:
    """Something selected or added. `blob` and `mask` tell where it was at that moment."""

    id: str
    blob: Ellipse
    selection: Selection | None = field(default=None, repr=False)
    _place: tuple[Region, Box] | None = field(default=None, repr=False)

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
        self.photo = photo if isinstance(photo, Photo) else Photo(np.array(photo))
        self.edits: tuple[Edit, ...] = ()
        self.notes: Notes = self.photo.notes  # From reading, selecting and bringing in elements.
        self._stack = Stack()
        selector = Selector(models or Models(selector_model, detector_model, device))
        self._editor = Editor(self.photo, selector, is_wary=True)
        self._applied = Recipe(edits=())  # The last one, for its engine, seed and metadata.
        self._engines = Memo[Engine]()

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

    def copy(self) -> Self:
        """A scene to edit separately. It shares this one's models and finished work."""
        return copy(self)

    @overload
    def select(self, *, optional: Literal[False] = False, **what: Unpack[What]) -> Element: ...

    @overload
    def select(self, *, optional: bool, **what: Unpack[What]) -> Element | None: ...

    def select(
        self,
        *,
        at: ClicksLike = (),
        not_at: ClicksLike = (),
        box: ShapesLike | None = None,
        find: str | Sequence[str] | None = None,
        mask: MasksLike | None = None,
        optional: bool = False,
        **more: Any,
    ) -> Element | None:
        """Pick out something in the original photo. If it is `optional` and absent, None."""
        ways = {"at": at, "not_at": not_at, "box": box, "find": find, "mask": mask}
        with one_line_errors():
            selection = Selection.model_validate(ways | more | {"optional": optional})
        with self._keeping_notes():
            try:
                selection = with_masks_read(selection, self.photo.box)
                subject = self._editor.subject(selection)
            except NotThereError as error:
                if not optional:
                    raise
                note(f"selected nothing: {error.finding}", "skipped")
                return None
        return Element(subject.id, subject.blob, selection, (subject.own, self.photo.box))

    def cut_out(self, element: Element) -> Rgba:
        """A selected element as sRGB on transparency, to `add` to this scene or another."""
        return export_element(self._subject(element, "cut out").cutout, self.photo)

    def preview(self, element: Element) -> Srgb:
        """The photo, with a selected element's outline, blob, shadow and numbered matches."""
        with self._keeping_notes():
            return draw_preview(self._subject(element, "previewed"))

    def move(
        self,
        element: Element,
        *,
        by: Point | None = None,
        to: Point | None = None,
        ellipse: EllipseLike | None = None,
        scale: float | Point | None = None,
        rotate: float | None = None,
        foot: Point | None = None,
        flip: Flip | None = None,
        behind: Element | None = None,
        behind_nearer: bool | None = None,
        seed: int | None = None,
        prompt: str | None = None,
        shadow: ShadowMode | None = None,
        shadow_at: ClicksLike | None = None,
        shadow_mask: MasksLike | None = None,
        harmonize: float | None = None,
        **more: Unpack[Changing],
    ) -> Element:
        """Shift it `by` an offset, centre it on `to`, stand it on `foot`, or fill `ellipse`."""
        place = {"by": by, "to": to, "ellipse": ellipse, "foot": foot}
        pose = {"scale": scale, "rotate": rotate, "flip": flip, "behind_nearer": behind_nearer}
        settings = _settings(seed, prompt, shadow, shadow_at, shadow_mask, _only(Changing, more))
        return self._edit(Move, element, place | pose | settings | {"harmonize": harmonize}, behind)

    def duplicate(
        self,
        element: Element,
        *,
        by: Point | None = None,
        to: Point | None = None,
        ellipse: EllipseLike | None = None,
        scale: float | Point | None = None,
        rotate: float | None = None,
        foot: Point | None = None,
        flip: Flip | None = None,
        behind: Element | None = None,
        behind_nearer: bool | None = None,
        seed: int | None = None,
        prompt: str | None = None,
        shadow: ShadowMode | None = None,
        shadow_at: ClicksLike | None = None,
        shadow_mask: MasksLike | None = None,
        harmonize: float | None = None,
        protect: MasksLike | None = None,
        **more: Unpack[Relighting],
    ) -> Element:
        """Like `move`, but it is a copy that goes. Returns the copy."""
        place = {"by": by, "to": to, "ellipse": ellipse, "foot": foot}
        pose = {"scale": scale, "rotate": rotate, "flip": flip, "behind_nearer": behind_nearer}
        settings = _settings(seed, prompt, shadow, shadow_at, shadow_mask, _only(Relighting, more))
        settings |= {"harmonize": harmonize, "protect": protect, **self._reference(element)}
        return self._introduce(Duplicate, place | pose | settings, behind)

    def resize(
        self,
        element: Element,
        scale: float | Point,
        *,
        behind: Element | None = None,
        seed: int | None = None,
        prompt: str | None = None,
        shadow: ShadowMode | None = None,
        shadow_at: ClicksLike | None = None,
        shadow_mask: MasksLike | None = None,
        **more: Unpack[Changing],
    ) -> Element:
        settings = _settings(seed, prompt, shadow, shadow_at, shadow_mask, _only(Changing, more))
        return self._edit(Resize, element, {"scale": scale} | settings, behind)

    def rotate(
        self,
        element: Element,
        degrees: float,
        *,
        seed: int | None = None,
        prompt: str | None = None,
        shadow: ShadowMode | None = None,
        shadow_at: ClicksLike | None = None,
        shadow_mask: MasksLike | None = None,
        **more: Unpack[Changing],
    ) -> Element:
        """Turn clockwise about the blob's centre."""
        settings = _settings(seed, prompt, shadow, shadow_at, shadow_mask, _only(Changing, more))
        return self._edit(Rotate, element, {"rotate": degrees} | settings)

    def remove(
        self,
        element: Element,
        *,
        seed: int | None = None,
        prompt: str | None = None,
        shadow: ShadowMode | None = None,
        shadow_at: ClicksLike | None = None,
        shadow_mask: MasksLike | None = None,
        **more: Unpack[Retouching],
    ) -> None:
        settings = _settings(seed, prompt, shadow, shadow_at, shadow_mask, _only(Retouching, more))
        self._edit(Remove, element, settings)

    def replace(
        self,
        old: Element,
        element: ImageLike,
        *,
        ellipse: EllipseLike | None = None,
        scale: float | Point | None = None,
        rotate: float | None = None,
        flip: Flip | None = None,
        behind: Element | None = None,
        seed: int | None = None,
        prompt: str | None = None,
        shadow: ShadowMode | None = None,
        shadow_at: ClicksLike | None = None,
        shadow_mask: MasksLike | None = None,
        harmonize: float | None = None,
        **more: Unpack[Changing],
    ) -> Element:
        """Stand a picture of a new `element` where the old one stood, or fit it in `ellipse`."""
        new = {"element": element, "harmonize": harmonize}
        place = {"ellipse": ellipse, "scale": scale, "rotate": rotate, "flip": flip}
        settings = _settings(seed, prompt, shadow, shadow_at, shadow_mask, _only(Changing, more))
        return self._edit(Replace, old, new | place | settings, behind)

    def add(
        self,
        element: ImageLike,
        *,
        to: Point | None = None,
        ellipse: EllipseLike | None = None,
        scale: float | Point | None = None,
        rotate: float | None = None,
        foot: Point | None = None,
        flip: Flip | None = None,
        behind: Element | None = None,
        behind_nearer: bool | None = None,
        seed: int | None = None,
        prompt: str | None = None,
        shadow: ShadowMode | None = None,
        harmonize: float | None = None,
        protect: MasksLike | None = None,
        **more: Unpack[Relighting],
    ) -> Element:
        """Centre a picture of a new `element` on `to`, stand it on `foot`, or fill `ellipse`."""
        new = {"element": element, "harmonize": harmonize, **_only(Relighting, more)}
        place = {"to": to, "ellipse": ellipse, "foot": foot}
        pose = {"scale": scale, "rotate": rotate, "flip": flip, "behind_nearer": behind_nearer}
        settings = {"seed": seed, "prompt": prompt, "shadow": shadow, "protect": protect}
        return self._introduce(Add, new | place | pose | settings, behind)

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
        with one_line_errors():
            recipe = Recipe(seed=seed, metadata=metadata, edits=self.edits).for_engine(settings)
        return recipe.made_on(self.photo, self._stack)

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
        models = self._editor.selector.models
        with taking_notes() as notes:
            if isinstance(engine, str | EngineSettings):  # Kept, with the work that it has done.
                check_honoured(self.edits, engine)
                engine = self._engines.get(engine, partial(make_engine, engine, models))
            result = render(
                self.photo,
                self._stack,
                engine,
                seed,
                progress or no_progress,
                models,
                self._editor.setting.sightings,
            )
        if (choice := self._applied.metadata) != "keep":
            metadata = as_chosen(result.photo.metadata, choice)
            result = replace(result, photo=replace(result.photo, metadata=metadata))
        return replace(result, notes=joined(self.notes, notes))

    def _subject(self, element: Element, use: str) -> Subject:
        if not isinstance(element, Element) or element.selection is None:
            raise BlobsmithError(f"only an element selected in the photo can be {use}")
        return self._editor.subject(element.selection)

    def _edit(
        self,
        kind: type[Edit],
        element: Element,
        fields: dict[str, Any],
        behind: Element | None = None,
    ) -> Element:
        self._record(kind, fields | self._reference(element), behind)
        return element

    def _introduce(
        self, kind: type[Edit], fields: dict[str, Any], behind: Element | None
    ) -> Element:
        name = f"added-{token_hex(6)}"
        self._record(kind, fields | {"id": name}, behind)
        return Element(name, self._stack.named(name).blob)

    def _record(self, kind: type[Edit], fields: dict[str, Any], behind: Element | None) -> None:
        if behind is not None:
            reference = self._reference(behind)
            fields = fields | {"behind": reference.get("select") or reference["target"]}
        with one_line_errors():
            edit = kind.model_validate(fields)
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


def _settings(
    seed: int | None,
    prompt: str | None,
    shadow: ShadowMode | None,
    shadow_at: ClicksLike | None,
    shadow_mask: MasksLike | None,
    more: dict[str, Any],
) -> dict[str, Any]:
    """The keys that every edit of something in the scene has."""
    own_shadow = {"shadow": shadow, "shadow_at": shadow_at, "shadow_mask": shadow_mask}
    return {"seed": seed, "prompt": prompt, **own_shadow, **more}


def _only(kind: Any, keywords: Mapping[str, Any]) -> dict[str, Any]:
    """Python doesn't check keywords against the TypedDict that describes them."""
    if unknown := keywords.keys() - kind.__optional_keys__:
        raise TypeError(f"got an unexpected keyword argument {min(unknown)!r}")
    return dict(keywords)
