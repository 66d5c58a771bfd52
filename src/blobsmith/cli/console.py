"""Progress, notes and errors. They go to standard error, and always as plain text."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from threading import Thread

from rich.console import Console, RenderableType
from rich.progress import (
    BarColumn,
    DownloadColumn,
    Progress,
    ProgressColumn,
    SpinnerColumn,
    Task,
    TaskID,
    TextColumn,
    TimeElapsedColumn,
)

from blobsmith import notes
from blobsmith.progress import Download, announcing_to, watching_downloads

_console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)


def printable(text: str) -> str:
    """File names and recipe keys may hold line breaks or terminal escapes, which are spelt out."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def say(message: str, style: str | None = None) -> None:
    _console.print(printable(message), style=style)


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


class _Amount(ProgressColumn):
    """A download's bytes, or the work's time."""

    def render(self, task: Task) -> RenderableType:
        return (DownloadColumn() if task.fields else TimeElapsedColumn()).render(task)


@contextmanager
def report_progress(
    *, always: bool = False, meanwhile: Callable[[], object] | None = None
) -> Iterator[Callable[[str, float], None]]:
    """On a terminal, a bar for the work and one for each download.

    Elsewhere a line for each download, and with `always` for each stage. The first download
    starts `meanwhile`, since it leaves the processor idle.
    """
    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), BarColumn()
    bar = Progress(
        *columns, _Amount(), console=_console, transient=True, disable=not _console.is_terminal
    )
    task, downloads = bar.add_task("Reading", total=None), dict[str, TaskID]()

    def update(stage: str, done: float | None = None) -> None:
        if always and bar.disable and stage != bar.tasks[0].description:
            say(stage)
        bar.update(task, description=stage, completed=done, total=None if done is None else 1.001)

    def show(download: Download) -> None:
        if download.model not in downloads:
            if meanwhile and not downloads:
                Thread(target=meanwhile, daemon=True).start()
            if bar.disable:
                say(str(download))
            downloads[download.model] = bar.add_task(download.model, is_download=True)
            bar.update(task, description="Downloading, which is done only once")
        bar.update(downloads[download.model], completed=download.done, total=download.total)

    with announcing_to(update), watching_downloads(show), nullcontext() if bar.disable else bar:
        yield update
