"""One value of any kind of metadata, so that a rule can judge them all alike."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias


@dataclass(frozen=True)
class Field:
    name: str  # With those of the structures around it, as in "LocationShown/City".
    value: bytes
    is_binary: bool = False

    @property
    def texts(self) -> tuple[str, str]:
        """EXIF and IPTC seldom say which of these two encodings they use."""
        return self.value.decode(errors="replace"), self.value.decode("cp1252", "replace")


Goes: TypeAlias = Callable[[Field], bool]
