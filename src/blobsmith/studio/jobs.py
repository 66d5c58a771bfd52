"""Slow work runs in a thread and reports on its own connection. Closing that cancels it."""

import asyncio
import traceback
from collections.abc import AsyncIterator, Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import Any

from blobsmith.errors import OUT_OF_MEMORY, BlobsmithError, first_line, is_out_of_memory
from blobsmith.notes import taking_notes
from blobsmith.progress import Progress, announcing_to
from blobsmith.studio.messages import Event

_REPORT_SECONDS = 0.2
_threads = ThreadPoolExecutor(16, "studio-job")


async def events_of(work: Callable[[Progress], Any]) -> AsyncIterator[Event[Any]]:
    latest, is_cancelled = Event[Any](stage="Starting"), False

    def show(stage: str, done: float | None = None) -> None:
        nonlocal latest
        latest = Event(stage=stage, done=done)

    def advance(stage: str, done: float) -> None:
        if is_cancelled:
            raise CancelledError
        show(stage, done)

    def run() -> Event[Any]:
        try:
            with taking_notes() as notes, announcing_to(show):
                advance("Starting", 0)
                return Event[Any](result=work(advance)).with_notes(notes)
        except CancelledError:
            return Event(error="cancelled")
        except Exception as error:
            return Event(error=explain(error))

    outcome = asyncio.wrap_future(_threads.submit(run))
    try:
        while not (await asyncio.wait([outcome], timeout=_REPORT_SECONDS))[0]:
            yield latest
        yield outcome.result()
    finally:
        is_cancelled = True


def explain(error: Exception) -> str:
    """One line for the page. An unforeseen failure also leaves its traceback in the terminal."""
    if isinstance(error, BlobsmithError):
        return str(error)
    if is_out_of_memory(error):
        return OUT_OF_MEMORY
    traceback.print_exception(error)
    return f"{type(error).__name__}: {first_line(error)}"
