"""From files to files. Everything that can be checked is checked before the work starts."""

from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from blobsmith.blobs.ellipse import Ellipse
from blobsmith.cli.options import Models, Rendering, What
from blobsmith.cli.reporting import report_progress, say
from blobsmith.engines import check_engine
from blobsmith.errors import BlobsmithError
from blobsmith.photo import check_output, write_mask
from blobsmith.plan import part_of
from blobsmith.scene.edits import Edit
from blobsmith.scene.recipe import Recipe
from blobsmith.scene.scene import Scene
from blobsmith.validation import check_seed, one_line_errors


def recipe_of(edit: dict[str, Any]) -> Recipe:
    with one_line_errors():
        return Recipe(edits=(TypeAdapter(Edit).validate_python(edit),))


def run_selection(
    photo: Path, what: What, models: Models, output: Path, *, overwrite: bool
) -> Ellipse:
    with report_progress():
        scene = Scene.open(photo, **vars(models))
        _check_masks([output], photo)
        check_output(output, scene.photo.box, overwrite=overwrite)
        element = scene.select(**what.fields())
        write_mask(element.mask, output, overwrite=overwrite)
    say(f"Wrote {output}")
    return element.blob


def run_recipe(recipe: Recipe, photo: Path, rendering: Rendering, models: Models) -> None:
    engine = rendering.engine or recipe.engine
    check_engine(engine)
    first_seed = recipe.seed if rendering.seed is None else rendering.seed
    seeds = [check_seed(first_seed + index) for index in range(rendering.samples)]
    outputs = _numbered(rendering.output, len(seeds))
    masks = _numbered(rendering.changes, len(seeds)) if rendering.changes else []
    _check_masks(masks, photo, *outputs)

    with report_progress() as progress:
        scene = Scene.open(photo, **vars(models))
        for path in outputs + masks:
            check_output(path, scene.photo.box, overwrite=rendering.overwrite)
        scene.apply(recipe)
        for index, seed in enumerate(seeds):
            result = scene.render(engine, seed=seed, progress=part_of(progress, index, len(seeds)))
            result.save(outputs[index], overwrite=rendering.overwrite)
            say(f"Wrote {outputs[index]}")
            if masks:
                write_mask(result.changes, masks[index], overwrite=rendering.overwrite)
                say(f"Wrote {masks[index]}")


def _numbered(path: Path, count: int) -> list[Path]:
    if count == 1 or not path.name:
        return [path] * count
    return [path.with_stem(f"{path.stem}-{number}") for number in range(1, count + 1)]


def _check_masks(masks: list[Path], *photos: Path) -> None:
    """Not even `--overwrite` lets a mask take a photo's place."""
    for mask in masks:
        if mask.resolve() in (photo.resolve() for photo in photos):
            raise BlobsmithError(f"{mask} is also the name of a photo; give the mask its own")
