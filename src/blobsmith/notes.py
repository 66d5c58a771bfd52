"""Notes: what users should know about a result, such as a conversion or a fallback.

Any code may make one. Whoever asked for the work takes them, and keeps them with its result.
"""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeAlias

Notes: TypeAlias = tuple[str, ...]

log = logging.getLogger("blobsmith")
_listener: ContextVar[Callable[[str], None]] = ContextVar("notes", default=lambda text: None)


def note(text: str) -> None:
    log.warning("%s", text)
    _listener.get()(text)


def repeat(notes: Iterable[str]) -> None:
    """Pass on the notes of work that is being reused. They were logged when it was done."""
    for text in notes:
        _listener.get()(text)


@contextmanager
def taking_notes(listener: Callable[[str], None] | None = None) -> Iterator[list[str]]:
    """Gather each different note once, and pass it on: to `listener`, or else to an outer taker."""
    taken, pass_on = list[str](), listener or _listener.get()

    def take(text: str) -> None:
        if text not in taken:
            taken.append(text)
            pass_on(text)

    token = _listener.set(take)
    try:
        yield taken
    finally:
        _listener.reset(token)


def joined(*groups: Iterable[str]) -> Notes:
    """In order, without repeats."""
    return tuple(dict.fromkeys(text for group in groups for text in group))
