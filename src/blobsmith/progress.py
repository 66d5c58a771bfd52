"""Telling the user what is under way."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple, TypeAlias

# Told what is under way, and what share of the work is done.
Progress: TypeAlias = Callable[[str, float], None]


class Download(NamedTuple):
    model: str
    done: int  # Bytes.
    total: int

    def __str__(self) -> str:
        return f"Downloading {self.model} ({self.total / 1e6:,.0f} MB)"


_watcher: ContextVar[Callable[[Download], None] | None] = ContextVar("downloads", default=None)
_log = logging.getLogger("blobsmith")
_listener: ContextVar[Callable[[str], None]] = ContextVar("stages", default=lambda stage: None)


def no_progress(stage: str, done: float) -> None:
    pass


def part_of(progress: Progress, index: int, count: int) -> Progress:
    """Progress for one of `count` equal parts of the work."""
    return lambda stage, done: progress(stage, (index + done) / count)


def announce(stage: str) -> None:
    """For a wait that is no known share of the work, such as loading a model."""
    _log.info("%s", stage)
    _listener.get()(stage)


@contextmanager
def announcing_to(listener: Callable[[str], None]) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def download_watcher() -> Callable[[Download], None] | None:
    """The display of ours that shows downloads, if there is one. Any thread may call it."""
    return _watcher.get()


@contextmanager
def watching_downloads(watcher: Callable[[Download], None]) -> Iterator[None]:
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)
