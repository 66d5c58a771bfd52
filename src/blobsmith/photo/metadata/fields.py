"""One value of any kind of metadata, so that a rule can judge them all alike."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias
from unicodedata import normalize


@dataclass(frozen=True)
class Field:
    name: str  # With those of the structures around it, as in "LocationShown/City".
    value: bytes
    is_binary: bool = False

    @property
    def text(self) -> str:
        """EXIF and IPTC seldom name their encoding. Without its zeros, UTF-16 reads as Latin."""
        value = self.value.replace(b"\0", b"")
        return normalize(
            "NFC", value.decode() if self.is_utf8 else value.decode("cp1252", "replace")
        )

    @property
    def is_utf8(self) -> bool:
        return self.value.decode(errors="ignore").encode() == self.value


Goes: TypeAlias = Callable[[Field], bool]
