"""Progress, notes and errors. They go to standard error, and always as plain text."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

_log = logging.getLogger("blobsmith")
_console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)


def say(message: str, style: str | None = None) -> None:
    """File names and recipe keys may hold line breaks or terminal escapes, which are spelt out."""
    text = "".join(char if char.isprintable() else repr(char)[1:-1] for char in message)
    _console.print(text, style=style)


def report_error(message: str, status: int) -> int:
    say(f"error: {message}", "red")
    return status


@contextmanager
def report_notes() -> Iterator[None]:
    """Print each of the library's warnings once."""
    said: set[str] = set()

    def note(message: str) -> None:
        if message not in said:
            said.add(message)
            say(f"note: {message}", "yellow")

    with _listening(logging.WARNING, note):
        yield


@contextmanager
def report_progress(*, always: bool = False) -> Iterator[Callable[[str, float], None]]:
    """A bar on a terminal. Elsewhere nothing, or with `always` a line for each stage."""
    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), BarColumn()
    bar = Progress(
        *columns,
        TimeElapsedColumn(),
        console=_console,
        transient=True,
        disable=not _console.is_terminal,
    )
    task = bar.add_task("Reading", total=None)

    def update(stage: str, done: float | None = None) -> None:
        if always and bar.disable and stage != bar.tasks[0].description:
            say(stage)
        if not bar.disable:  # A download draws bars of its own, and needs the line.
            (bar.stop if stage.startswith("Downloading") else bar.start)()
        bar.update(task, description=stage, completed=done, total=None if done is None else 1.001)

    with _listening(logging.INFO, update), nullcontext() if bar.disable else bar:
        yield update


@contextmanager
def _listening(level: int, listener: Callable[[str], None]) -> Iterator[None]:
    class Relay(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if record.levelno == level:
                listener(record.getMessage())

    relay, old_level = Relay(), _log.level
    _log.addHandler(relay)
    _log.setLevel(logging.INFO)
    try:
        yield
    finally:
        _log.removeHandler(relay)
        _log.setLevel(old_level)
