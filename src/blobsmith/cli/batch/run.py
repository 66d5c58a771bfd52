"""A photo to each core. One that fails is reported, and the others go on."""

import threading
import warnings
from pathlib import Path

from blobsmith.cli.batch import review
from blobsmith.cli.batch.ledger import REVIEW
from blobsmith.cli.batch.listing import check_review, list_photos
from blobsmith.cli.batch.outcomes import Outcome, summary_of
from blobsmith.cli.batch.work import Batch
from blobsmith.cli.console import report_error, report_notes, report_progress, say
from blobsmith.cli.namesakes import Namesakes
from blobsmith.cli.options import Batching, Models, Rendering
from blobsmith.cli.samples import write_output
from blobsmith.edits.kinds import Edit
from blobsmith.edits.recipe import Recipe
from blobsmith.errors import OUT_OF_MEMORY, BlobsmithError, is_out_of_memory
from blobsmith.files import check_writable
from blobsmith.filling import warm_up
from blobsmith.notes import note
from blobsmith.parallel import for_each


def run_batch(
    recipe: Recipe,
    written: tuple[Edit, ...] | None,
    sources: list[Path],
    rendering: Rendering,
    batching: Batching,
    models: Models,
) -> None:
    """`written` are the edits of a recipe's file, as earlier releases held them."""
    unreadable, page = list[str](), batching.review

    def report_folder(fault: str) -> None:
        report_error(fault, 1)
        unreadable.append(fault)

    check_review(page)
    namesakes = Namesakes(recipe)
    outputs = [one for one in (rendering.output, rendering.changes) if one]
    photos = list_photos(sources, outputs, namesakes.folders, report_folder)
    # Reading silences warnings, and threads that do so in turn would leave them silenced.
    with report_progress(meanwhile=warm_up) as progress, warnings.catch_warnings():
        batch = Batch(recipe, written, photos, namesakes, rendering, models)
        if batch.has_weights and (batching.workers or 1) > 1:
            raise BlobsmithError("--workers can't act, because this engine draws a photo at a time")
        replaces = bool(page and (rendering.overwrite or batch.ledger.records_of(page, [REVIEW])))
        if page:
            check_writable(page, overwrite=replaces)
        done, counting = dict[Path, tuple[Outcome, list[str]]](), threading.Lock()

        def work(name: Path) -> None:
            outcome = _attempt(batch, name, is_reviewed=bool(page))
            with counting:
                done[name] = outcome
                progress(f"{len(done)} of {len(photos)}", len(done) / len(photos))

        for_each(work, photos, threads=1 if batch.has_weights else batching.workers)

    outcomes = [done[name][0] for name in photos]
    summary = summary_of(outcomes, len(unreadable))
    if page:
        ordered = sorted(photos, key=lambda name: done[name][0].rank)
        data = review.page_of(summary, (one for name in ordered for one in done[name][1]))
        batch.ledger.record(data, REVIEW)
        write_output(page, data, overwrite=replaces, allowed=batch.allowed_for_all())
    _report(outcomes)
    if unreadable or any(one.state == "failed" for one in outcomes):
        raise BlobsmithError(summary)
    say(summary)


def _attempt(batch: Batch, name: Path, *, is_reviewed: bool) -> tuple[Outcome, list[str]]:
    """And the photo's sections of the review."""
    photo = batch.photos[name]
    try:
        with report_notes(photo):
            outcome = batch.edit(name)
        shown = outcome.results.items() if is_reviewed else ()
        return outcome, [review.result_section(photo, *one) for one in shown]
    except Exception as error:  # Whatever one file sets off, the others must not suffer.
        cause = str(error) if isinstance(error, BlobsmithError) else repr(error)
        cause = OUT_OF_MEMORY if is_out_of_memory(error) else cause
        report_error(f"{photo}: {cause}", 1)
        return Outcome(photo, "failed"), [review.failure_section(photo, cause)]


def _report(outcomes: list[Outcome]) -> None:
    for outcome in (one for one in outcomes if one.state == "edited"):
        for file, changes in outcome.results.items():
            say(f"{file}: {changes}")
    if count := sum(one.is_dated for one in outcomes):
        note(f"another version made {count} of the results", remedy="{overwrite} makes them again")
