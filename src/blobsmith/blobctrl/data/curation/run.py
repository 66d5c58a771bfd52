"""One curation, from a source to a finished dataset. Run again, it does only what is missing."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, count, islice
from pathlib import Path

from blobsmith.blobctrl.data.curation.preview import preview
from blobsmith.blobctrl.data.curation.settings import PHOTOS_KEPT, Execution, Rules
from blobsmith.blobctrl.data.curation.shard import Job
from blobsmith.blobctrl.data.curation.workers import run_jobs
from blobsmith.blobctrl.data.dataset import (
    MANIFEST,
    RULES,
    Dataset,
    index_path,
    shard_path,
    write_manifest,
)
from blobsmith.blobctrl.data.sources import entries_of
from blobsmith.errors import BlobsmithError
from blobsmith.files import atomic_file, make_folder, read_json, write_atomically
from blobsmith.notes import note
from blobsmith.photo import Photo, write_photo
from blobsmith.progress import announce

PREVIEW, SKIPPED = "preview.jpg", "skipped.txt"
_SHARD_SIZE, _SHARD_SIZE_WITH_MODELS = 256, 16  # So that an interruption loses little.
_FILES_NAMED = 5


def curate(
    source: Path, folder: Path, rules: Rules, execution: Execution, images: Path | None = None
) -> Counter[str]:
    """Returns how many photos and masks met each fate."""
    entries = entries_of(source, images)
    if not (first := next(entries, None)):
        raise BlobsmithError(f"{source} holds no photos")
    if first.needs_models:
        note("found no masks, so models will make them; for COCO data, name its .json")
    uses_models = first.needs_models or bool(rules.caption_model)
    size = rules.shard_size or (_SHARD_SIZE_WITH_MODELS if uses_models else _SHARD_SIZE)
    folder, entries, shards = folder.absolute(), chain([first], entries), 0
    _claim(folder, rules, overwrite=execution.overwrite)

    def unfinished() -> Iterator[Job]:
        nonlocal shards
        while some := [*islice(entries, size)]:
            job, shards = Job(folder, shards, some, rules, execution.device), shards + 1
            if not _is_done(job):
                _discard(folder, job.number, overwrite=execution.overwrite)
                yield job

    for job in run_jobs(unfinished(), execution.workers, execution.ray, uses_models=uses_models):
        announce(f"Curated {job.number * size + len(job.entries)} photos")
    for surplus in count(shards):
        if not shard_path(folder, surplus).exists():
            break
        _discard(folder, surplus, overwrite=execution.overwrite)
    return _finish(folder, shards)


def _claim(folder: Path, rules: Rules, *, overwrite: bool) -> None:
    """Only an empty folder or one of our own is written to."""
    make_folder(folder)
    if (folder / RULES).exists():
        earlier = read_json(folder / RULES)
        for name, value in rules.model_dump(mode="json").items():
            if earlier.get(name) != value and not overwrite:
                raise BlobsmithError(
                    f"{folder} was curated with {name} {earlier.get(name)}, not {value}; "
                    "choose another folder, or pass --overwrite"
                )
    elif any(folder.glob("[!.]*")):
        raise BlobsmithError(f"{folder} holds other files; choose an empty or a new folder")
    write_atomically(folder / RULES, rules.model_dump_json(indent=1).encode())


def _is_done(job: Job) -> bool:
    index, shard = index_path(job.folder, job.number), shard_path(job.folder, job.number)
    return index.exists() and shard.exists() and read_json(index)["fingerprint"] == job.fingerprint


def _discard(folder: Path, number: int, *, overwrite: bool) -> None:
    index, shard = index_path(folder, number), shard_path(folder, number)
    if index.exists() and shard.exists() and not overwrite:
        raise BlobsmithError(
            f"{shard} was made from other photos, or they have changed; "
            "choose another folder, or pass --overwrite"
        )
    for path in (folder / MANIFEST, folder / PREVIEW, index, shard):
        path.unlink(missing_ok=True)


def _finish(folder: Path, shards: int) -> Counter[str]:
    counts: Counter[str] = Counter()
    named = count()
    with atomic_file(folder / SKIPPED) as report:
        for index in (read_json(index_path(folder, number)) for number in range(shards)):
            counts.update(index["counts"])
            for line in index["skipped"]:
                report.write(f"{line}\n".encode(errors="backslashreplace"))
                if next(named) < _FILES_NAMED:
                    note(f"skipped {line}")
    write_manifest(folder, shards, counts)
    if counts[PHOTOS_KEPT]:
        write_photo(Photo(preview(Dataset(folder))), folder / PREVIEW, overwrite=True)
    return counts
