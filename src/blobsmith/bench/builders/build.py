"""From COCO entries to cases of every operation."""

from collections import Counter
from collections.abc import Collection, Iterable
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from blobsmith.arrays import Pixels
from blobsmith.bench import cases
from blobsmith.bench.builders.output import MAX_CASES, drafting
from blobsmith.bench.builders.proposals import Proposal, propose
from blobsmith.bench.builders.stage import Stage, shuffled_stages
from blobsmith.bench.builders.surfaces import surface_tokeniser
from blobsmith.bench.cases import OPERATIONS, Brief, Operation
from blobsmith.bench.ellipses import rounded
from blobsmith.blobctrl.data.sources import coco
from blobsmith.errors import BlobsmithError
from blobsmith.notes import note
from blobsmith.progress import Progress, no_progress
from blobsmith.validation import check_seed

_HARDEST_FIRST: tuple[Operation, ...] = ("replace", "move", "add", "resize", "remove")
_DONORS_A_CASE, _MOST_DONORS = 5, 150  # Each new element suits only a few surfaces.


def build_bench(
    entries: Iterable[coco.CocoEntry],
    output: Path,
    *,
    count: int = 100,
    seed: int = 0,
    operations: Collection[str] = OPERATIONS,
    progress: Progress = no_progress,
) -> int:
    """Equally many of each operation, as far as the photos allow. Returns how many in all."""
    if unknown := set(operations) - set(OPERATIONS):
        raise BlobsmithError(f"there is no operation {min(unknown)!r}; use {', '.join(OPERATIONS)}")
    step = len(wanted := [op for op in _HARDEST_FIRST if op in operations])
    if count % step or not 0 < count <= MAX_CASES:
        raise BlobsmithError(f"--cases takes a multiple of {step} up to {MAX_CASES}, got {count}")
    random = np.random.default_rng(check_seed(seed))
    with drafting(output) as draft:
        photos, quota, made = list(entries), count // step, Counter[Operation]()
        share = min(quota, max(len(photos) // step, 1))  # Or the first would take every photo.
        progress("Choosing new elements", 0)
        stages = partial(shuffled_stages, photos, random, surface_tokeniser())
        standing = (one for stage in stages() for one in stage.standing)
        donors = list(islice(standing, min(_DONORS_A_CASE * count, _MOST_DONORS)))
        for stage in stages():
            for op in (op for op in wanted if made[op] < share):
                if proposal := propose(op, stage, donors, random):
                    made[op] += 1
                    _write(draft / f"{op}-{made[op]:03}", op, stage, proposal)
                    break
            progress("Making cases", made.total() / count)
            if made.total() == count:
                break
        if not made:
            raise BlobsmithError(f"none of the {len(photos)} photos has a thing fit for a case")
    if scarce := [f"{made[op]} for {op}" for op in wanted if made[op] < quota]:
        note(f"of {quota} cases for each operation, the photos gave only {', '.join(scarce)}")
    return made.total()


def _write(folder: Path, op: Operation, stage: Stage, proposal: Proposal) -> None:
    old, new, target = proposal.old, proposal.new, proposal.target
    things = [thing for thing in (old, new) if thing]
    # A recipe's resize keeps the centre, so one that keeps the foot is written as a move.
    edit = {"op": "move" if op == "resize" else op, **proposal.place}
    pictures: dict[str, Pixels] = {cases.PHOTO: stage.photo}
    if old:
        edit["select"], pictures[cases.MASK] = {"mask": cases.MASK}, old.region.over(stage.frame)
    if new:
        edit["element"], pictures[cases.ELEMENT] = cases.ELEMENT, new.sprite.rgba
    if target:  # The caption tells of the photo as it was, so it suits no new element.
        edit["prompt"] = new.kind if new else stage.caption[:2000] or things[0].kind
        pictures[cases.TARGET] = things[-1].sprite.laid(target, stage.frame).mask
    brief = Brief.model_validate(
        {
            "op": op,
            "description": proposal.description,
            "kind": things[-1].kind,
            "origin": stage.name + (f", with an element of {new.origin}" if new else ""),
            "source": old and rounded(old.blob),
            "target": target and rounded(target),
        }
    )
    cases.write_case(folder, brief, edit, pictures)
