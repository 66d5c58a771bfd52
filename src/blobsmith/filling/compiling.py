"""How the fill's inner loops are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Cached beside the source, or else in the user's cache, or, if neither is writable, not."""
    try:
        return njit(function, cache=True, nogil=True, fastmath=True)
    except RuntimeError:
        return njit(function, nogil=True, fastmath=True)
