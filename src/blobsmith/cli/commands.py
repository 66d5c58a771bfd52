"""The commands. Each edit command is a recipe of one edit."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

from blobsmith.cli.console import report_progress, say
from blobsmith.cli.groups import with_groups
from blobsmith.cli.options import (
    INSIST,
    Behind,
    BehindNearer,
    Blending,
    By,
    Diffusion,
    ElementPath,
    Elements,
    Filling,
    Flip,
    Foot,
    Models,
    Outputs,
    OwnShadow,
    PhotoPath,
    Rendering,
    Rotate,
    Scale,
    Showing,
    Size,
    Target,
    Targets,
    To,
    What,
    given,
)


def demo(
    models: Models,
    output: Annotated[Path, Option("--output", "-o", help="A folder.")] = Path("blobsmith-demo"),
) -> None:
    """Show the five edits, before and after, on photos that come with Blobsmith."""
    from blobsmith.demo import run_demo
    from blobsmith.scene.scene import Scene

    with report_progress(always=True) as progress:
        sheet = run_demo(partial(Scene.open, **vars(models)), output, progress)
    say(f"Wrote {sheet}")


def select(photo: PhotoPath, what: What, showing: Showing, models: Models) -> None:
    """Write a selection's mask, preview or cutout, and print its blob as CX,CY,A,B,DEG."""
    from blobsmith.cli.selection_files import run_selection

    if blob := run_selection(photo, what, models, showing):
        print(blob)


def move(
    photo: PhotoPath,
    what: What,
    own: OwnShadow,
    filling: Filling,
    rendering: Rendering,
    models: Models,
    behind: Behind,
    by: By = None,
    to: To = None,
    ellipse: Target = None,
    scale: Scale = None,
    rotate: Rotate = None,
    foot: Foot = None,
    flip: Flip = None,
    behind_nearer: BehindNearer = None,
) -> None:
    """Move something; it can be scaled, turned, mirrored and relit on the way."""
    place = {"by": by, "to": to, "ellipse": ellipse, "foot": foot}
    pose = {"scale": scale, "rotate": rotate, "flip": flip, "behind_nearer": behind_nearer}
    _edit(photo, _change("move", what, own, filling) | place | pose, rendering, models, behind)


def duplicate(
    photo: PhotoPath,
    what: What,
    own: OwnShadow,
    rendering: Rendering,
    models: Models,
    behind: Behind,
    by: By = None,
    to: To = None,
    ellipse: Target = None,
    scale: Scale = None,
    rotate: Rotate = None,
    foot: Foot = None,
    flip: Flip = None,
    behind_nearer: BehindNearer = None,
) -> None:
    """Put a copy of something elsewhere in the photo."""
    place = {"by": by, "to": to, "ellipse": ellipse, "foot": foot}
    pose = {"scale": scale, "rotate": rotate, "flip": flip, "behind_nearer": behind_nearer}
    edit = {"op": "duplicate", "select": what.fields()} | vars(own)
    _edit(photo, edit | place | pose, rendering, models, behind)


def resize(
    photo: PhotoPath,
    what: What,
    own: OwnShadow,
    filling: Filling,
    rendering: Rendering,
    models: Models,
    behind: Behind,
    scale: Scale,
) -> None:
    """Make something larger or smaller where it is."""
    _edit(
        photo, _change("resize", what, own, filling) | {"scale": scale}, rendering, models, behind
    )


def remove(
    photo: PhotoPath,
    what: What,
    own: OwnShadow,
    filling: Filling,
    rendering: Rendering,
    models: Models,
) -> None:
    """Remove something, and fill its place."""
    _edit(photo, _change("remove", what, own, filling), rendering, models)


def replace(
    photo: PhotoPath,
    what: What,
    own: OwnShadow,
    filling: Filling,
    rendering: Rendering,
    models: Models,
    behind: Behind,
    element: ElementPath,
    ellipse: Target = None,
    rotate: Rotate = None,
    scale: Scale = None,
    flip: Flip = None,
) -> None:
    """Put something new in the place of something in the photo."""
    new = {"element": element, "ellipse": ellipse, "scale": scale, "rotate": rotate, "flip": flip}
    _edit(photo, _change("replace", what, own, filling) | new, rendering, models, behind)


def add(
    photo: PhotoPath,
    rendering: Rendering,
    models: Models,
    behind: Behind,
    element: ElementPath,
    to: To = None,
    ellipse: Target = None,
    scale: Scale = None,
    rotate: Rotate = None,
    foot: Foot = None,
    flip: Flip = None,
    behind_nearer: BehindNearer = None,
) -> None:
    """Add something from another picture."""
    place = {"to": to, "ellipse": ellipse, "foot": foot}
    pose = {"scale": scale, "rotate": rotate, "flip": flip, "behind_nearer": behind_nearer}
    _edit(photo, {"op": "add", "element": element} | place | pose, rendering, models, behind)


def apply(
    recipe: Annotated[Path, Argument(metavar="RECIPE", help="A JSON list of edits.")],
    photos: Annotated[list[Path], Argument(metavar="PHOTO_OR_FOLDER...")],
    filling: Filling,
    rendering: Rendering,
    models: Models,
    workers: Annotated[
        int | None,
        Option(min=1, max=256, metavar="N", help="Photos at a time (one for each core)."),
    ] = None,
    optional: Annotated[
        bool, Option("--optional", help="Skip every edit whose thing isn't there, and say so.")
    ] = False,
    insist: Annotated[bool, Option("--insist", help=INSIST)] = False,
) -> None:
    """Carry out a recipe's edits. For several photos or a folder, the output is a folder."""
    from blobsmith.cli.batch.run import run_batch
    from blobsmith.cli.edit_files import run_recipe
    from blobsmith.edits.kinds import insisting
    from blobsmith.edits.recipe import Recipe

    steered = Recipe.load(recipe).with_settings(**filling.fields())
    if optional:
        steered = steered.all_optional()
    if insist:
        edits = tuple(insisting(edit, "select") for edit in steered.edits)
        steered = steered.model_copy(update={"edits": edits})
    if len(photos) > 1 or photos[0].is_dir() or rendering.output.is_dir():
        run_batch(steered, photos, rendering, models, workers)
    else:
        run_recipe(steered, photos[0], rendering, models)


def generate(
    outputs: Outputs,
    diffusion: Diffusion,
    models: Models,
    element: Elements = None,
    ellipse: Targets = None,
    size: Size = "512x512",
) -> None:
    """Draw a new picture from --prompt, with your elements in it. Uses the blobctrl engine."""
    if diffusion.prompt is None:
        raise BadParameter("generate needs --prompt")
    if len(element or ()) != len(ellipse or ()):
        raise BadParameter("give one --ellipse for each --element")
    from blobsmith.cli.edit_files import run_generation

    elements = list(zip(element or (), ellipse or (), strict=True))
    run_generation(elements, size, outputs, diffusion, models)


def _change(op: str, what: What, own: OwnShadow, filling: Filling) -> dict[str, Any]:
    return {"op": op, "select": what.fields()} | vars(own) | filling.fields()


def _edit(
    photo: Path,
    edit: dict[str, Any],
    rendering: Rendering,
    models: Models,
    behind: Behind | None = None,
) -> None:
    from blobsmith.cli.edit_files import recipe_of, run_recipe

    settings = {"behind": behind and behind.fields()} | given(rendering, Blending)
    run_recipe(recipe_of(edit | settings), photo, rendering, models)


ALL = [
    with_groups(command)
    for command in (demo, select, move, duplicate, resize, remove, replace, add, apply, generate)
]
