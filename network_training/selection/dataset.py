"""Clicks on labelled things: each candidate's features, and its overlap with the true mask."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from rich.progress import track

from blobsmith.arrays import Mask
from blobsmith.geometry import Point
from blobsmith.models.store import Models
from blobsmith.photo import Photo
from blobsmith.selection.candidates import candidates_at
from blobsmith.selection.models import SelectionModels
from blobsmith.selection.proposal import Proposal
from blobsmith.selection.ranker import features_of
from blobsmith.selection.view import View
from measurements import coco
from test_support.clicks import careless_point, deepest_point

_MOST_SMALL = 3  # Of a photo's things that cover less than 1% of it.
_MOST_CARELESS = 3


def clicks_in(labelled: coco.LabelledPhoto) -> Iterator[tuple[Point, Mask]]:
    rng, large = np.random.default_rng(labelled.id), labelled.objects()
    small = [mask for mask in labelled.masks() if 0 < mask.mean() <= 0.01]
    yield from ((deepest_point(mask), mask) for mask in large)
    for masks, most in ((large, _MOST_CARELESS), (small, _MOST_SMALL)):
        for index in rng.permutation(len(masks))[:most]:
            yield careless_point(masks[index], rng), masks[index]


def overlap(proposal: Proposal, truth: Mask) -> float:
    cover = cv2.resize(truth.astype(np.float32), proposal.mask.shape, interpolation=cv2.INTER_AREA)
    shared = cover[proposal.mask].sum()
    return shared / (cover.sum() + proposal.mask.sum() - shared)


def write_examples(labelled: coco.LabelledPhoto, models: Models, path: Path) -> None:
    """Every click makes two: one with the detector's help, and one without."""
    view = View(Photo(labelled.pixels()), models.segmenter)
    examples: list[np.ndarray] = []
    for click, truth in clicks_in(labelled):
        [place] = view.places([click])
        for detections in (view.detections(models.detector), []):
            candidates = candidates_at(view, place, detections)
            overlaps = [overlap(one.proposal, truth) for one in candidates]
            examples.append(np.column_stack([overlaps, features_of(candidates, place, detections)]))
    np.savez(path, *examples)


def main(source: Path, output: Path) -> None:
    models = SelectionModels(Models())
    output.mkdir(parents=True, exist_ok=True)
    for labelled in track(coco.load(source, "tuning")):
        if labelled.objects() and not (path := output / f"{labelled.id}.npz").exists():
            write_examples(labelled, models, path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", metavar="COCO", type=Path)
    parser.add_argument("output", type=Path)
    main(**vars(parser.parse_args()))
