"""The commands that lead from photos to a BlobCtrl model."""

from datetime import timedelta
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from blobsmith.blobctrl import data, training
from blobsmith.cli.console import report_progress, say
from blobsmith.cli.groups import with_groups
from blobsmith.cli.options import Overwrite, given
from blobsmith.cli.training_options import ExecutionFlags, RuleFlags, TrainingFlags
from blobsmith.errors import BlobsmithError

Folder = Annotated[Path, Option("--output", "-o", help="A folder. A run in it is resumed.")]


@with_groups
def curate(
    source: Annotated[
        Path, Argument(metavar="SOURCE", help="COCO data, BrushData tars, or a folder of photos.")
    ],
    output: Folder,
    rules: RuleFlags,
    execution: ExecutionFlags,
    images: Annotated[Path | None, Option(metavar="DIR", help="A COCO file's photos.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Turn photos into a dataset to train on."""
    data.require_libraries()
    from blobsmith.blobctrl.data.curation import run, settings
    from blobsmith.models.store import Models
    from blobsmith.validation import check_models, one_line_errors

    with one_line_errors():
        chosen = settings.Rules(**given(rules, RuleFlags))
        how = settings.Execution(**given(execution, ExecutionFlags), overwrite=overwrite)
    check_models(**chosen.model_dump(include={"caption_model", "selector_model", "detector_model"}))
    if not how.ray:
        Models(device=how.device)  # Refuses a device that isn't here, even if no model runs.
    with report_progress():
        counts = run.curate(source, output, chosen, how, images)
    for fate in settings.ELEMENT_FATES + settings.PHOTO_FATES:
        print(f"{counts[fate]:10,}  {fate}")
    if counts[settings.UNREADABLE]:
        say(f"The unreadable photos are listed in {output / run.SKIPPED}")
    if advice := settings.advice(counts):
        say(f"note: {advice}", "yellow")
    if not counts[settings.PHOTOS_KEPT]:
        raise BlobsmithError("nothing was kept; relax the filters, and pass --overwrite")
    say(f"Wrote the dataset and {run.PREVIEW} to {output}")


@with_groups
def train(
    dataset: Annotated[Path, Argument(metavar="DATASET", help="A folder that `curate` wrote.")],
    output: Folder,
    settings: TrainingFlags,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Only print the memory and the time to expect.")
    ] = False,
    overwrite: Overwrite = False,
) -> None:
    """Train a model for the blobctrl engine."""
    training.require_libraries()
    from blobsmith.blobctrl.training.run import rehearse_blobctrl, train_blobctrl
    from blobsmith.blobctrl.training.settings import Training
    from blobsmith.validation import one_line_errors

    with one_line_errors():
        asked = Training(**given(settings, TrainingFlags), overwrite=overwrite)
    if dry_run:
        peak, seconds = rehearse_blobctrl(dataset, asked)
        print(f"Memory  {peak / 1e9:.2f} GB of tensors on each device, at the peak")
        print(f"Time    {timedelta(seconds=round(seconds))} for {asked.iterations:,} iterations")
        return
    with report_progress() as progress:
        history = train_blobctrl(dataset, output, asked, progress)
    for point in history:
        print(f"iteration {point['iteration']:7}  held-out loss {point['held-out loss']:.4g}")
    if history:
        say(f"Wrote {output}. Edit with --engine blobctrl --model {output}")


ALL = (curate, train)
