"""From files to files. Everything that can be checked is checked before the work starts."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from threading import Thread
from typing import Any

from pydantic import TypeAdapter

from blobsmith.cli.console import report_progress
from blobsmith.cli.groups import Given
from blobsmith.cli.guards import claiming
from blobsmith.cli.namesakes import Namesakes, with_files
from blobsmith.cli.options import PIPE, Models, Outputs, Rendering
from blobsmith.cli.pipes import read_input
from blobsmith.cli.samples import (
    Sample,
    check_outputs,
    check_samples,
    encode_sample,
    list_samples,
    write_output,
)
from blobsmith.edits.blobctrl import BlobCtrl
from blobsmith.edits.engine_kinds import ENGINES, check_engine, configure
from blobsmith.edits.engines import EngineSettings
from blobsmith.edits.kinds import Edit
from blobsmith.edits.options import Fill, NewThing, ShadowLook
from blobsmith.edits.recipe import Recipe, check_honoured
from blobsmith.errors import BlobsmithError
from blobsmith.files import allowed_by
from blobsmith.filling import start_compiler, warm_up
from blobsmith.geometry import Box
from blobsmith.photo.writer import check_no_frames_lost
from blobsmith.progress import Progress, part_of
from blobsmith.rendering.result import Result
from blobsmith.scene.generation import frame_of, generate
from blobsmith.scene.scene import Scene
from blobsmith.validation import one_line_errors


def recipe_of(edit: dict[str, Any]) -> Recipe:
    with one_line_errors():
        return Recipe(edits=(TypeAdapter(Edit).validate_python(edit),))


def steered(recipe: Recipe, options: Given, doubts: Given) -> Recipe:
    """With the flags of `apply` in each edit that they can act on."""
    recipe.check_all_act(options)
    if doubts and not any(edit.kind.selects for edit in recipe.edits):
        raise BlobsmithError(f"--{min(doubts)} can't act, because the recipe selects nothing")
    return recipe.with_options(**options).with_edits(lambda edit: edit.with_selection(**doubts))


def check_casting(options: Given, engine: str) -> None:
    """Only for flags: a recipe's keys may be there for another engine."""
    drawn = dict.fromkeys(("light", *ShadowLook.__annotations__), "shadows") | {"sharpen": "detail"}
    if options.get("shadow") in ("contact", "cast"):
        drawn["shadow"] = "shadows"
    for name, what in drawn.items():
        if name in options and check_engine(engine).weights:
            flag = f"--{name.replace('_', '-')}"
            raise BlobsmithError(
                f"{flag} can't act, because the {engine} engine draws its own {what}"
            )


def run_recipe(recipe: Recipe, path: Path, rendering: Rendering, models: Models) -> None:
    engine, overwrite = choose_engine(recipe, rendering), rendering.overwrite
    check_outputs(rendering)
    Thread(target=start_compiler).start()
    with (
        claiming(rendering.output, overwrite=overwrite),
        report_progress(meanwhile=warm_up) as progress,
    ):
        scene = Scene(photo := read_input(path), **vars(models))
        recipe = _with_namesakes(with_metadata(recipe, rendering), path, photo.box)
        samples = list_samples(rendering, recipe.seed, photo.metadata.format)
        check_samples(samples, photo.box, path, *shown_in(recipe), overwrite=overwrite)
        check_no_frames_lost(photo, rendering.output)
        scene.apply(recipe)
        allowed = photo.metadata.allowed & allowed_by(*shown_in(recipe))
        _write_samples(partial(scene.render, engine), samples, progress, overwrite, allowed)


def _with_namesakes(recipe: Recipe, path: Path, photo: Box) -> Recipe:
    namesakes, name = Namesakes(recipe), Path(path.name)
    if namesakes.folders and path == PIPE:
        folder = namesakes.folders[0]
        raise BlobsmithError(f"standard input has no name to look up in {folder}; name a file")
    return with_files(recipe, namesakes.files_for(path, name), name, photo)


def run_generation(
    elements: list[Any],
    size: tuple[int, int],
    outputs: Outputs,
    flags: Given,
    models: Models,
) -> None:
    engine = BlobCtrl(**BlobCtrl.overridden({}, flags), device=models.device)
    check_outputs(outputs)
    samples = list_samples(outputs, 0)
    check_samples(samples, frame_of(size), overwrite=outputs.overwrite)
    draw = partial(
        generate,
        engine.prompt,
        elements,
        size=size,
        engine=engine,
        selector_model=models.selector_model,
        detector_model=models.detector_model,
    )
    with report_progress() as progress:
        allowed = allowed_by(*(picture for picture, _ in elements))
        _write_samples(draw, samples, progress, outputs.overwrite, allowed)


def with_metadata(recipe: Recipe, rendering: Rendering) -> Recipe:
    return recipe.model_copy(update={"metadata": rendering.metadata or recipe.metadata})


def shown_in(recipe: Recipe) -> list[Path]:
    """Those whose pixels show in the result."""
    named = [edit.of(Fill).get("plate") for edit in recipe.edits]
    named += [edit.of(NewThing).get("element") for edit in recipe.edits]
    return [one for one in named if isinstance(one, Path)]


def choose_engine(recipe: Recipe, rendering: Rendering) -> EngineSettings:
    name, flags = rendering.engine or recipe.engine, rendering.engine_flags
    [engine] = configure([name], flags)
    if name == recipe.engine:
        engine = recipe.engine_settings(**flags)
    check_honoured(recipe.edits, engine)
    if rendering.engine and recipe.edits and not recipe.without_retouches().edits:
        raise BlobsmithError("--engine can't act, because no engine draws a retouch")
    is_left_to_chance = not recipe.edits or any(edit.depends_on_seed for edit in recipe.edits)
    if ENGINES[name].fills and not is_left_to_chance and (rendering.seed or rendering.samples > 1):
        flag = "--seed" if rendering.seed else "--samples"
        raise BlobsmithError(f"{flag} can't act, because nothing in a copy is left to chance")
    return engine


def _write_samples(
    draw: Callable[..., Result],
    samples: list[Sample],
    progress: Progress,
    overwrite: bool,
    allowed: int,
) -> None:
    for index, sample in enumerate(samples):
        result = draw(seed=sample.seed, progress=part_of(progress, index, len(samples)))
        for path, data in encode_sample(result, sample).items():
            write_output(path, data, overwrite=overwrite, allowed=allowed)
