"""One photo of a source, not yet read: small enough to list, and to send to a worker."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, NamedTuple

from blobsmith.arrays import Mask, digest
from blobsmith.errors import BlobsmithError
from blobsmith.photo import Photo
from blobsmith.selection.selector import Selector


class Outline(NamedTuple):
    mask: Mask | None  # None for a crowd, which is no one element.
    name: str = ""


@dataclass(frozen=True)
class Entry(ABC):
    name: str
    needs_models: ClassVar[bool] = False

    @property
    @abstractmethod
    def files(self) -> list[Path]: ...

    @abstractmethod
    def photo(self) -> Photo: ...

    @abstractmethod
    def outlines(self, photo: Photo, selector: Selector) -> Iterator[Outline]: ...

    @abstractmethod
    def caption(self) -> str: ...

    @property
    def fingerprint(self) -> str:
        """Changes when the entry or its files do, without reading them."""
        stamps = []
        for file in self.files:
            with suppress(OSError):
                stamps.append((file.stat().st_size, file.stat().st_mtime_ns))
        return digest(self, stamps)


def check_same_size(photo: Photo, height: int, width: int) -> None:
    if photo.box.shape != (height, width):
        raise BlobsmithError(
            f"its masks are for {width}×{height}, but upright it is "
            f"{photo.box.width}×{photo.box.height}"
        )
