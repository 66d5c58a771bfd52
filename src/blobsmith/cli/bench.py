"""The `bench` commands."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Context, Option, Typer

from blobsmith.bench import require_libraries
from blobsmith.cli.console import report_progress, say
from blobsmith.cli.groups import Flags, Given, with_groups
from blobsmith.cli.guards import claiming
from blobsmith.cli.options import EngineFlags, Overwrite, flag, given
from blobsmith.edits.declaration import options_of
from blobsmith.edits.options import FillMethod
from blobsmith.errors import BlobsmithError

app = Typer(help="Score an engine, or any other tool, on a fixed set of edits.")

_METRICS = "Metrics"


@dataclass(frozen=True)
class Judges:
    dino_model: Annotated[str | None, flag(_METRICS, "DIR_OR_ID", "A DINOv2 model.")] = None
    selector_model: Annotated[str | None, flag(_METRICS, "DIR_OR_ID", "A SAM 2 model.")] = None
    skip: Annotated[
        list[str] | None, flag(_METRICS, "NAME", "Leave out a metric, such as fid. Repeatable.")
    ] = None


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
    cases: Annotated[int, Option(metavar="N", help="A fifth for each operation.")] = 100,
    seed: Annotated[int, Option(metavar="N", help="Another seed gives other cases.")] = 0,
    images: Annotated[Path | None, Option(metavar="DIR", help="A COCO file's photos.")] = None,
) -> None:
    """Make a set of edits from labelled photos, or from photos whose answer is known."""
    require_libraries()
    from blobsmith.bench.builders.build import build_bench
    from blobsmith.bench.builders.holes import build_holes
    from blobsmith.bench.builders.pairs import build_pairs, holds_pairs
    from blobsmith.bench.scenes import in_split
    from blobsmith.blobctrl.data.sources.coco import find_index, read_coco

    with report_progress() as progress:
        if find_index(source):
            entries = (entry for entry in read_coco(source, images) if in_split(entry.name, split))
            builder = build_holes if holes else build_bench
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
    for name in ("holes", "cases", "seed", "images"):
        if (source := context.get_parameter_source(name)) and source.name == "COMMANDLINE":
            raise BlobsmithError(f"--{name} is for COCO data; each pair makes one case as it is")


@app.command()
@with_groups
def run(
    bench: Annotated[Path, Argument(metavar="BENCH", help="A folder of cases.")],
    output: Annotated[Path, Option("--output", "-o", help="A folder. A run in it is resumed.")],
    judges: Judges,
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
    workers: Annotated[int, Option(min=1, max=64, metavar="N", help="Cases scored at once.")] = 1,
    seed: Annotated[int, Option(min=0, max=2**63 - 1, metavar="N", help="For the engines.")] = 0,
    device: Annotated[str | None, Option(metavar="NAME", help="cpu, cuda or mps.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Redo all but the controls.")] = False,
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
    from blobsmith.validation import check_models

    check_models(dino_model=judges.dino_model, selector_model=judges.selector_model)
    folders, store = results or [], Store(output)
    names = engine or ([] if folders else [DEFAULT_ENGINE])
    engines = choose_engines(names, engine_flags, filling)
    store.check_apart(folders)
    from blobsmith.bench.cases import read_bench

    cases = read_bench(bench)
    from blobsmith.bench.controls import controls
    from blobsmith.bench.metrics.panel import Panel
    from blobsmith.bench.report.page import DATA, PAGE, write_report
    from blobsmith.bench.report.summary import summarise
    from blobsmith.bench.run import run_bench

    with report_progress(always=True) as progress:
        methods = [
            *(folder_method(folder, cases) for folder in folders),
            *(
                engine_method(one, seed, device, filling) if one else baseline_method()
                for one in engines
            ),
            *controls(cases, control_cases),
        ]
        panel = Panel.load(cases, **given(judges, Judges), device=device)
        store.admit(methods, overwrite=overwrite)
        rows = run_bench(cases, methods, panel, store, workers=workers, progress=progress)
        progress("Writing the report", 1)
        summary = summarise(cases, rows, panel)
        write_report(summary, cases, rows, store)
    say(f"Wrote {output / PAGE} and {DATA}")
    if failed := sum(method["overall"]["failed"] for method in summary["methods"].values()):
        raise BlobsmithError(f"{failed} of the edits failed; the report counts them as failed")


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
