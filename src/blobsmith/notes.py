"""Notes: what a user should act on, or must know. An ordinary edit has none.

Any code may make one. Whoever asked for the work takes them, and keeps them with its result.
"""

import logging
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal, Self, TypeAlias

Kind: TypeAlias = Literal[
    "file",  # Something that reading or writing lost.
    "model",  # A model or a device can't be used, or has terms.
    "skipped",  # An edit's thing isn't there.
    "selection",  # It may be another thing than was meant.
    "bare box",  # Nothing stands out in it.
    "attached",  # Other things go along.
    "missing part",  # What hid the thing, or the frame, now shows as a bite.
    "size",  # Perspective is unknown.
    "light",  # No shadow can be cast.
    "plate",
    "protected",
    "other",
]
_OPTION = re.compile(r"\{(\w+)(?:=([^}]*))?\}")


def as_keyword(option: str, value: str | None) -> str:
    return option if value is None else f"{option}={value}"


def as_flag(option: str, value: str | None) -> str:
    return " ".join(filter(None, [f"--{option.replace('_', '-')}", value]))


class Note(str):
    """As a string, it is its finding and then its remedy, in Python's terms.

    A remedy names options in braces, as in "{attached=none} leaves them".
    """

    kind: Kind
    finding: str
    remedy: str
    place: tuple[float, float] | None  # In the photo, of the thing that it is about.

    def __new__(
        cls,
        finding: str,
        kind: Kind = "other",
        remedy: str = "",
        place: tuple[float, float] | None = None,
    ) -> Self:
        made = super().__new__(cls, _worded(finding, remedy, as_keyword))
        made.finding, made.kind, made.remedy, made.place = finding, kind, remedy, place
        return made

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Note, (self.finding, self.kind, self.remedy, self.place)

    def worded(self, spell: Callable[[str, str | None], str]) -> str:
        """`spell` gives an option and its value in a front end's own terms."""
        return _worded(self.finding, self.remedy, spell)


Notes: TypeAlias = tuple[Note, ...]

log = logging.getLogger("blobsmith")
_listener: ContextVar[Callable[[Note], None]] = ContextVar("notes", default=lambda made: None)


def note(
    finding: str,
    kind: Kind = "other",
    *,
    remedy: str = "",
    place: tuple[float, float] | None = None,
) -> None:
    log.warning("%s", made := Note(finding, kind, remedy, place))
    _listener.get()(made)


def detail(text: str) -> None:
    """What was done, where that asks nothing of the user. `--verbose` prints these."""
    log.info("%s", text)


def _worded(finding: str, remedy: str, spell: Callable[[str, str | None], str]) -> str:
    advice = _OPTION.sub(lambda option: spell(option[1], option[2]), remedy)
    return f"{finding}; {advice}" if advice else finding


def repeat(notes: Iterable[Note]) -> None:
    """Pass on the notes of work that is being reused. They were logged when it was done."""
    for text in notes:
        _listener.get()(text)


@contextmanager
def taking_notes(listener: Callable[[Note], None] | None = None) -> Iterator[list[Note]]:
    """Gather each different note once, and pass it on: to `listener`, or else to an outer taker."""
    taken, pass_on = list[Note](), listener or _listener.get()

    def take(text: Note) -> None:
        if text not in taken:
            taken.append(text)
            pass_on(text)

    token = _listener.set(take)
    try:
        yield taken
    finally:
        _listener.reset(token)


def joined(*groups: Iterable[Note]) -> Notes:
    """In order, without repeats."""
    return tuple(dict.fromkeys(text for group in groups for text in group))
