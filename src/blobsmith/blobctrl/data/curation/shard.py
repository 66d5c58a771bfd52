"""One worker's job: from some entries to one shard and its index."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from blobsmith.arrays import digest, resize
from blobsmith.blobctrl.data.curation import settings
from blobsmith.blobctrl.data.curation.settings import Rules
from blobsmith.blobctrl.data.dataset import Instance, Sample, index_path, write_shard
from blobsmith.blobctrl.data.sources.entry import Entry, Outline
from blobsmith.blobs.fit import fit_blob
from blobsmith.errors import first_line
from blobsmith.files import write_atomically
from blobsmith.geometry import Box, Region
from blobsmith.models.store import Models
from blobsmith.selection.selector import Selector

if TYPE_CHECKING:
    from blobsmith.models.captioner import Captioner

_BAD_DATA = (OSError, ValueError, KeyError, TypeError, OverflowError)


@dataclass(frozen=True)
class Job:
    folder: Path
    number: int
    entries: list[Entry]
    rules: Rules
    device: str | None

    @cached_property
    def fingerprint(self) -> str:
        return digest(self.rules.model_dump_json(), *(one.fingerprint for one in self.entries))


def curate_shard(job: Job) -> None:
    """The index is written last, so it marks a finished shard."""
    rules, device, counts, skipped = job.rules, job.device, Counter[str](), list[str]()
    # Models load here, so that their failure is not blamed on a photo.
    selector = _selector(rules, device, job.entries[0].needs_models)
    captioner = _captioner(rules.caption_model, device) if rules.caption_model else None

    def samples() -> Iterator[Sample]:
        for entry in job.entries:
            try:
                sample, fates = _sift(entry, rules, selector)
            except _BAD_DATA as error:
                sample, fates = None, [settings.UNREADABLE]
                skipped.append(f"{entry.name}: {first_line(error)}")
            counts.update(fates)
            if sample:
                yield _captioned(sample, captioner)

    offsets = write_shard(job.folder, job.number, samples())
    made = {"offsets": offsets, "counts": counts, "skipped": skipped}
    index = {"fingerprint": job.fingerprint} | made
    write_atomically(index_path(job.folder, job.number), json.dumps(index).encode())


def _sift(entry: Entry, rules: Rules, selector: Selector) -> tuple[Sample | None, list[str]]:
    """What is kept, and what became of the photo and of each mask."""
    photo = entry.photo()
    if fault := rules.photo_fault(photo.box):
        return None, [fault]
    image = photo.srgb(rules.longest_side)
    verdicts = [_judge(one, rules, Box.of(image)) for one in entry.outlines(photo, selector)]
    fates = [one if isinstance(one, str) else settings.ELEMENTS_KEPT for one in verdicts]
    if not (instances := [one for one in verdicts if isinstance(one, Instance)]):
        return None, [*fates, settings.EMPTIED if fates else settings.UNMASKED]
    is_lossy = photo.metadata.format not in ("PNG", "TIFF", "GIF")
    sample = Sample(entry.name, image, instances, entry.caption().strip(), is_lossy)
    return sample, [*fates, settings.PHOTOS_KEPT]


def _judge(outline: Outline, rules: Rules, stored: Box) -> Instance | str:
    if (mask := outline.mask) is None:
        return settings.CROWD
    if fault := rules.mask_fault(mask):
        return fault
    if mask.shape != stored.shape:
        cover = resize(mask[..., None].astype(np.float32), stored.width, stored.height)[..., 0]
        mask = cover >= cover.max() / 2
    instance = Instance(mask, fit_blob(Region.of(mask)), outline.name)
    return rules.blob_fault(instance) or instance


def _captioned(sample: Sample, captioner: "Captioner | None") -> Sample:
    names = ", ".join(dict.fromkeys(one.name for one in sample.instances if one.name))
    caption = sample.caption or (captioner and captioner.caption(sample.image).strip()) or names
    return replace(sample, caption=caption)


@lru_cache(maxsize=1)
def _selector(rules: Rules, device: str | None, is_needed: bool) -> Selector:
    selector = Selector(Models(rules.selector_model, rules.detector_model, device).for_long_work())
    if is_needed:
        selector.load()
    return selector


@lru_cache(maxsize=1)
def _captioner(model: str, device: str | None) -> "Captioner":
    from blobsmith.models.captioner import Captioner

    return Captioner(model, device)
