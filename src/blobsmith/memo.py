"""Finished work, so that changing one edit doesn't recompute the others."""

from collections.abc import Callable, Hashable
from threading import Lock
from typing import Generic, TypeVar

from cachetools import LRUCache

from blobsmith.notes import Note, repeat, taking_notes

Value = TypeVar("Value")


class Memo(Generic[Value]):
    """The values last used, each with the notes that making it gave. Threads may share it."""

    def __init__(self, kept: float = 32) -> None:
        self._entries: LRUCache[Hashable, tuple[Value, list[Note]]] = LRUCache(kept)
        self._lock = Lock()

    def __reduce__(self) -> tuple[type, tuple[float]]:
        """A lock can't be copied or sent to another process, so a copy starts empty."""
        return Memo, (self._entries.maxsize,)

    def get(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        with self._lock:
            entry = self._entries.get(key)
        if entry is None:  # Outside the lock, so that slow work holds up no other key.
            with taking_notes() as notes:
                value = compute()
            with self._lock:
                entry = self._entries.setdefault(key, (value, notes))
        repeat(entry[1])
        return entry[0]
