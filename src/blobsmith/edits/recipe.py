"""A list of edits, kept as JSON."""

import json
import os
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeAlias

from pydantic import Field, PrivateAttr, ValidationInfo, field_validator, model_validator

from blobsmith.edits.engines import EngineSettings
from blobsmith.edits.kinds import FILLING_KEYS, Edit
from blobsmith.engines import DEFAULT_ENGINE, ENGINES, check_engine, check_filling
from blobsmith.errors import BlobsmithError, first_line
from blobsmith.files import check_format, check_writable, make_folder, write_atomically
from blobsmith.photo import MetadataChoice, Photo
from blobsmith.rendering.stack import Stack
from blobsmith.scene.recipe_files import (
    already_trimmed,
    model_names,
    name_by_content,
    path_from,
    pixels_only,
    trimmed_plate,
)
from blobsmith.validation import ImageSource, Request, Seed, added, map_images, one_line_errors

Renaming: TypeAlias = Callable[[Any], Path]

FORMAT = 1
SETTINGS_FORMAT = 2  # Only for a recipe with settings, so that any other opens in every release.
MAX_BYTES = 1_000_000
MAX_EDITS = 1000


class Recipe(Request):
    format: int = FORMAT
    engine: str = DEFAULT_ENGINE
    seed: Seed = 0
    metadata: MetadataChoice = added("keep")  # How much of the photo's goes into the result.
    settings: dict[str, Any] | None = added(None)  # The engine's.
    edits: tuple[Edit, ...] = Field(max_length=MAX_EDITS)
    _trim: Callable[[ImageSource], bytes] | None = PrivateAttr(None)

    @model_validator(mode="before")
    @classmethod
    def _known_format(cls, given: Any) -> Any:
        """Checked first, because a newer format's keys would only look like misspellings."""
        if not isinstance(given, dict):
            return given
        if (found := given.get("format", FORMAT)) not in (str(FORMAT), str(SETTINGS_FORMAT)):
            check_format("it", found, SETTINGS_FORMAT)
        return given if given.get("settings") is None else given | {"format": SETTINGS_FORMAT}

    @field_validator("settings")
    @classmethod
    def _of_its_engine(cls, given: dict[str, Any] | None, info: ValidationInfo) -> Any:
        if given is None or (kind := ENGINES.get(info.data.get("engine", ""))) is None:
            return given
        settings = kind.settings.model_validate(given)
        if names := [key for key in settings.of_the_machine if key in given]:
            raise ValueError(f"{names[0]} depends on the machine; pass it as a flag")
        stored = settings.model_dump(mode="json", include={key.replace("-", "_") for key in given})
        for key in settings.models:
            if info.context and stored.get(key):
                folder = Path(info.context["folder"], stored[key].replace("\\", "/"))
                is_path = stored[key].startswith(".") or _is_folder(folder)
                stored[key] = str(folder.absolute()) if is_path else stored[key]
        return stored

    def engine_settings(self, **flags: Any) -> EngineSettings:
        """For `Scene.render`. The `flags` take the place of the recipe's own settings."""
        kind = check_engine(self.engine).settings
        stored = kind.released if self.settings is None else self.settings
        return kind(**kind.overridden(stored, flags))

    def for_engine(self, settings: EngineSettings) -> Self:
        own = {"engine": check_engine(settings).name, "settings": settings.for_recipe()}
        return self.model_validate(dict(self) | own)

    def made_on(self, photo: Photo, stack: Stack) -> Self:
        """Knowing its photo, it can save of a plate only what its edits use."""
        recipe = self.model_copy()
        if any(getattr(edit, "plate", None) is not None for edit in self.edits):
            recipe._trim = partial(trimmed_plate, photo, stack)
        return recipe

    def with_settings(self, **settings: Any) -> Self:
        """Every edit takes the `settings`, in place of its own. An `add` has nothing to fill."""
        if "fill" in settings:  # A model belongs to the fill that it was named with.
            settings.setdefault("fill_model", None)

        def changed(edit: Edit) -> Edit:
            kind = type(edit)
            lacking = set(FILLING_KEYS) - kind.model_fields.keys()
            own = {key: value for key, value in settings.items() if key not in lacking}
            return kind.model_validate(_given(edit) | own)

        with one_line_errors():
            return self.model_copy(update={"edits": tuple(map(changed, self.edits))})

    def all_optional(self) -> Self:
        """Every edit is skipped if what it selects isn't there."""

        def changed(edit: Edit) -> Edit:
            if (select := getattr(edit, "select", None)) is None:
                return edit
            return edit.model_copy(update={"select": select.model_copy(update={"optional": True})})

        return self.model_copy(update={"edits": tuple(map(changed, self.edits))})

    @property
    def fill_models(self) -> list[str]:
        return [model for edit in self.edits if (model := getattr(edit, "fill_model", None))]

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Paths in the file are relative to its folder."""
        path = Path(path)
        try:
            with path.open("rb") as file:
                data = file.read(MAX_BYTES + 1)
            if len(data) > MAX_BYTES:
                raise BlobsmithError("it is above the limit of 1 MB")
            content = json.loads(data, object_pairs_hook=_without_repeats)
            with one_line_errors():
                return cls.model_validate(content, context={"folder": path.parent})
        except json.JSONDecodeError as error:
            raise BlobsmithError(f"the recipe {path} is not valid JSON: {error}") from error
        except UnicodeDecodeError as error:
            raise BlobsmithError(f"the recipe {path} is not UTF-8 text; save it as that") from error
        except (OSError, ValueError, RecursionError) as error:
            raise BlobsmithError(f"the recipe {path}: {first_line(error)}") from error

    def save(self, path: str | Path, *, overwrite: bool = False) -> None:
        """Arrays, and files that lie far from it, go into a folder beside it, NAME-files."""
        path, files = Path(path), dict[Path, bytes]()
        check_writable(path, overwrite=overwrite)

        def name_of(image: ImageSource, is_plate: bool = False) -> Path:
            if isinstance(image, Path):
                if not image.is_file():
                    raise BlobsmithError(f"cannot save the recipe: its file {image} is not there")
                if near := path_from(path.parent, image):
                    return near
            trim = self._trim or already_trimmed
            suffix, data = (".png", trim(image)) if is_plate else pixels_only(image)
            files[name := Path(f"{path.stem}-files", name_by_content(data, suffix))] = data
            return name

        stored = self.with_files(partial(name_of, is_plate=True), name_of)
        if len(text := stored.with_models_from(path.parent).as_text().encode()) > MAX_BYTES:
            raise BlobsmithError(f"cannot write {path}: it would be above the limit of 1 MB")
        for name, data in files.items():
            make_folder(path.parent / name.parent)
            write_atomically(path.parent / name, data)
        write_atomically(path, text, overwrite=overwrite)

    def with_files(self, of_plate: Renaming, of_other: Renaming) -> Self:
        """With a new name for each of its plates, and for each of its masks and elements."""

        def renamed(edit: Edit) -> Edit:
            if (plate := getattr(edit, "plate", None)) is None:
                return map_images(edit, of_other)
            rest = map_images(edit.model_copy(update={"plate": None}), of_other)
            return rest.model_copy(update={"plate": of_plate(plate)})

        return self.model_copy(update={"edits": tuple(map(renamed, self.edits))})

    def with_models_from(self, folder: Path | None) -> Self:
        """As it is stored in `folder`, or with None, in a file that may be unpacked anywhere."""
        settings = self.settings or {}
        keys = ENGINES[self.engine].settings.models if self.engine in ENGINES else ()
        own = {key: settings[key] for key in keys if settings.get(key)}
        fills = [("fill_model", model) for model in self.fill_models]
        names = model_names([*own.items(), *fills], folder)

        def renamed(edit: Edit) -> Edit:
            model = getattr(edit, "fill_model", None)
            return edit.model_copy(update={"fill_model": names[model]}) if model else edit

        stored = self.settings and settings | {key: names[model] for key, model in own.items()}
        return self.model_copy(update={"edits": (*map(renamed, self.edits),), "settings": stored})

    def as_text(self) -> str:
        """JSON with an edit to a line, as people write it."""
        edits = [
            json.dumps({"op": edit.op} | edit.model_dump(mode="json", exclude_defaults=True))
            for edit in self.edits
        ]
        head = json.dumps(self.model_dump(exclude={"edits"})).removesuffix("}")
        return head + ', "edits": [\n  ' + ",\n  ".join(edits) + "\n]}\n"


def check_honoured(edits: Iterable[Edit], engine: str | EngineSettings) -> None:
    """Refuse what the engine would have to ignore."""
    keys = [key for edit in edits for key in FILLING_KEYS if getattr(edit, key, None) is not None]
    check_filling([check_engine(engine)], keys)


def _is_folder(name: str | Path) -> bool:
    """Path's own method raises for a name that is too long."""
    return os.path.isdir(name)  # noqa: PTH112


def _given(edit: Edit) -> dict[str, Any]:
    return {name: value for name, value in edit if value is not None}


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for key, count in Counter(key for key, _ in pairs).items():
        if count > 1:
            raise BlobsmithError(f"the key {key!r} appears twice in one object")
    return dict(pairs)
