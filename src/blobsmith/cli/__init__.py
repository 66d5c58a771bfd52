"""The command line. Heavy libraries are imported inside the commands, so `--help` is quick."""

import atexit
import errno
import gc
import os
import sys
from copy import copy
from typing import Annotated

import typer

from blobsmith.cli import bench, beta, commands, doctor, studio, training
from blobsmith.cli.console import report_error, report_notes
from blobsmith.cli.guards import GuardedCommand
from blobsmith.errors import OUT_OF_MEMORY, BlobsmithError, is_out_of_memory


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"blobsmith {version('blobsmith')}")
        raise typer.Exit


def _common(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


app = typer.Typer(
    callback=_common,  # It also keeps this a group when it is left with one command.
    help="Move, resize, remove, replace and add things in photos.",
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (*commands.ALL, studio.studio, doctor.doctor, *training.ALL):
    app.command(command.__name__)(command)
app.add_typer(bench.app, name="bench")
app.add_typer(beta.app, name="beta")
for group in (app, bench.app, beta.app):
    for registered in group.registered_commands:
        registered.cls = GuardedCommand


def main(arguments: list[str] | None = None) -> int:
    """Every failure that is the user's to mend ends as one line and a non-zero status."""
    if arguments is None:
        arguments = sys.argv[1:]
        _tune_process()
    try:
        with report_notes():
            words = arguments or ["--help"]
            return _narrowed(words[0])(words, prog_name="blobsmith", standalone_mode=False) or 0
    except BlobsmithError as error:
        return report_error(str(error), 1)
    except typer.TyperException as error:
        return report_error(error.format_message(), 2)
    except Exception as error:
        if isinstance(error, OSError) and error.errno == errno.ENOSPC:
            return report_error("the disk is full; make room, and run the command again", 1)
        if not is_out_of_memory(error):
            raise
        return report_error(OUT_OF_MEMORY, 1)


def _narrowed(name: str) -> typer.Typer:
    """Typer builds the flags of all its commands at each call, so it gets only the named one."""
    narrow = copy(app)
    narrow.registered_commands = [one for one in app.registered_commands if one.name == name]
    narrow.registered_groups = [one for one in app.registered_groups if one.name == name]
    return narrow if narrow.registered_commands or narrow.registered_groups else app


def _tune_process() -> None:
    """Only when the process is ours, and before NumPy is imported."""
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")  # Its idle threads would spin on cores.
    # Collections would walk all that the libraries import, again and again, and at the exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
