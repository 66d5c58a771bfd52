"""The whole of a user's work on one photo: a recipe, a fill, and the engine's controls."""

from collections.abc import Callable
from typing import Any, Self

from pydantic import BaseModel, field_validator, model_validator

from blobsmith.edits.blobctrl import BlobCtrl
from blobsmith.edits.engine_kinds import ENGINES
from blobsmith.edits.kinds import Add, Duplicate, Edit
from blobsmith.edits.recipe import Recipe
from blobsmith.filling import DEFAULT_FILL, PLAIN_FILL, Method
from blobsmith.validation import Request, images_in

_DEFAULT = BlobCtrl()


class Controls(Request):
    """The blobctrl engine's settings, without those that choose a model or a device."""

    prompt: str = _DEFAULT.prompt
    negative_prompt: str = _DEFAULT.negative_prompt
    steps: int = _DEFAULT.steps
    guidance: float = _DEFAULT.guidance
    control_strength: float = _DEFAULT.control_strength
    control_interval: tuple[float, float] = _DEFAULT.control_interval
    head_start: float = _DEFAULT.head_start
    reach: float = _DEFAULT.reach
    write_prompt: bool = False  # As in a project from before there was a choice.

    @model_validator(mode="after")
    def _within_the_engines_limits(self) -> Self:
        BlobCtrl(**dict(self))
        return self


class Document(Request):
    """A recipe whose paths are names of the project's own files, and the engine's controls.

    `fill` is for the elements that name none. Without it, the project keeps the fill that it has.
    """

    recipe: Recipe = Recipe(edits=())
    controls: Controls = Controls()
    fill: str | None = None  # A project from before there was a choice has none.

    @model_validator(mode="after")
    def _known_engine(self) -> Self:
        if self.recipe.engine not in ENGINES:
            raise ValueError(f"the engine should be one of {', '.join(ENGINES)}")
        return self

    @model_validator(mode="after")
    def _names_no_model(self) -> Self:
        if self.recipe.fill_models:
            raise ValueError("a project cannot name a fill_model")
        return self

    @field_validator("recipe", mode="wrap")
    @classmethod
    def _without_settings(cls, given: Any, validated: Callable[[Any], Recipe]) -> Recipe:
        if isinstance(given, dict) and given.get("settings") is not None:
            raise ValueError("a project keeps the engine's settings in its controls")
        return validated(given).model_copy(update={"settings": None})

    @model_validator(mode="after")
    def _known_fill(self) -> Self:
        if self.fill is not None:
            Method(self.fill)
        return self

    def continuing(self, stored: "Document") -> Self:
        return self if self.fill else self.model_copy(update={"fill": stored.fill})

    @property
    def whole_recipe(self) -> Recipe:
        """With the fill written into the edits, so that it draws the same outside the studio."""
        fill = self.fill or PLAIN_FILL
        if fill == DEFAULT_FILL or not ENGINES[self.recipe.engine].fills:
            return self.recipe
        met: set[object] = set()

        def filled(edit: Edit) -> Edit:  # A later edit of an element inherits from the first.
            if isinstance(edit, Duplicate):
                return edit
            names = {edit.id, getattr(edit, "select", None), getattr(edit, "target", None)} - {None}
            is_first = met.isdisjoint(names)
            met.update(names)
            if isinstance(edit, Add) or edit.fill or not is_first:
                return edit
            return edit.model_copy(update={"fill": fill})

        return self.recipe.model_copy(update={"edits": tuple(map(filled, self.recipe.edits))})

    @property
    def files(self) -> list[str]:
        return sorted({path.as_posix() for path in images_in(self.recipe)})


def as_json(model: BaseModel) -> bytes:
    return model.model_dump_json(exclude_none=True, indent=1).encode()
