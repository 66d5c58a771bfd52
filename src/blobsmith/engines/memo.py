"""Finished work, so that changing one edit doesn't recompute the others."""

from collections.abc import Callable
from typing import Generic, TypeVar

Value = TypeVar("Value")

_KEPT = 32


class Memo(Generic[Value]):
    def __init__(self) -> None:
        self._values: dict[str, Value] = {}  # Least recently used first.

    def get(self, key: str, compute: Callable[[], Value]) -> Value:
        value = self._values.pop(key) if key in self._values else compute()
        self._values[key] = value
        if len(self._values) > _KEPT:
            del self._values[next(iter(self._values))]
        return value
