"""What every command refuses: a value that it would drop, and an output that a rival is writing."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Annotated, Any

from typer import BadParameter, Context, Option, Typer
from typer.core import TyperCommand, TyperOption
from typer.main import get_command

from blobsmith.cli.console import report_details
from blobsmith.cli.options import PIPE
from blobsmith.errors import BlobsmithError

_everywhere = Typer(add_completion=False)


def _tell_details(ctx: Context, is_given: bool) -> None:
    if is_given:
        ctx.with_resource(report_details())


@_everywhere.command()
def _flags_of_every_command(
    verbose: Annotated[
        bool,
        Option(
            "--verbose",
            help="Also say what asks nothing of you.",
            callback=_tell_details,
            expose_value=False,
        ),
    ] = False,
) -> None: ...


class GuardedCommand(TyperCommand):
    def __init__(self, *given: Any, **settings: Any) -> None:
        super().__init__(*given, **settings)
        self.params += get_command(_everywhere).params

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Typer would keep the last of a flag's values, in silence."""
        *_, typed = self.make_parser(ctx).parse_args(list(args))
        for flag, count in Counter(typed).items():
            if count > 1 and isinstance(flag, TyperOption) and _holds_one_value(flag):
                names = "/".join(flag.opts + flag.secondary_opts)
                raise BadParameter(f"{names} takes one value, and was given {count} times")
        return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        # An edit may be a batch, which claims each file as it writes it, so it makes its own claim.
        # The processes of one training work as one.
        is_shared = "photos" in ctx.params or os.environ.get("RANK", "0") != "0"
        if is_shared or not (output := ctx.params.get("output")):
            return super().invoke(ctx)
        with claiming(Path(output), overwrite=ctx.params.get("overwrite", False)):
            return super().invoke(ctx)


def _holds_one_value(flag: TyperOption) -> bool:
    is_switch = flag.is_flag and not flag.secondary_opts
    return not (flag.multiple or is_switch)


@contextmanager
def claiming(output: Path, *, overwrite: bool) -> Iterator[None]:
    """For as long as a command runs. The system lets go of a killed one's claim."""
    from filelock import FileLock, Timeout

    from blobsmith.files import cache_folder

    name = hashlib.sha256(os.fsencode(os.path.realpath(output))).hexdigest()[:32]
    lock = cache_folder() / "claims" / name
    with ExitStack() as held:
        try:
            if output != PIPE:
                lock.parent.mkdir(parents=True, exist_ok=True)
                held.enter_context(FileLock(lock, blocking=False))
                held.callback(_discard, lock)
        except Timeout:
            if not overwrite:
                raise BlobsmithError(
                    f"another command is writing {output}; wait for it, or choose another name"
                ) from None
        except OSError:
            pass  # A cache that can't be written stops no command.
        yield


def _discard(lock: Path) -> None:
    with suppress(OSError):  # Windows deletes no open file.
        lock.unlink()
