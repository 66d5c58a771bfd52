"""Progress, notes and errors. They go to standard error, and always as plain text."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from blobsmith import notes
from blobsmith.progress import announcing_to

_console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)


def say(message: str, style: str | None = None) -> None:
    """File names and recipe keys may hold line breaks or terminal escapes, which are spelt out."""
    text = "".join(char if char.isprintable() else repr(char)[1:-1] for char in message)
    _console.print(text, style=style)


def report_error(message: str, status: int) -> int:
    say(f"error: {message}", "red")
    return status


class _Details(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno == logging.INFO:
            say(record.getMessage(), "dim")


@contextmanager
def report_details() -> Iterator[None]:
    handler, level = _Details(), notes.log.level
    notes.log.addHandler(handler)
    notes.log.setLevel(logging.INFO)
    try:
        yield
    finally:
        notes.log.removeHandler(handler)
        notes.log.setLevel(level)


@contextmanager
def report_notes(about: object = None) -> Iterator[None]:
    """Print each note once, as soon as it is made. In a batch, say which photo it is `about`."""
    prefix, silence = f"note: {about}:" if about else "note:", logging.NullHandler()
    notes.log.addHandler(silence)  # Without any handler, logging would print each note again.
    try:
        with notes.taking_notes(
            lambda text: say(f"{prefix} {text.worded(notes.as_flag)}", "yellow")
        ):
            yield
    finally:
        notes.log.removeHandler(silence)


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

    with announcing_to(update), nullcontext() if bar.disable else bar:
        yield update
