"""Outline the things beside SBU's labelled shadows, with DETR and SAM. It resumes."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image
from rich.progress import track

from blobsmith.arrays import Mask, Srgb
from blobsmith.geometry import Box
from blobsmith.models.hub import locate
from blobsmith.models.inputs import imagenet_batch
from blobsmith.models.pins import DETECTOR, SEGMENTER
from blobsmith.photo import read_photo
from blobsmith.selection.detector import Detector, chances_of
from blobsmith.selection.proposal import Corners, corners_of, padded
from blobsmith.selection.segmenter import Segmenter

_CONFIDENT = 0.5  # Its name may be wrong at that, but its box is usually a thing's.
_SHARES = 0.004, 0.7  # Of the photo, for a box.
_MOST_THINGS = 6
_SIDE = 512  # Half SAM's usual, which is still more than these photos have.


def read_labelled(image: Path) -> tuple[Srgb, Mask]:
    shadows = image.parents[1] / "masks" / f"{image.stem}.png"
    return read_photo(image).srgb(), np.array(Image.open(shadows).convert("L")) > 127


def boxes(detector: Detector, picture: Srgb) -> Iterator[Corners]:
    """At about the photo's own small size, which is several times quicker than DETR's usual."""
    height, width = (round(1.25 * side) for side in picture.shape[:2])
    logits, found = detector.network(imagenet_batch(picture, width, height))
    scores = chances_of(logits).max(axis=1)
    for index in (-scores).argsort()[:_MOST_THINGS]:
        if scores[index] > _CONFIDENT and _SHARES[0] < found[index, 2:].prod() < _SHARES[1]:
            yield padded(corners_of(found[index]), 0.02)


def things_in(picture: Srgb, shadows: Mask, detector: Detector, segmenter: Segmenter) -> np.ndarray:
    """A number for each thing, and 0 elsewhere."""
    labels, frame = np.zeros(shadows.shape, np.uint8), Box.of(shadows)
    found = list(boxes(detector, picture))
    in_pixels = [Box.holding(np.multiply(box, shadows.shape[::-1] * 2)) for box in found]
    if not any(shadows[(box.grown(6) & frame).slices].any() for box in in_pixels):
        return labels
    embedding = segmenter.glance(picture, _SIDE, _SIDE)
    for box in found:
        reading = max(segmenter.propose(embedding, box=box), key=lambda one: one.wholeness)
        mask = reading.tidied(()).at_size(frame)
        is_new = mask.any() and (labels[mask] > 0).mean() < 0.3
        if is_new and shadows[mask].mean() < 0.4:  # A person's shadow is often taken for a person.
            labels[mask & (labels == 0)] = labels.max() + 1
    return labels


def main(sbu: Path, output: Path) -> None:
    detector, segmenter = Detector(locate(DETECTOR), "cpu"), Segmenter(locate(SEGMENTER), "cpu")
    output.mkdir(parents=True, exist_ok=True)
    for image in track(sorted(sbu.glob("images/*.jpg"))):
        if not (path := output / f"{image.stem}.png").exists():
            Image.fromarray(things_in(*read_labelled(image), detector, segmenter)).save(path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sbu", type=Path, help="holds images/ and masks/")
    parser.add_argument("output", type=Path)
    main(**vars(parser.parse_args()))
