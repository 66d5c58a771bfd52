"""The `beta` commands."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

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


@app.command()
def score(
    generated: Annotated[Path, Argument(metavar="GENERATED", help="A folder or .npz of images.")],
    real: Annotated[list[Path], Argument(metavar="REAL", help="Brought to the same size.")],
    fid: Annotated[bool, Option("--fid", help="Use Inception instead of DINOv2.")] = False,
    features_model: Annotated[str | None, Option(metavar="DIR_OR_ID", help="A DINOv2.")] = None,
    device: Device = None,
) -> None:
    """Print the Fréchet distance between two sets of images."""
    from blobsmith.beta.images import scoring
    from blobsmith.beta.images.files import read_images
    from blobsmith.beta.images.pixels import MAX_SIDE
    from blobsmith.models.devices import pick_device
    from blobsmith.models.hub import DINOV2

    if fid:
        require_extra("beta", "torch_fidelity", "--fid")
    place, name = pick_device(device), features_model or DINOV2
    with report_progress() as progress:
        ours = read_images([generated], None, progress, largest_kept=MAX_SIDE).images
        theirs = read_images(real, (ours.shape[1], ours.shape[2]), progress).images
        describe = scoring.inception(place) if fid else scoring.dinov2(name, place)
        distance = scoring.frechet_distance(
            *(scoring.features_of(images, describe, progress) for images in (ours, theirs))
        )
    measure = "FID" if fid else f"Fréchet distance on {name}"
    sets = f"{len(ours)} against {len(theirs)} images of {ours.shape[2]}×{ours.shape[1]}"
    print(f"{measure}, {sets}: {distance:.2f}")


@app.command()
def reproduce(
    toy: Annotated[str, Argument(metavar="TOY", help="toy1 or toy2.")],
    output: Annotated[Path, Option("--output", "-o", help="A folder. A run in it is resumed.")],
    method: Annotated[
        list[str] | None,
        Option(help="gauss, elbo and klub by default; also klub-conditional and klub-marginal."),
    ] = None,
    iterations: Annotated[int, Option(min=1, max=10**9, help="Training steps.")] = 400_000,
    samples: Annotated[int, Option(min=1, max=10**7, help="For the final figures.")] = 100_000,
    seed: int = 0,
) -> None:
    """Run one of the paper's toy experiments, with its settings."""
    from blobsmith.beta.toys.reproduce import reproduce

    methods = list(dict.fromkeys(method or ("gauss", "elbo", "klub")))
    with report_progress() as progress:
        results = reproduce(
            toy,
            methods,
            output,
            iterations=iterations,
            samples=samples,
            seed=seed,
            progress=progress,
        )
    print(f"{'method':18}{'W1':>8}{'JSD':>8}{'Hellinger':>11}")
    for name, final in results.items():
        print(f"{name:18}{final['W1']:8.4f}{final['JSD']:8.3f}{final['Hellinger']:11.3f}")
    say(f"Wrote results.json and two plots to {output}")
