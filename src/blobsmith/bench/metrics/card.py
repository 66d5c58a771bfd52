"""What a report says about a metric."""

import hashlib
from collections.abc import Callable
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any, TypeAlias

from blobsmith.arrays import Srgb, digest
from blobsmith.bench.cases import Task

Scores: TypeAlias = dict[str, Any]
Measure: TypeAlias = Callable[[Task, Srgb], Scores]


@dataclass(frozen=True, kw_only=True)
class Card:
    name: str
    model: str = "none"
    revision: str = ""
    against: str
    preprocessing: str
    not_computed: str | None = None  # Why.

    @property
    def key(self) -> str:
        """Stored scores hold only while the card that they were measured under does."""
        return f"{self.name}-{digest(astuple(self))[:12]}"


def revision_of(folder: Path) -> str:
    """The hub's commit, or for another folder the hash of its weights."""
    if folder.parent.name == "snapshots":
        return folder.name
    with (folder / "model.safetensors").open("rb") as file:
        return f"sha256:{hashlib.file_digest(file, 'sha256').hexdigest()}"
