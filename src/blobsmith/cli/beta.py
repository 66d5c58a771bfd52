"""The `beta` commands."""

from functools import partial
from pathlib import Path
from textwrap import shorten
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option, Typer

from blobsmith.cli.beta_evaluation import experiment, report, reproduce, score
from blobsmith.cli.beta_options import (
    Dates,
    Decimal,
    Device,
    Given,
    ModelPath,
    Pretrained,
    Settings,
    Steering,
    Steps,
)
from blobsmith.cli.console import report_progress, say
from blobsmith.cli.groups import with_groups
from blobsmith.cli.options import Overwrite
from blobsmith.cli.options import given as typed
from blobsmith.errors import BlobsmithError

if TYPE_CHECKING:
    from blobsmith.beta import TableModel

_LONGEST_RULE = 200  # The report and `model.rules` have all of it.

app = Typer(help="Beta diffusion, for data that lives in a range.")

Data = Annotated[
    list[Path],
    Argument(
        metavar="DATA", help="A CSV, .xlsx or Parquet table; or folders or .npz files of images."
    ),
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
        fields = settings.fields()
        model = beta.fit(data, folder=output, progress=progress, overwrite=overwrite, **fields)
    for rule in model.rules if isinstance(model, beta.TableModel) else ():
        say(f"Every new row keeps the rule {shorten(rule, _LONGEST_RULE)}")
    say(f"Wrote the model and pictures of it to {output}")


@app.command()
@with_groups
def sample(
    *,
    model: Annotated[
        Path | None, Argument(metavar="MODEL", help="A folder that `beta fit` wrote.")
    ] = None,
    count: Annotated[int, Option("--count", "-n", help="How many rows or images.")],
    output: Annotated[
        Path, Option("--output", "-o", help=".csv or .parquet; for images .npz, .png or a folder.")
    ],
    steering: Steering,
    pretrained: Pretrained = None,
    given: Given = None,
    steps: Steps = None,
    seed: int = 0,
    device: Device = None,
    overwrite: Overwrite = False,
) -> None:
    """Draw new rows or images."""
    from blobsmith import beta
    from blobsmith.beta.images import files as images
    from blobsmith.beta.tables import files as tables

    if bool(model) == bool(pretrained):
        raise BlobsmithError("name either a MODEL or --pretrained")
    with report_progress() as progress:
        steered = typed(steering, Steering)
        opened = beta.load if model else beta.pretrained
        loaded = opened(model or pretrained or "", device=device)
        how: dict[str, Any] = {"steps": steps, "seed": seed, "progress": progress}
        if isinstance(loaded, beta.ImageModel):
            if given:
                raise BlobsmithError("--given is for tables; for images, see --label")
            images.check_output(output, overwrite=overwrite)
            images.write_images(output, loaded.sample(count, **steered, **how))
        elif steered:
            raise BlobsmithError("--label and --guidance are for images; for rows, see --given")
        else:
            tables.check_output(output, overwrite=overwrite)
            rows = loaded.sample(count, given=dict(given or ()), **how)  # type: ignore[arg-type]
            tables.write_table(output, rows, loaded.description.notation)
    say(f"Wrote {output}")


@app.command()
def fill(
    model: ModelPath,
    table: Annotated[Path, Argument(metavar="TABLE", help="CSV, .xlsx or Parquet.")],
    output: Annotated[Path, Option("--output", "-o", help=".csv or .parquet.")],
    by: Annotated[
        Literal["draw", "mean", "mode"], Option(help="One draw, or a summary of several.")
    ] = "draw",
    draws: Annotated[int | None, Option(metavar="N", help="For a mean or mode (64).")] = None,
    steps: Steps = None,
    seed: int = 0,
    decimal: Decimal = None,
    dates: Dates = None,
    device: Device = None,
    overwrite: Overwrite = False,
) -> None:
    """Draw a table's empty cells, given the rest of their rows."""
    from blobsmith.beta.tables.files import check_output
    from blobsmith.beta.tables.imputation import fill_file

    if draws is not None and by == "draw":
        raise BlobsmithError("--draws has no effect on one draw; add --by mean or --by mode")
    check_output(output, overwrite=overwrite)
    with report_progress() as progress:
        loaded = _table_model(model, device)
        impute = partial(loaded.impute, by=by, steps=steps, seed=seed, progress=progress)
        impute = impute if draws is None else partial(impute, draws=draws)
        fill_file(table, output, loaded.description, impute, decimal, dates)
    say(f"Wrote {output}")


@app.command("score-rows")
def score_rows(
    model: ModelPath,
    table: Annotated[Path, Argument(metavar="TABLE", help="CSV, .xlsx or Parquet.")],
    output: Annotated[Path, Option("--output", "-o", help=".csv or .parquet.")],
    steps: Annotated[int, Option(metavar="N", help="More give a steadier score.")] = 64,
    seed: int = 0,
    decimal: Decimal = None,
    dates: Dates = None,
    device: Device = None,
    overwrite: Overwrite = False,
) -> None:
    """Add a column with a bound on each row's log-likelihood. An outlier's is low."""
    from blobsmith.beta.tables.files import check_output
    from blobsmith.beta.tables.scoring import score_file

    check_output(output, overwrite=overwrite)
    with report_progress() as progress:
        loaded = _table_model(model, device)
        scorer = partial(loaded.score_samples, steps=steps, seed=seed, progress=progress)
        score_file(table, output, loaded.description, scorer, decimal, dates)
    say(f"Wrote {output}")


def _table_model(folder: Path, device: str | None) -> "TableModel":
    from blobsmith import beta

    if not isinstance(model := beta.load(folder, device=device), beta.TableModel):
        raise BlobsmithError(f"{folder} is a model of images, not of a table")
    return model


for command in (report, score, reproduce, experiment):
    app.command()(command)
