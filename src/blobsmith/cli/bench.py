"""The `bench` commands."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Context, Option, Typer

from blobsmith.bench import require_libraries
from blobsmith.cli.bench_scoring import Scoring
from blobsmith.cli.console import report_progress, say
from blobsmith.cli.groups import Flags, Given, with_groups
from blobsmith.cli.guards import claiming
from blobsmith.cli.options import EngineFlags, Overwrite
from blobsmith.edits.declaration import options_of
from blobsmith.edits.options import FillMethod, Sampling, Weights
from blobsmith.errors import BlobsmithError

if TYPE_CHECKING:
    from blobsmith.bench.methods import Method

app = Typer(help="Score an engine, or any other tool, on a fixed set of edits.")

Bench = Annotated[Path, Argument(metavar="BENCH", help="A folder of cases.")]

_UNVARIED = {
    name: option
    for group in (Weights, Sampling)
    for name, option in options_of(group).items()
    if not name.startswith("control_")
}


@app.command()
def build(
    context: Context,
    source: Annotated[
        Path, Argument(metavar="SOURCE", help="A folder of pairs, or COCO's folder or .json.")
    ],
    output: Annotated[Path, Option("--output", "-o", help="A new folder.")],
    split: Annotated[
        Literal["tuning", "held-out", "all"],
        Option(help="Take the third of the scenes to tune on, or the rest to report on."),
    ] = "all",
    holes: Annotated[
        bool, Option("--holes", help="Paint holes to fill in COCO's photos, instead of edits.")
    ] = False,
    cases: Annotated[int, Option(metavar="N", help="Equally many of each operation.")] = 100,
    op: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Only move, resize, remove, replace or add. Repeatable."),
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="Another seed gives other cases.")] = 0,
    images: Annotated[Path | None, Option(metavar="DIR", help="A COCO file's photos.")] = None,
) -> None:
    """Make a set of edits from labelled photos, or from photos whose answer is known."""
    require_libraries()
    from blobsmith.bench.builders.build import build_bench
    from blobsmith.bench.builders.holes import build_holes
    from blobsmith.bench.builders.pairs import build_pairs, holds_pairs
    from blobsmith.bench.cases import OPERATIONS
    from blobsmith.bench.scenes import in_split
    from blobsmith.blobctrl.data.sources.coco import find_index, read_coco

    if op and holes:
        raise BlobsmithError("--op can't act, because every hole is a removal")
    with report_progress() as progress:
        if find_index(source):
            entries = (entry for entry in read_coco(source, images) if in_split(entry.name, split))
            builder = build_holes if holes else partial(build_bench, operations=op or OPERATIONS)
            cases = builder(entries, output, count=cases, seed=seed, progress=progress)
        elif holds_pairs(source):
            _refuse_coco_flags(context)
            cases = build_pairs(source, output, split=split, progress=progress)
        else:
            raise BlobsmithError(
                f"{source} holds no COCO data and no pairs; name an instances .json, "
                "or a folder whose folders each have a picture named photo"
            )
    say(f"Wrote {cases} cases to {output}")


def _refuse_coco_flags(context: Context) -> None:
    for name in ("holes", "cases", "op", "seed", "images"):
        if (source := context.get_parameter_source(name)) and source.name == "COMMANDLINE":
            raise BlobsmithError(f"--{name} is for COCO data; each pair makes one case as it is")


@app.command()
def shrink(
    bench: Bench,
    output: Annotated[Path, Option("--output", "-o", help="A new folder.")],
    side: Annotated[int, Option(metavar="N", help="The size that the model was trained at.")],
) -> None:
    """Crop and scale each case to a square that a small model draws pixel for pixel."""
    require_libraries()
    from blobsmith.bench.builders.shrinking import shrink_bench

    with report_progress() as progress:
        say(f"Wrote {shrink_bench(bench, output, side, progress)} cases to {output}")


@app.command()
@with_groups
def run(
    bench: Bench,
    scoring: Scoring,
    engine_flags: EngineFlags,
    filling: Annotated[Given, Flags(options_of(FillMethod))],
    engine: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="patch (the default), blobctrl or cut-and-paste. Repeatable."),
    ] = None,
    results: Annotated[
        list[Path] | None, Option(metavar="DIR", help="Another tool's pictures. Repeatable.")
    ] = None,
    control_cases: Annotated[
        int | None, Option(min=1, metavar="N", help="Run the controls on N of each operation.")
    ] = None,
) -> None:
    """Score engines and other tools' results, and write a report."""
    require_libraries()
    from blobsmith.bench.methods import (
        baseline_method,
        choose_engines,
        engine_method,
        folder_method,
    )
    from blobsmith.bench.store import Store
    from blobsmith.edits.engine_kinds import DEFAULT_ENGINE

    scoring.check()
    folders = results or []
    names = engine or ([] if folders else [DEFAULT_ENGINE])
    engines = choose_engines(names, engine_flags, filling)
    Store(scoring.output).check_apart(folders)
    from blobsmith.bench.cases import read_bench

    cases = read_bench(bench)
    from blobsmith.bench.controls import controls

    def methods() -> Iterator["Method"]:
        yield from (folder_method(folder, cases) for folder in folders)
        for one in engines:
            yield (
                engine_method(one, scoring.seed, scoring.device, filling)
                if one
                else baseline_method()
            )
        yield from controls(cases, control_cases)

    scoring.report(cases, methods)


@app.command()
@with_groups
def ablate(
    bench: Bench,
    scoring: Scoring,
    engine_flags: Annotated[Given, Flags(_UNVARIED)],
    without_identity: Annotated[
        str | None, Option(metavar="DIR", help="A model trained alike, with --identity-weight 0.")
    ] = None,
    only: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="strength, interval, features or identity. Repeatable."),
    ] = None,
) -> None:
    """Run the BlobCtrl paper's ablations of a model, and write a report."""
    require_libraries()
    from blobsmith.edits.blobctrl import BlobCtrl
    from blobsmith.edits.engine_kinds import check_engine
    from blobsmith.validation import check_models

    scoring.check()
    check_models(without_identity=without_identity)
    check_engine(whole := BlobCtrl(**engine_flags, device=scoring.device))
    from blobsmith.bench.ablations import ablations, check_studies
    from blobsmith.bench.cases import read_bench
    from blobsmith.bench.report.estimates import placing_table

    check_studies(only or (), without_identity)
    if not (cases := [case for case in read_bench(bench) if case.brief.target]):
        raise BlobsmithError(f"{bench} holds only removals, in which the control is off")
    methods = partial(ablations, whole, only or (), without_identity, scoring.seed)
    print(placing_table(scoring.report(cases, methods)["methods"]))


@app.command()
def study(
    folder: Annotated[Path, Argument(metavar="STUDY", help="A folder for the page and its key.")],
    cases: Annotated[Path | None, Option(metavar="BENCH", help="A folder of cases.")] = None,
    results: Annotated[
        list[Path] | None, Option(metavar="DIR", help="One method's pictures. Repeatable.")
    ] = None,
    answers: Annotated[
        list[Path] | None, Option(metavar="PATH", help="A rater's file, or a folder. Repeatable.")
    ] = None,
    ratings: Annotated[
        bool, Option("--ratings", help="Ask for 1 to 5 for each picture, and not for the best.")
    ] = False,
    overwrite: Overwrite = False,
) -> None:
    """Write a blind comparison for people to rate, or tally their answers."""
    require_libraries()
    from blobsmith.bench.study.key import KEY, PAGE

    if answers and not (cases or results or ratings):
        from blobsmith.bench.study.tally import tally

        with report_progress():
            preferences, scores = tally(folder, answers)
        for criterion, own in preferences.items():
            for method, (share, low, high, count) in own.items():
                print(f"{criterion:10}{method:24}{share:5.0%} ({low:.0%} to {high:.0%}) of {count}")
        for criterion, rated in scores.items():
            for method, (mean, low, high, count) in rated.items():
                print(f"{criterion:10}{method:24}{mean:5.2f} ({low:.2f} to {high:.2f}) of {count}")
    elif cases and results and not answers:
        from blobsmith.bench.cases import read_bench
        from blobsmith.bench.methods import folder_method
        from blobsmith.bench.study.page import write_study

        with claiming(folder, overwrite=overwrite), report_progress() as progress:
            read = read_bench(cases)
            methods = [folder_method(one, read) for one in results]
            count = write_study(folder, read, methods, progress, rates=ratings, overwrite=overwrite)
        say(f"Wrote {count} cases. Send {folder / PAGE} to the raters, and keep {KEY} from them")
    else:
        raise BlobsmithError(
            "name --cases and --results to write a study, or --answers to tally it"
        )
