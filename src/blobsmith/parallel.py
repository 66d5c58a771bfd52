"""Using every core. NumPy, OpenCV and our kernels release the GIL, so threads are enough."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import cv2

Item = TypeVar("Item")

_own = threading.local()  # A worker's share of the cores, for the loops inside its own.
_STRIP_PIXELS = 1 << 16  # Small enough for a strip's temporaries to stay in the cache.


def for_each(
    work: Callable[[Item], object], items: Iterable[Item], *, threads: int | None = None
) -> None:
    """By default on as many threads as OpenCV uses. The items must not depend on one another."""
    items, cores = list(items), getattr(_own, "cores", None) or cv2.getNumThreads()
    threads = min(threads or cores, len(items))
    if threads <= 1:
        for item in items:
            work(item)
        return
    share = _own, "cores", max(cores // threads, 1)
    caller = copy_context()  # So that notes made in the threads reach whoever takes them.
    with ThreadPoolExecutor(threads, initializer=setattr, initargs=share) as pool:
        list(pool.map(lambda item: caller.copy().run(work, item), items))


def strips(shape: tuple[int, ...]) -> list[slice]:
    """Runs of rows. They follow from the shape alone, so no result depends on the cores."""
    rows = max(_STRIP_PIXELS // max(shape[1], 1), 1)
    return [slice(top, min(top + rows, shape[0])) for top in range(0, shape[0], rows)]


if TYPE_CHECKING:
    lazy = cached_property
else:

    class lazy(cached_property):  # noqa: N801
        """Without Python 3.11's lock, which all instances share and wait for."""

        def __get__(self, instance: Any, owner: Any = None) -> Any:
            if instance is None:
                return self
            return instance.__dict__.setdefault(self.attrname, self.func(instance))
