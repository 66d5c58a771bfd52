"""The models that edits may use, and what happens when one can't be had."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from threading import RLock
from typing import Any, Literal, Self, TypeAlias, TypeVar

from cachetools import LRUCache, TTLCache

from blobsmith.errors import BlobsmithError, memory_errors
from blobsmith.notes import note

Model = TypeVar("Model")
GuideName: TypeAlias = Literal["lama", "mae"]
PREFERENCE = "BLOBSMITH_FILL"  # This variable may name a fill to use instead of the default.
_RETRY_SECONDS = 300  # After a failed download, so that a batch doesn't wait at every photo.

# For the whole process, so that each new scene need not load them again.
_loaded: LRUCache[tuple[Any, ...], Any] = LRUCache(12)
_failures: TTLCache[tuple[Any, ...], str] = TTLCache(64, _RETRY_SECONDS)
_loading = RLock()


@dataclass(frozen=True)
class Models:
    """Each is a name on the Hugging Face hub, or a folder. None means the default."""

    selector_model: str | None = None
    detector_model: str | None = None
    device: str | None = None
    fill: str | None = field(default_factory=lambda: os.environ.get(PREFERENCE) or None)
    guide: GuideName | None = None  # The one that `auto` drew this work with before.
    # Those that `auto` has drawn with. A copy of the models adds to the same set.
    guides_used: set[GuideName] = field(default_factory=set, compare=False, repr=False)

    def __post_init__(self) -> None:
        if self.device not in (None, "cpu"):  # Refused now, whether or not the edit needs it.
            from blobsmith.models.providers import check_device

            check_device(self.device)

    def for_long_work(self) -> Self:
        """Only over many photos or clicks does a GPU repay the wait for it to start."""
        if self.device or not shutil.which("nvidia-smi"):
            return self
        from blobsmith.models.providers import fault_of, has_provider

        if not has_provider("cuda"):
            return self
        if fault := fault_of("cuda"):
            note(f"the GPU can't be used, since {fault}, so the CPU does the work", "model")
        return self if fault else replace(self, device="cuda")

    @memory_errors()
    def load(self, make: Callable[[str, str | None], Model], name: str) -> Model:
        """A model that the work can't do without. `make` takes its name and the device."""
        key = make, name, self.device
        with _loading:
            if key not in _loaded:
                _loaded[key] = make(name, self.device)
            return _loaded[key]

    def optional(
        self, make: Callable[[str, str | None], Model], name: str, without: str
    ) -> Model | None:
        """None, with a note of what happens `without` it, if it can't be had."""
        key = make, name, self.device
        with doing_without(without), _loading:
            if reason := _failures.get(key):
                raise BlobsmithError(reason)
            try:
                return self.load(make, name)
            except BlobsmithError as error:
                _failures[key] = str(error)
                raise
        return None


@contextmanager
def doing_without(consequence: str) -> Iterator[None]:
    """A model that fails in here becomes a note."""
    try:
        yield
    except BlobsmithError as error:
        note(f"{consequence}: {error}", "model")


def forget_models() -> None:
    """Free those that are loaded, and try again those that could not be had."""
    with _loading:
        _loaded.clear()
        _failures.clear()
