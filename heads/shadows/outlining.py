"""Outline the things beside SBU's labelled shadows, with DETR and SAM. It resumes."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from rich.progress import track

from blobsmith.arrays import Mask, Srgb
from blobsmith.geometry import Box
from blobsmith.models.hub import locate
from blobsmith.models.inputs import imagenet_batch
from blobsmith.photo import read_photo
from blobsmith.selection.detector import Detector
from blobsmith.selection.proposal import Corners
from blobsmith.selection.segmenter import Segmenter
from blobsmith.selection.selector import DETECTOR, SEGMENTER

_CONFIDENT = 0.5  # Its name may be wrong at that, but its box is usually a thing's.
_SHARES = 0.004, 0.7  # Of the photo, for a box.
_MOST_THINGS = 6


def read_labelled(image: Path) -> tuple[Srgb, Mask]:
    shadows = image.parents[1] / "masks" / f"{image.stem}.png"
    return read_photo(image).srgb(), np.array(Image.open(shadows).convert("L")) > 127


def small_segmenter() -> Segmenter:
    """At half SAM's usual side, which is still more than these photos have."""
    segmenter = Segmenter(locate(SEGMENTER), "cpu")
    config, segmenter.side = segmenter.model.config, 512
    config.prompt_encoder_config.image_size = 512
    config.vision_config.backbone_feature_sizes = [[128, 128], [64, 64], [32, 32]]
    segmenter.model = segmenter.model.from_pretrained(segmenter.folder, config=config)
    return segmenter


def boxes(detector: Detector, picture: Srgb) -> Iterator[Corners]:
    """At about the photo's own small size, which is several times quicker than DETR's usual."""
    height, width = (round(1.25 * side) for side in picture.shape[:2])
    found = detector.model(imagenet_batch(picture, width, height))
    scores = found.logits[0].float().softmax(dim=-1)[:, :-1].amax(dim=-1)
    for index in scores.argsort(descending=True)[:_MOST_THINGS]:
        centre, size = found.pred_boxes[0, index].float().split(2)
        if scores[index] > _CONFIDENT and _SHARES[0] < size.prod() < _SHARES[1]:
            yield tuple(
                torch.cat([centre - 0.52 * size, centre + 0.52 * size]).clamp(0, 1).tolist()
            )


def things_in(picture: Srgb, shadows: Mask, detector: Detector, segmenter: Segmenter) -> np.ndarray:
    """A number for each thing, and 0 elsewhere."""
    labels, frame = np.zeros(shadows.shape, np.uint8), Box.of(shadows)
    found = list(boxes(detector, picture))
    in_pixels = [Box.holding(np.multiply(box, shadows.shape[::-1] * 2)) for box in found]
    if not any(shadows[(box.grown(6) & frame).slices].any() for box in in_pixels):
        return labels
    batch = imagenet_batch(picture, segmenter.side, segmenter.side)
    embedding = segmenter.model.get_image_embeddings(batch)
    for box in found:
        reading = max(segmenter.propose(embedding, box=box), key=lambda one: one.wholeness)
        mask = reading.tidied(()).at_size(frame)
        is_new = mask.any() and (labels[mask] > 0).mean() < 0.3
        if is_new and shadows[mask].mean() < 0.4:  # A person's shadow is often taken for a person.
            labels[mask & (labels == 0)] = labels.max() + 1
    return labels


@torch.inference_mode()
@torch.autocast("cpu", torch.bfloat16)
def main(sbu: Path, output: Path) -> None:
    detector, segmenter = Detector(locate(DETECTOR), "cpu"), small_segmenter()
    output.mkdir(parents=True, exist_ok=True)
    for image in track(sorted(sbu.glob("images/*.jpg"))):
        if not (path := output / f"{image.stem}.png").exists():
            Image.fromarray(things_in(*read_labelled(image), detector, segmenter)).save(path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sbu", type=Path, help="holds images/ and masks/")
    parser.add_argument("output", type=Path)
    main(**vars(parser.parse_args()))
