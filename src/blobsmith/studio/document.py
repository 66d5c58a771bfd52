"""The whole of a user's work on one photo, as elements or as a recipe."""

from collections.abc import Callable
from functools import lru_cache
from typing import Annotated, Any, Self, TypeAlias

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    field_validator,
    model_validator,
)

from blobsmith.edits.engine_kinds import DEFAULT_ENGINE, ENGINES
from blobsmith.edits.kinds import Duplicate, Edit, Refill, Retouching
from blobsmith.edits.options import Fill, Sampling
from blobsmith.edits.recipe import FORMAT, Recipe
from blobsmith.edits.values import Options, made_of
from blobsmith.filling import DEFAULT_FILL, Method
from blobsmith.studio.elements import Element, Retouch, work_of
from blobsmith.validation import Request, Seed, images_in


@made_of(Sampling)
class _Declared(Options): ...


class Controls(_Declared):
    """The engines' settings, without those that choose a model or a device."""

    write_prompt: bool = False  # Only if the document asks for it, as a new project's does.

    @model_validator(mode="after")
    def _within_the_engines_limits(self) -> Self:
        for kind in ENGINES.values():
            kind.settings_from(dict(self))
        return self


def _known_engine(name: str) -> str:
    if name not in ENGINES:
        raise ValueError(f"the engine should be one of {', '.join(ENGINES)}")
    return name


def _checked(recipe: Recipe) -> Recipe:
    _known_engine(recipe.engine)
    if recipe.fill_models:
        raise ValueError("a project cannot name a fill_model")
    return recipe


class _Document(Request):
    controls: Controls = Controls()
    fill: Annotated[str, AfterValidator(lambda name: Method(name).name)] | None = None
    redrawn: Annotated[str, Field(max_length=64)] | None = None  # The held picture, once given up.

    @property
    def files(self) -> list[str]:
        return sorted({path.as_posix() for path in images_in(self)})


class RecipeDocument(_Document):
    """A recipe whose paths are names of the project's own files, and the engine's controls.

    `fill` is for the elements that name none. Without it, the project keeps the fill that it has.
    """

    recipe: Recipe = Recipe(edits=())

    @field_validator("recipe", mode="wrap")
    @classmethod
    def _without_settings(cls, given: Any, validated: Callable[[Any], Recipe]) -> Recipe:
        if isinstance(given, dict) and given.get("settings") is not None:
            raise ValueError("a project keeps the engine's settings in its controls")
        return _checked(validated(given)).model_copy(update={"settings": None})


class ElementDocument(_Document):
    """The same work as elements, from back to front, and the retouches on top of them.

    Elements may hold options that can't act now.
    """

    elements: tuple[Element, ...]
    retouches: tuple[Retouch, ...] = ()
    engine: Annotated[str, AfterValidator(_known_engine)] = DEFAULT_ENGINE
    seed: Seed = 0

    @model_validator(mode="after")
    def _makes_a_recipe(self) -> Self:
        _checked(self.recipe)
        return self

    @property
    def recipe(self) -> Recipe:
        return _recipe_of(self.elements, self.retouches, self.engine, self.seed)


@lru_cache(8)  # A request asks for it many times.
def _recipe_of(
    elements: tuple[Element, ...], retouches: tuple[Retouch, ...], engine: str, seed: int
) -> Recipe:
    """A retouch may name an element that isn't there now, as while that is being dragged."""
    unheeded, names = (
        () if ENGINES[engine].fills else Fill.__annotations__,
        {one.id for one in elements},
    )
    edits: list[object] = [edit for one in elements for edit in one.edits(without=unheeded)]
    edits += [
        one.model_copy(update={"under": tuple(name for name in one.under if name in names)})
        for one in retouches
        if not isinstance(one, Refill) or one.fill_of in {None, *names}
    ]
    return Recipe.model_validate({"format": FORMAT, "engine": engine, "seed": seed, "edits": edits})


def _in_its_form(given: Any) -> Any:
    """A plain union would blame a faulty recipe for not being elements."""
    if isinstance(given, _Document):
        return given
    has_elements = isinstance(given, dict) and "elements" in given
    return (ElementDocument if has_elements else RecipeDocument).model_validate(given)


Document: TypeAlias = Annotated[RecipeDocument | ElementDocument, BeforeValidator(_in_its_form)]


def as_recipe(document: Document) -> RecipeDocument:
    return RecipeDocument(recipe=document.recipe, **_common_to_both(document))


def as_elements(document: Document) -> ElementDocument:
    if isinstance(document, ElementDocument):
        return document
    recipe = document.recipe
    elements, retouches = work_of(recipe.edits, recipe.seed)
    # Unchecked: a recipe that can't be drawn must open, so that it can be mended.
    return ElementDocument.model_construct(
        elements=elements,
        retouches=retouches,
        engine=recipe.engine,
        seed=recipe.seed,
        **_common_to_both(document),
    )


def _common_to_both(document: Document) -> dict[str, Any]:
    return {name: getattr(document, name) for name in _Document.model_fields}


def whole_recipe(document: Document) -> Recipe:
    """With the fill written into the edits, so that it draws the same outside the studio."""
    recipe, met = document.recipe, set[object]()
    if document.fill in (None, DEFAULT_FILL) or not ENGINES[recipe.engine].fills:
        return recipe

    def filled(edit: Edit) -> Edit:  # A later edit of an element inherits from the first.
        if isinstance(edit, Duplicate | Retouching):
            return edit
        names = {edit.id, edit.thing} - {None}
        is_first = met.isdisjoint(names)
        met.update(names)
        if not is_first or "fill" not in edit.kind.options or edit.fill:
            return edit
        return edit.model_copy(update={"fill": document.fill})

    return recipe.with_edits(filled)


def as_json(model: BaseModel) -> bytes:
    return model.model_dump_json(exclude_none=True, indent=1).encode()
