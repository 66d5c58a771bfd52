"""The `beta` commands."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from blobsmith.cli.beta_measuring import experiment, report, reproduce, score
from blobsmith.cli.beta_options import Decimal, Device, ModelPath, Settings, Steering, Steps
from blobsmith.cli.groups import with_groups
from blobsmith.cli.options import Overwrite, given
from blobsmith.cli.reporting import report_progress, say
from blobsmith.errors import BlobsmithError, require_extra

app = Typer(help="Beta diffusion, for data that lives in a range.")

Data = Annotated[
    list[Path],
    Argument(metavar="DATA", help="A CSV or Parquet table; or folders or .npz files of images."),
]


@app.command()
@with_groups
def fit(
    data: Data,
    output: Annotated[Path, Option("--output", "-o", help="A folder. A run in it is resumed.")],
    settings: Settings,
    overwrite: Overwrite = False,
) -> None:
    """Train a model of a table or of images."""
    from blobsmith import beta

    with report_progress() as progress:
        beta.fit(data, folder=output, progress=progress, overwrite=overwrite, **settings.fields())
    say(f"Wrote the model and pictures of it to {output}")


@app.command()
@with_groups
def sample(
    model: ModelPath,
    count: Annotated[int, Option("--count", "-n", help="How many rows or images.")],
    output: Annotated[
        Path, Option("--output", "-o", help=".csv or .parquet; for images .npz, .png or a folder.")
    ],
    steering: Steering,
    steps: Steps = None,
    seed: int = 0,
    device: Device = None,
    overwrite: Overwrite = False,
) -> None:
    """Draw new rows or images."""
    from blobsmith import beta
    from blobsmith.beta.images import files as images
    from blobsmith.beta.tables import files as tables

    with report_progress() as progress:
        loaded, steered = beta.load(model, device=device), given(steering, Steering)
        how: dict[str, Any] = {"steps": steps, "seed": seed, "progress": progress}
        if isinstance(loaded, beta.ImageModel):
            images.check_output(output, overwrite=overwrite)
            images.write_images(output, loaded.sample(count, **steered, **how))
        elif steered:
            raise BlobsmithError("--label and --guidance are for images; for rows, see `beta fill`")
        else:
            tables.check_output(output, overwrite=overwrite)
            tables.write_table(output, loaded.sample(count, **how), loaded.description.notation)
    say(f"Wrote {output}")


@app.command()
def fill(
    model: ModelPath,
    table: Annotated[Path, Argument(metavar="TABLE", help="CSV or Parquet.")],
    output: Annotated[Path, Option("--output", "-o", help=".csv or .parquet.")],
    steps: Steps = None,
    seed: int = 0,
    decimal: Decimal = None,
    device: Device = None,
    overwrite: Overwrite = False,
) -> None:
    """Draw a table's empty cells, given the rest of their rows."""
    from blobsmith import beta
    from blobsmith.beta.tables.files import check_output
    from blobsmith.beta.tables.filling import fill_file

    check_output(output, overwrite=overwrite)
    with report_progress() as progress:
        loaded = beta.load(model, device=device)
        if not isinstance(loaded, beta.TableModel):
            raise BlobsmithError(f"{model} is a model of images, not of a table")
        impute = partial(loaded.impute, steps=steps, seed=seed, progress=progress)
        fill_file(table, output, loaded.description, impute, decimal)
    say(f"Wrote {output}")


for command in (report, score, reproduce, experiment):
    app.command()(command)
