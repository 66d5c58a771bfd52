"""Editing one photo of a batch, unless its results are there already."""

import threading
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from blobsmith.arrays import digest
from blobsmith.cli.batch.changes import Changes
from blobsmith.cli.batch.inputs import digests_of
from blobsmith.cli.batch.ledger import Ledger, content_of
from blobsmith.cli.batch.listing import check_targets
from blobsmith.cli.batch.outcomes import Outcome
from blobsmith.cli.edit_files import choose_engine, shown_in, with_metadata
from blobsmith.cli.namesakes import Files, Namesakes, with_files
from blobsmith.cli.options import Models, Outputs, Rendering
from blobsmith.cli.samples import (
    Sample,
    check_samples,
    encode_sample,
    format_named,
    list_samples,
    write_output,
)
from blobsmith.edits.engine_kinds import check_engine
from blobsmith.edits.kinds import Edit
from blobsmith.edits.recipe import Recipe
from blobsmith.engines import make_engine
from blobsmith.engines.contract import Engine
from blobsmith.errors import BlobsmithError
from blobsmith.files import allowed_by, make_folder
from blobsmith.models import store
from blobsmith.photo import read_photo
from blobsmith.provenance import code_digest
from blobsmith.scene.scene import Scene
from blobsmith.validation import images_in


class Batch:
    """What the photos share. A model loads when the first one needs it."""

    def __init__(
        self,
        recipe: Recipe,
        written: tuple[Edit, ...] | None,
        photos: dict[Path, Path],
        namesakes: Namesakes,
        rendering: Rendering,
        models: Models,
    ) -> None:
        self.photos, self._namesakes = photos, namesakes
        self._recipe = with_metadata(recipe, rendering)
        self._engine, self._overwrite = choose_engine(recipe, rendering), rendering.overwrite
        self.has_weights = bool(check_engine(self._engine).weights)
        self._models = store.Models(**vars(models)).for_long_work()
        self._selecting = threading.Lock()
        self._samples = {name: list_samples(_for(name, rendering), recipe.seed) for name in photos}

        targets = (file for own in self._samples.values() for one in own for file in one.files)
        read = [*photos.values(), *images_in(self._recipe)]
        check_targets(targets, read + self._own_files(namesakes.folders))
        self._settings = digests_of(self._recipe, written, self._engine, models)
        self.ledger = Ledger(rendering.output)
        self._changes_ledger = Ledger(rendering.changes) if rendering.changes else self.ledger

    def allowed_for_all(self) -> int:
        """The permissions for a file that shows every photo."""
        shown = shown_in(self._recipe)
        folders = [one for one in shown if one in self._namesakes.folders]
        return allowed_by(*self.photos.values(), *shown, *self._own_files(folders))

    def edit(self, name: Path) -> Outcome:
        path, samples = self.photos[name], self._samples[name]
        photo, own = content_of(path), self._namesakes.files_for(path, name)
        namesakes = [file and content_of(file) for file in own.values()]
        inputs = {
            file: [
                digest(one, photo, sample.seed, file == sample.changes, *namesakes)
                for one in self._settings
            ]
            for sample in samples
            for file in sample.files
        }
        records = {file: self.ledger.records_of(file, inputs[file]) for file in inputs}
        dated = {file for file in inputs if code_digest() not in records[file]}
        stale = dated if self._overwrite else {file for file in inputs if not records[file]}
        results = {
            one.picture: next(filter(None, records[one.picture].values()), None) for one in samples
        }
        if not stale:
            return Outcome(path, "up to date", results, is_dated=bool(dated))
        for file in sorted(stale):
            if file.exists() and not self._overwrite:
                raise BlobsmithError(
                    f"{file} is not the result of this photo, recipe and settings;"
                    " pass --overwrite to replace it"
                )

        samples = [sample for sample in samples if stale.intersection(sample.files)]
        scene, allowed = self._scene(name, own, samples)
        engine = self._loaded_engine if self.has_weights else self._engine
        for sample in samples:
            result = scene.render(engine, seed=sample.seed)
            changes = Changes.of(scene.tally, result.changes, is_lacking=bool(scene.skipped))
            results[sample.picture] = changes
            for file, data in encode_sample(result, sample).items():
                is_picture = file == sample.picture
                self.ledger.record(data, inputs[file][0], changes if is_picture else None)
                (self.ledger if is_picture else self._changes_ledger).name(file)
                # A picture and its change mask are made together, so that they match.
                overwrite = self._overwrite or file not in stale
                write_output(file, data, overwrite=overwrite, allowed=allowed)
        is_idle = scene.skipped and len(scene.skipped) == len(scene.edits)
        return Outcome(path, "skipped" if is_idle else "edited", results)

    def _scene(self, name: Path, own: Files, samples: list[Sample]) -> tuple[Scene, int]:
        """With its edits, and the permissions for its results."""
        scene = Scene(read_photo(path := self.photos[name]), models=self._models)
        recipe = with_files(self._recipe, own, name, scene.photo.box)
        for folder in {file.parent for sample in samples for file in sample.files}:
            make_folder(folder)
        check_samples(samples, scene.photo.box, path, overwrite=True)
        with self._selecting:  # A model uses all cores by itself.
            scene.apply(recipe)
        return scene, allowed_by(path, *shown_in(recipe))

    def _own_files(self, folders: list[Path]) -> list[Path]:
        return [
            file
            for folder in folders
            for name in self.photos
            for file in self._namesakes.candidates(folder, name)
        ]

    @cached_property
    def _loaded_engine(self) -> Engine:
        return make_engine(self._engine, self._models)


def _for(name: Path, folders: Outputs) -> Outputs:
    changes = folders.changes and folders.changes / f"{name}.png"
    suffixes = () if folders.format is None else format_named(folders.format).suffixes
    if suffixes and name.suffix.lower() not in suffixes:
        name = name.with_suffix(suffixes[0])
    return replace(folders, output=folders.output / name, changes=changes)
