"""The engines' settings."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

from blobsmith.edits.values import Options
from blobsmith.validation import one_line_errors


class EngineSettings(Options):
    """What users can set. Each engine adds its own fields."""

    of_the_machine: ClassVar[tuple[str, ...]] = ("device",)  # A recipe holds none of these.
    models: ClassVar[tuple[str, ...]] = ()  # The fields that may name a folder.

    device: str | None = None

    def __init__(self, **settings: Any) -> None:
        with one_line_errors():
            super().__init__(**settings)

    @classmethod
    def overridden(cls, stored: Mapping[str, Any], flags: Mapping[str, Any]) -> dict[str, Any]:
        """A recipe's settings under those of the command line."""
        return {**stored, **flags}

    def for_recipe(self) -> dict[str, Any] | None:
        """Defaults too, so that a recipe keeps its meaning if they change."""
        stored = self.model_dump(mode="json", exclude={*self.of_the_machine}, exclude_none=True)
        folders = {key: Path(stored[key]).expanduser() for key in self.models if key in stored}
        stored |= {key: one.resolve().as_posix() for key, one in folders.items() if one.is_dir()}
        return stored or None


class Patch(EngineSettings):
    """Nothing but the device. Each edit chooses its own fill."""
