"""How the fill's inner loops are compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from numba import njit
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])


class _OptionalCache(FunctionCache):  # type: ignore[misc]
    def save_overload(self, *arguments: Any) -> None:
        with suppress(OSError):  # A full disk only costs the next run some time.
            super().save_overload(*arguments)


def kernel(function: Function) -> Function:
    """Cached beside the source, or else in the user's cache, or, if neither is writable, not."""
    compiled: Any = njit(function, nogil=True, fastmath=True)
    with suppress(RuntimeError):
        compiled._cache = _OptionalCache(function)  # As `cache=True` would set its own.
    return compiled
