"""A photo to each core. One that fails is reported, and the others go on."""

import threading
import warnings
from collections import Counter
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from blobsmith.arrays import digest
from blobsmith.cli.batch.inputs import digests_of
from blobsmith.cli.batch.ledger import Ledger, content_of, mark_as_output
from blobsmith.cli.batch.listing import check_targets, list_photos
from blobsmith.cli.console import report_error, report_notes, report_progress, say
from blobsmith.cli.edit_files import choose_engine, shown_in, with_metadata
from blobsmith.cli.options import Models, Outputs, Rendering
from blobsmith.cli.samples import Sample, check_samples, encode_sample, list_samples, write_output
from blobsmith.edits.engine_kinds import check_engine
from blobsmith.edits.kinds import Edit
from blobsmith.edits.recipe import Recipe
from blobsmith.engines import make_engine
from blobsmith.engines.contract import Engine
from blobsmith.errors import OUT_OF_MEMORY, BlobsmithError, is_out_of_memory
from blobsmith.files import allowed_by, make_folder
from blobsmith.filling import warm_up
from blobsmith.models import store
from blobsmith.notes import note
from blobsmith.parallel import for_each
from blobsmith.photo import read_photo
from blobsmith.provenance import code_digest
from blobsmith.scene.scene import Scene
from blobsmith.validation import images_in


def run_batch(
    recipe: Recipe,
    written: tuple[Edit, ...],
    sources: list[Path],
    rendering: Rendering,
    models: Models,
    workers: int | None,
) -> None:
    outcomes, unreadable = Counter[str](), list[str]()

    def report_folder(fault: str) -> None:
        report_error(fault, 1)
        unreadable.append(fault)

    outputs = [one for one in (rendering.output, rendering.changes) if one]
    photos = list_photos(sources, outputs, report_folder)
    # Reading silences warnings, and threads that do so in turn would leave them silenced.
    with report_progress(meanwhile=warm_up) as progress, warnings.catch_warnings():
        batch, counting = _Batch(recipe, written, photos, rendering, models), threading.Lock()
        if batch.has_weights and (workers or 1) > 1:
            raise BlobsmithError("--workers can't act, because this engine draws a photo at a time")

        def work(name: Path) -> None:
            try:
                with report_notes(photos[name]):
                    outcome = batch.edit(photos[name], batch.samples[name])
            except Exception as error:  # Whatever one file sets off, the others must not suffer.
                cause = str(error) if isinstance(error, BlobsmithError) else repr(error)
                cause = OUT_OF_MEMORY if is_out_of_memory(error) else cause
                report_error(f"{photos[name]}: {cause}", 1)
                outcome = "failed"
            with counting:
                outcomes[outcome] += 1
                progress(f"{outcomes.total()} of {len(photos)}", outcomes.total() / len(photos))

        for_each(work, photos, threads=1 if batch.has_weights else workers)
    if count := len(batch.dated):
        note(f"another version made {count} of the results", remedy="{overwrite} makes them again")
    summary = ", ".join(f"{outcomes[one]} {one}" for one in ("edited", "up to date", "failed"))
    if lacking := [str(photo) for photo in photos.values() if photo in batch.lacking]:
        summary += f", {outcomes['skipped']} skipped" * bool(outcomes["skipped"])
        summary += f"; an edit's thing isn't there in {', '.join(lacking)}"
    if unreadable:
        summary += f"; {len(unreadable)} of the folders could not be read"
    if outcomes["failed"] or unreadable:
        raise BlobsmithError(summary)
    say(summary)


class _Batch:
    """What the photos share. A model loads when the first one needs it."""

    def __init__(
        self,
        recipe: Recipe,
        written: tuple[Edit, ...],
        photos: dict[Path, Path],
        rendering: Rendering,
        models: Models,
    ) -> None:
        self.recipe = with_metadata(recipe, rendering)
        self.engine, self.overwrite = choose_engine(recipe, rendering), rendering.overwrite
        self.has_weights = bool(check_engine(self.engine).weights)
        self.models = store.Models(**vars(models)).for_long_work()
        self.selecting = threading.Lock()
        self.lacking = set[Path]()  # The photos in which an edit was skipped.
        self.dated = set[Path]()  # Those whose results another version made.
        self.samples = {name: list_samples(_for(name, rendering), recipe.seed) for name in photos}

        targets = (file for own in self.samples.values() for one in own for file in one.files)
        check_targets(targets, [*photos.values(), *images_in(self.recipe)])
        self.settings = digests_of(self.recipe, written, self.engine, models)
        self.ledger = Ledger(rendering.output)
        if rendering.changes:
            mark_as_output(rendering.changes)

    def edit(self, path: Path, samples: list[Sample]) -> str:
        photo = content_of(path)
        inputs = {
            file: [digest(one, photo, sample.seed, file == sample.changes) for one in self.settings]
            for sample in samples
            for file in sample.files
        }
        makers = {file: self.ledger.makers_of(file, inputs[file]) for file in inputs}
        dated = {file for file in inputs if code_digest() not in makers[file]}
        stale = dated if self.overwrite else {file for file in inputs if not makers[file]}
        if not stale:
            self.dated.update([path] if dated else [])
            return "up to date"
        for file in sorted(stale):
            if file.exists() and not self.overwrite:
                raise BlobsmithError(
                    f"{file} is not the result of this photo, recipe and settings;"
                    " pass --overwrite to replace it"
                )
            make_folder(file.parent)

        samples = [sample for sample in samples if stale.intersection(sample.files)]
        scene = Scene(read_photo(path), models=self.models)
        check_samples(samples, scene.photo.box, path, overwrite=True)
        with self.selecting:  # A model uses all cores by itself.
            scene.apply(self.recipe)
        engine = self._loaded_engine if self.has_weights else self.engine
        allowed = allowed_by(path, *shown_in(self.recipe))
        for sample in samples:
            for file, data in encode_sample(scene.render(engine, seed=sample.seed), sample).items():
                self.ledger.record(data, inputs[file][0])
                # A picture and its change mask are made together, so that they match.
                overwrite = self.overwrite or file not in stale
                write_output(file, data, overwrite=overwrite, allowed=allowed)
        if scene.skipped:
            self.lacking.add(path)
        return "skipped" if scene.skipped and len(scene.skipped) == len(scene.edits) else "edited"

    @cached_property
    def _loaded_engine(self) -> Engine:
        return make_engine(self.engine, self.models)


def _for(name: Path, folders: Outputs) -> Outputs:
    changes = folders.changes and folders.changes / f"{name}.png"
    return replace(folders, output=folders.output / name, changes=changes)
