"""The commands. Each kind of edit is one, which makes a recipe of one edit."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option

from blobsmith.cli.console import report_progress, say
from blobsmith.cli.groups import Flags, Given, with_groups
from blobsmith.cli.options import (
    PIPE,
    Batching,
    Elements,
    EngineFlags,
    Models,
    Outputs,
    PhotoPath,
    Photos,
    Rendering,
    Showing,
    Size,
    Targets,
    given,
)
from blobsmith.edits.declaration import Kind, options_of
from blobsmith.edits.options import (
    EDIT_OPTIONS,
    KINDS,
    OF_THINGS,
    RETOUCH_KINDS,
    Common,
    Doubts,
    Fill,
    Look,
    Thing,
    What,
)

if TYPE_CHECKING:
    from blobsmith.edits.kinds import Edit
    from blobsmith.edits.recipe import Recipe

_OPTIONAL = {"optional": options_of(Doubts)["optional"]}


def demo(
    models: Models,
    output: Annotated[Path, Option("--output", "-o", help="A folder.")] = Path("blobsmith-demo"),
) -> None:
    """Show the five edits, before and after, on photos that come with Blobsmith."""
    from blobsmith.demo import run_demo
    from blobsmith.filling import warm_up
    from blobsmith.scene.scene import Scene

    with report_progress(always=True, meanwhile=warm_up) as progress:
        sheet = run_demo(partial(Scene.open, **vars(models)), output, progress)
    say(f"Wrote {sheet}")


def select(
    photo: PhotoPath,
    what: Annotated[Given, Flags(options_of(What) | _OPTIONAL)],
    showing: Showing,
    models: Models,
) -> None:
    """Write a selection's mask, preview or cutout, and print its blob as CX,CY,A,B,DEG."""
    from blobsmith.cli.selection_files import run_selection

    if answer := run_selection(photo, what, models, showing):
        print(answer)


def _command_of(op: str, kind: Kind) -> Callable[..., None]:
    of_things = OF_THINGS if op in RETOUCH_KINDS else ()
    selecting = Flags(options_of(What, Doubts) if kind.selects else {}, hidden=of_things)
    own = Flags(
        kind.options | EDIT_OPTIONS,
        required=options_of(*kind.needs),
        hidden=EDIT_OPTIONS.keys() - kind.options.keys(),
    )
    hiding = Flags(
        options_of(Thing),
        prefix="behind_",
        title=EDIT_OPTIONS["behind"].title,
        hidden=() if "behind" in kind.options else options_of(Thing),
    )

    def command(
        photos: Photos,
        what: Annotated[Given, selecting],
        options: Annotated[Given, own],
        behind: Annotated[Given, hiding],
        rendering: Rendering,
        batching: Batching,
        models: Models,
    ) -> None:
        from blobsmith.cli.edit_files import check_casting, recipe_of

        _check_sample(options)
        edit = {"op": op, "behind": behind or None} | ({"select": what} if kind.selects else {})
        recipe = recipe_of(edit | options)
        check_casting(options, rendering.engine or recipe.engine)
        _edit(recipe, None, photos, rendering, batching, models)

    command.__name__, command.__doc__ = op, kind.help
    return command


def apply(
    recipe: Annotated[Path, Argument(metavar="RECIPE", help="A JSON list of edits.")],
    photos: Photos,
    doubts: Annotated[Given, Flags(options_of(Doubts))],
    options: Annotated[Given, Flags(options_of(Look, Fill, Common))],
    rendering: Rendering,
    batching: Batching,
    models: Models,
) -> None:
    """Carry out a recipe's edits."""
    from blobsmith.cli.batch.earlier import as_written
    from blobsmith.cli.edit_files import check_casting, steered
    from blobsmith.edits.recipe import Recipe, read_recipe

    _check_sample(options)
    content = read_recipe(recipe)
    asked = steered(Recipe.of_file(recipe, content), options, doubts)
    check_casting(options, rendering.engine or asked.engine)
    written = partial(as_written, asked.edits, content["edits"], recipe.parent, options)
    _edit(asked, written, photos, rendering, batching, models)


def _edit(
    recipe: "Recipe",
    written: "Callable[[], tuple[Edit, ...]] | None",
    photos: list[Path],
    rendering: Rendering,
    batching: Batching,
    models: Models,
) -> None:
    """One photo to one file, or else a batch."""
    if len(photos) > 1 or photos[0].is_dir() or rendering.output.is_dir():
        if PIPE in (*photos, rendering.output, rendering.changes):
            raise BadParameter("- stands for one photo, so it can't go with a folder or several")
        from blobsmith.cli.batch.run import run_batch

        run_batch(recipe, written() if written else None, photos, rendering, batching, models)
    elif flags := given(batching, Batching):
        raise BadParameter(
            f"--{min(flags)} can't act, because there is one photo and the output is no folder"
        )
    else:
        from blobsmith.cli.edit_files import run_recipe

        run_recipe(recipe, photos[0], rendering, models)


def generate(
    outputs: Outputs,
    engine_flags: EngineFlags,
    models: Models,
    element: Elements = None,
    ellipse: Targets = None,
    size: Size = "512x512",
) -> None:
    """Draw a new picture from --prompt, with your elements in it. Uses the blobctrl engine."""
    if "prompt" not in engine_flags:
        raise BadParameter("generate needs --prompt")
    if len(element or ()) != len(ellipse or ()):
        raise BadParameter("give one --ellipse for each --element")
    from blobsmith.cli.edit_files import run_generation

    elements = list(zip(element or (), ellipse or (), strict=True))
    run_generation(elements, size, outputs, engine_flags, models)


def _check_sample(options: Given) -> None:
    for mask in options.get("sample", ()):
        if str(mask).isdecimal() and not mask.exists():
            raise BadParameter(f"--sample takes a mask; did you mean --samples {mask}?")


_EDITS = [_command_of(op, kind) for op, kind in KINDS.items() if kind.is_command]
_COMMANDS: list[Callable[..., None]] = [demo, select, *_EDITS, apply, generate]
ALL = [with_groups(command) for command in _COMMANDS]
