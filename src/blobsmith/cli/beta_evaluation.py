"""The `beta` commands that measure models, and repeat the paper's experiments."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from blobsmith.cli.beta_options import Dates, Decimal, Device, ModelPath
from blobsmith.cli.console import report_progress, say
from blobsmith.cli.options import Overwrite
from blobsmith.errors import BlobsmithError, require_extra
from blobsmith.models.pins import DDPM


def report(
    model: ModelPath,
    real: Annotated[Path, Argument(metavar="REAL", help="The table that it was fitted to.")],
    output: Annotated[Path, Option("--output", "-o", help="An .html page.")],
    held_out: Annotated[
        Path | None, Option(metavar="TABLE", help="Real rows that the model has never seen.")
    ] = None,
    target: Annotated[
        str | None, Option(metavar="COLUMN", help="The one to predict. By default the last.")
    ] = None,
    seed: int = 0,
    decimal: Decimal = None,
    dates: Dates = None,
    device: Device = None,
    overwrite: Overwrite = False,
) -> None:
    """Write a page on how real a model's rows look, how useful they are, and how private."""
    from blobsmith import beta

    require_extra("beta", "sklearn", "the report")
    from blobsmith.beta.tables.report import write_report
    from blobsmith.files import check_writable

    check_writable(output, overwrite=overwrite)
    with report_progress() as progress:
        loaded = beta.load(model, device=device)
        if not isinstance(loaded, beta.TableModel):
            raise BlobsmithError(f"{model} is a model of images; see `beta score`")
        tables = [
            loaded.description.read(path, decimal, dates).rows for path in (real, held_out) if path
        ]
        write_report(output, loaded, *tables, target=target, seed=seed, progress=progress)
    say(f"Wrote {output}")


def score(
    generated: Annotated[Path, Argument(metavar="GENERATED", help="A folder or .npz of images.")],
    real: Annotated[list[Path], Argument(metavar="REAL", help="Brought to the same size.")],
    fid: Annotated[bool, Option("--fid", help="Use Inception instead of DINOv2.")] = False,
    features_model: Annotated[str | None, Option(metavar="DIR_OR_ID", help="A DINOv2.")] = None,
    device: Device = None,
) -> None:
    """Print the Fréchet distance between two sets of images."""
    from blobsmith.beta.images import frechet
    from blobsmith.beta.images.files import read_images
    from blobsmith.beta.images.pixels import MAX_SIDE
    from blobsmith.models.devices import pick_device
    from blobsmith.models.pins import DINOV2

    if fid:
        require_extra("beta", "torch_fidelity", "--fid")
    place, name = pick_device(device), features_model or DINOV2
    with report_progress() as progress:
        ours = read_images([generated], None, progress, largest_kept=MAX_SIDE).images
        theirs = read_images(real, (ours.shape[1], ours.shape[2]), progress).images
        describe = frechet.inception(place) if fid else frechet.dinov2(name, place)
        distance = frechet.frechet_distance(
            *(frechet.features_of(images, describe, progress) for images in (ours, theirs))
        )
    measure = "FID" if fid else f"Fréchet distance on {name}"
    sets = f"{len(ours)} against {len(theirs)} images of {ours.shape[2]}×{ours.shape[1]}"
    print(f"{measure}, {sets}: {distance:.2f}")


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


def experiment(
    name: Annotated[
        Literal["models", "losses", "eta", "samplers", "processes"],
        Argument(metavar="NAME", help="models, losses, eta (Tables 1 to 3), samplers, processes."),
    ],
    real: Annotated[list[Path], Argument(metavar="REAL", help="Folders or .npz files of images.")],
    output: Annotated[Path, Option("--output", "-o", help="A folder. A run in it is resumed.")],
    preset: Annotated[
        Literal["small", "fine-tuned", "paper"] | None,
        Option(help="The tables' scale: small, or with --pretrained fine-tuned, by default."),
    ] = None,
    train: Annotated[
        list[Path] | None, Option(metavar="IMAGES", help="REAL by default. Repeatable.")
    ] = None,
    pretrained: Annotated[
        str | None, Option(metavar="DIR_OR_ID", help=f"A Gaussian model of pixels ({DDPM}).")
    ] = None,
    samples: Annotated[
        int | None, Option(min=40, max=50_000, help="For each row and seed.")
    ] = None,
    steps: Annotated[int | None, Option(min=2, max=10_000, help="Sampling steps.")] = None,
    iterations: Annotated[int | None, Option(min=1, help="Training steps.")] = None,
    seed: Annotated[int, Option(min=0, help="The first.")] = 0,
    seeds: Annotated[int | None, Option(min=1, max=100, help="How many (2 for a table).")] = None,
    store: Annotated[
        Path | None, Option(metavar="DIR", help="For models and samples that tables can share.")
    ] = None,
) -> None:
    """Run one of the paper's experiments on images."""
    from blobsmith.beta.images import experiments
    from blobsmith.beta.images.comparison import compare
    from blobsmith.beta.images.frechet import Score
    from blobsmith.beta.images.scales import SCALES

    trains = name in experiments.TABLES
    scale = SCALES[preset or ("fine-tuned" if pretrained else "small")]
    if not trains and (preset or train or iterations):
        raise BlobsmithError(f"{name} trains nothing: leave out --preset, --train and --iterations")
    if name == "processes" and (steps or seeds or store):
        raise BlobsmithError("processes takes no --steps, --seeds or --store")
    if pretrained and not scale.fine_tunes:
        raise BlobsmithError(f"the preset {preset} trains from scratch: leave out --pretrained")
    if scale.scores_by_fid:
        require_extra("beta", "torch_fidelity", "FID")
    setup = experiments.Setup(
        folder=output,
        real=real,
        training=train or (real if trains else []),
        lender=pretrained or DDPM,
        samples=samples or scale.samples,
        steps=steps,
        iterations=iterations,
        seed=seed,
        scale=scale,
        store=store or output,
    )
    with report_progress() as progress:
        if name == "processes":
            experiments.picture_processes(setup, progress)
            scores = {}
        else:
            scores = compare(name, setup, seeds or (2 if trains else 1), progress)
    for row, each in scores.items():
        mean, distances = Score.mean(each), "  ".join(f"{one.distance:.2f}" for one in each)
        figure = f"{mean.distance:8.2f} ± {mean.margin:<6.2f}"
        print(f"{row:22}{figure} contrast {mean.contrast:.2f}   by seed: {distances}")
    say(f"Wrote the results to {output}")
