"""What became of each photo of a batch, and the line that sums that up."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from blobsmith.cli.batch.changes import Changes


@dataclass(frozen=True)
class Outcome:
    photo: Path
    state: Literal["edited", "up to date", "skipped", "failed"]
    results: dict[Path, Changes | None] = field(default_factory=dict)  # Earlier versions kept none.
    is_dated: bool = False  # Another version made its results.

    @property
    def is_lacking(self) -> bool:
        return any(one and one.is_lacking for one in self.results.values())

    @property
    def rank(self) -> tuple[bool, bool]:
        """In a review, failures come first, and photos that nothing changed last."""
        is_same = all(one and not one.places for one in self.results.values())
        return self.state != "failed", is_same


def summary_of(outcomes: Sequence[Outcome], unreadable_folders: int) -> str:
    counts = Counter[str](one.state for one in outcomes)
    summary = ", ".join(f"{counts[one]} {one}" for one in ("edited", "up to date", "failed"))
    if lacking := [str(one.photo) for one in outcomes if one.is_lacking]:
        summary += f", {counts['skipped']} skipped" * bool(counts["skipped"])
        summary += f"; an edit's thing isn't there in {', '.join(lacking)}"
    if unreadable_folders:
        summary += f"; {unreadable_folders} of the folders could not be read"
    return summary
