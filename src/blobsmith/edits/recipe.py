"""A list of edits, kept as JSON."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeAlias

from pydantic import Field, PrivateAttr, ValidationInfo, field_validator, model_validator

from blobsmith.edits.engine_kinds import DEFAULT_ENGINE, ENGINES, check_engine, check_filling
from blobsmith.edits.engines import EngineSettings
from blobsmith.edits.kinds import Edit, Retouching, fitted
from blobsmith.edits.migration import migrated
from blobsmith.edits.options import Fill
from blobsmith.edits.recipe_files import (
    already_trimmed,
    model_names,
    name_by_content,
    path_from,
    pixels_only,
)
from blobsmith.edits.values import folder_or_id
from blobsmith.errors import BlobsmithError, first_line
from blobsmith.files import check_format, check_writable, make_folder, write_atomically
from blobsmith.models.store import GuideName
from blobsmith.photo import MetadataChoice
from blobsmith.validation import ImageSource, Request, Seed, map_images, one_line_errors

Renaming: TypeAlias = Callable[[Any], Path]

FORMAT = 3
MAX_BYTES = 1_000_000
MAX_EDITS = 1000


class Recipe(Request):
    format: int = FORMAT
    engine: str = DEFAULT_ENGINE
    seed: Seed = 0
    metadata: MetadataChoice = "keep"  # How much of the photo's goes into the result.
    guide: GuideName | None = None  # The one that the fill `auto` drew it with.
    settings: dict[str, Any] | None = None  # The engine's.
    edits: tuple[Edit, ...] = Field(max_length=MAX_EDITS)
    _trim: Callable[[ImageSource], bytes] | None = PrivateAttr(None)

    @model_validator(mode="before")
    @classmethod
    def _of_this_format(cls, given: Any, info: ValidationInfo) -> Any:
        """Checked first, because a newer format's keys would only look like misspellings."""
        if not isinstance(given, dict):
            return given
        found = given.get("format", 1)
        found = int(found) if found in ("1", "2") else found
        check_format("it", found, FORMAT)
        return given if found == FORMAT else migrated(given, info.context) | {"format": FORMAT}

    @field_validator("settings")
    @classmethod
    def _of_its_engine(cls, given: dict[str, Any] | None, info: ValidationInfo) -> Any:
        if given is None or (kind := ENGINES.get(info.data.get("engine", ""))) is None:
            return given
        settings = kind.settings.model_validate(given)
        if names := [key for key in settings.of_the_machine if key in given]:
            raise ValueError(f"{names[0]} depends on the machine; pass it as a flag")
        stored = settings.model_dump(mode="json", include={key.replace("-", "_") for key in given})
        return stored | {
            key: folder_or_id(stored[key], info) for key in settings.models if key in stored
        }

    def engine_settings(self, **flags: Any) -> EngineSettings:
        """For `Scene.render`. The `flags` take the place of the recipe's own settings."""
        kind = check_engine(self.engine).settings
        return kind(**kind.overridden(self.settings or {}, flags))

    def for_engine(self, settings: EngineSettings) -> Self:
        own = {"engine": check_engine(settings).name, "settings": settings.for_recipe()}
        return self.model_validate(dict(self) | own)

    def trimming(self, trim: Callable[[ImageSource], bytes]) -> Self:
        """One that saves of each plate only what `trim` gives."""
        recipe = self.model_copy()
        if any("plate" in edit.of(Fill) for edit in self.edits):
            recipe._trim = trim
        return recipe

    def with_edits(self, change: Callable[[Edit], Edit]) -> Self:
        return self.model_copy(update={"edits": tuple(map(change, self.edits))})

    def without_retouches(self) -> Self:
        edits = tuple(edit for edit in self.edits if not isinstance(edit, Retouching))
        return self.model_copy(update={"edits": edits})

    def with_options(self, **options: Any) -> Self:
        """Each edit takes those that can act on it, in place of its own."""
        if "fill" in options:  # A model belongs to the fill that it was named with.
            options.setdefault("fill_model", None)
        with one_line_errors():
            return self.with_edits(lambda edit: edit.model_validate(fitted(dict(edit) | options)))

    def check_all_act(self, options: Mapping[str, Any]) -> None:
        """Refuse an option that none of its edits would take."""
        idle = [edit.idle(dict(edit) | dict(options)) for edit in self.edits]
        for name in options:
            if all(name in one for one in idle):
                reason = idle[0][name] if idle else "there are none"
                raise BlobsmithError(f"{name} can't act on the recipe's edits, because {reason}")

    @property
    def fill_models(self) -> list[str]:
        return [edit.fill_model for edit in self.edits if "fill_model" in edit.of(Fill)]

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Paths in the file are relative to its folder."""
        return cls.of_file(Path(path), read_recipe(Path(path)))

    @classmethod
    def of_file(cls, path: Path, content: Any) -> Self:
        with _blaming(path), one_line_errors():
            return cls.model_validate(content, context={"folder": path.parent})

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
            if "plate" not in edit.of(Fill):
                return map_images(edit, of_other)
            rest = map_images(edit.model_copy(update={"plate": None}), of_other)
            return rest.model_copy(update={"plate": of_plate(edit.plate)})

        return self.with_edits(renamed)

    def with_models_from(self, folder: Path | None) -> Self:
        """As it is stored in `folder`, or with None, in a file that may be unpacked anywhere."""
        settings = self.settings or {}
        keys = ENGINES[self.engine].settings.models if self.engine in ENGINES else ()
        own = {key: settings[key] for key in keys if settings.get(key)}
        fills = [("fill_model", model) for model in self.fill_models]
        names = model_names([*own.items(), *fills], folder)

        def renamed(edit: Edit) -> Edit:
            model = edit.of(Fill).get("fill_model")
            return edit.model_copy(update={"fill_model": names[str(model)]}) if model else edit

        stored = self.settings and settings | {key: names[model] for key, model in own.items()}
        return self.with_edits(renamed).model_copy(update={"settings": stored})

    def as_text(self) -> str:
        """JSON with an edit to a line, as people write it."""
        edits = [
            json.dumps({"op": edit.op} | edit.model_dump(mode="json", exclude_defaults=True))
            for edit in self.edits
        ]
        head = json.dumps(self.model_dump(exclude={"edits"}, exclude_none=True)).removesuffix("}")
        return head + ', "edits": [\n  ' + ",\n  ".join(edits) + "\n]}\n"


def check_honoured(edits: Iterable[Edit], engine: str | EngineSettings) -> None:
    """Refuse what the engine would have to ignore."""
    own = (edit for edit in edits if not isinstance(edit, Retouching))
    check_filling([check_engine(engine)], [key for edit in own for key in edit.of(Fill)])


def read_recipe(path: Path) -> Any:
    """The file's JSON, as it was written."""
    with _blaming(path), path.open("rb") as file:
        if len(data := file.read(MAX_BYTES + 1)) > MAX_BYTES:
            raise BlobsmithError("it is above the limit of 1 MB")
        return json.loads(data, object_pairs_hook=_without_repeats)


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except json.JSONDecodeError as error:
        raise BlobsmithError(f"the recipe {path} is not valid JSON: {error}") from error
    except UnicodeDecodeError as error:
        raise BlobsmithError(f"the recipe {path} is not UTF-8 text; save it as that") from error
    except (OSError, ValueError, RecursionError) as error:
        raise BlobsmithError(f"the recipe {path}: {first_line(error)}") from error


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for key, count in Counter(key for key, _ in pairs).items():
        if count > 1:
            raise BlobsmithError(f"the key {key!r} appears twice in one object")
    return dict(pairs)
