"""Holes painted across the outlines of labelled things. Their truth is the photo itself."""

import math
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.random import Generator

from blobsmith.arrays import Mask, resize
from blobsmith.bench import cases
from blobsmith.bench.builders.output import MAX_CASES, drafting, write_answered_case
from blobsmith.bench.builders.stage import Stage, shuffled_stages
from blobsmith.blobctrl.data.sources.coco import CocoEntry
from blobsmith.errors import BlobsmithError
from blobsmith.geometry import Box, Region
from blobsmith.notes import note
from blobsmith.progress import Progress, no_progress
from blobsmith.validation import check_seed

_MAGENTA = np.array([255, 0, 255], np.uint8)  # So that the answer can't leak.
_SIZE, _SMALLEST_SHAPE = 0.06, 0.01  # Shares of the photo.
_ON_THINGS = 0.1, 0.6  # Of the hole.
_MOST_HIDDEN = 0.35  # Of any one thing. Enough must show to tell how it goes on.
_TRIES = 100


def build_holes(
    entries: Iterable[CocoEntry],
    output: Path,
    *,
    count: int = 100,
    seed: int = 0,
    progress: Progress = no_progress,
) -> int:
    """Each hole on a photo of its own, which is its scene. Returns how many the photos gave."""
    if not 0 < count <= MAX_CASES:
        raise BlobsmithError(f"--cases takes a number from 1 to {MAX_CASES}, got {count}")
    random, made = np.random.default_rng(check_seed(seed)), 0
    with drafting(output) as draft:
        for stage in shuffled_stages(list(entries), random):
            if (hole := hole_across_outlines(stage, random)) is not None:
                made += 1
                _write(draft / f"hole-{made:03}", stage, hole)
            progress("Making cases", made / count)
            if made == count:
                break
        if not made:
            raise BlobsmithError("no photo has labelled things for a hole to lie across")
    if made < count:
        note(f"the photos gave only {made} of {count} holes")
    return made


def hole_across_outlines(stage: Stage, random: Generator) -> Mask | None:
    """The shape of one of the photo's things, laid partly on things and partly beside them."""
    height, width = stage.frame.shape
    shapes = [one for one in stage.singles if one.area > _SMALLEST_SHAPE * height * width]
    for index in random.permutation(len(shapes)):
        shape = _at_area(shapes[index], _SIZE * height * width)
        slack = np.subtract((height, width), shape.shape)
        if slack.min() < 0:
            continue
        for y, x in random.integers(slack + 1, size=(_TRIES, 2)).tolist():
            if _crosses_outlines(hole := Region(Box.of(shape).shifted(x, y), shape), stage):
                return hole.over(stage.frame)
    return None


def _at_area(region: Region, area: float) -> Mask:
    scale = math.sqrt(area / region.area)
    height, width = (math.ceil(side * scale) for side in region.box.shape)
    return resize(region.mask[..., None].astype(np.float32), width, height)[..., 0] > 0.5


def _crosses_outlines(hole: Region, stage: Stage) -> bool:
    on_things = (stage.crowding[hole.box.slices][hole.mask] > 0).mean()
    return _ON_THINGS[0] <= on_things <= _ON_THINGS[1] and all(
        hole.over(thing.box)[thing.mask].mean() <= _MOST_HIDDEN for thing in stage.singles
    )


def _write(folder: Path, stage: Stage, hole: Mask) -> None:
    painted = np.where(hole[..., None], _MAGENTA, stage.photo)
    pictures = {cases.PHOTO: painted, cases.MASK: hole, cases.TRUTH: stage.photo}
    about = {"description": "Fill the magenta hole.", "scene": stage.name, "origin": stage.name}
    # Paint casts no shadow, so any that is found belongs to something else.
    write_answered_case(folder, pictures, {"shadow": "keep"}, **about)
