"""What the commands that write a benchmark's report share."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from blobsmith.cli.console import report_progress, say
from blobsmith.cli.options import flag, given
from blobsmith.errors import BlobsmithError

if TYPE_CHECKING:
    from blobsmith.bench.cases import Case
    from blobsmith.bench.methods import Method

_METRICS = "Metrics"


@dataclass(frozen=True)
class Judges:
    dino_model: Annotated[str | None, flag(_METRICS, "DIR_OR_ID", "A DINOv2 model.")] = None
    selector_model: Annotated[str | None, flag(_METRICS, "DIR_OR_ID", "A SAM 2 model.")] = None
    skip: Annotated[
        list[str] | None, flag(_METRICS, "NAME", "Leave out a metric, such as fid. Repeatable.")
    ] = None


@dataclass(frozen=True)
class Scoring:
    output: Annotated[Path, Option("--output", "-o", help="A folder. A run in it is resumed.")]
    judges: Judges
    workers: Annotated[int, Option(min=1, max=64, metavar="N", help="Cases scored at once.")] = 1
    seed: Annotated[int, Option(min=0, max=2**63 - 1, metavar="N", help="For the engines.")] = 0
    device: Annotated[str | None, Option(metavar="NAME", help="cpu, cuda or mps.")] = None
    overwrite: Annotated[bool, Option("--overwrite", help="Redo all but the controls.")] = False

    def check(self) -> None:
        from blobsmith.validation import check_models

        check_models(dino_model=self.judges.dino_model, selector_model=self.judges.selector_model)

    def report(self, cases: list["Case"], make: Callable[[], Iterable["Method"]]) -> dict[str, Any]:
        from blobsmith.bench.metrics.panel import Panel
        from blobsmith.bench.report.page import DATA, PAGE, write_report
        from blobsmith.bench.report.summary import summarise
        from blobsmith.bench.run import run_bench
        from blobsmith.bench.store import Store

        with report_progress(always=True) as progress:
            methods, store = [*make()], Store(self.output)
            panel = Panel.load(cases, **given(self.judges, Judges), device=self.device)
            store.admit(methods, overwrite=self.overwrite)
            rows = run_bench(cases, methods, panel, store, workers=self.workers, progress=progress)
            progress("Writing the report", 1)
            summary = summarise(cases, rows, panel)
            write_report(summary, cases, rows, store)
        say(f"Wrote {self.output / PAGE} and {DATA}")
        if failed := sum(method["overall"]["failed"] for method in summary["methods"].values()):
            raise BlobsmithError(f"{failed} of the edits failed; the report counts them as failed")
        return summary
