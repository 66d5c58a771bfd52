"""Cut holes in the shapes of things from real photos, and let the MAE paint them."""

import argparse
from pathlib import Path

import cv2
import numpy as np
from rich.progress import track
from safetensors.numpy import save_file

from blobsmith.arrays import Mask, Srgb, distance_to, resize, to_unit
from blobsmith.filling.canvas import view_of
from blobsmith.filling.guides.mae import SIDE, Mae, drafts_of, paint
from blobsmith.filling.line_bridges import bridge_lines
from blobsmith.filling.pyramid import COLOURS, finest_level
from blobsmith.geometry import Box, Region
from blobsmith.models.hub import locate
from blobsmith.models.pins import MAE
from blobsmith.photo import read_photo
from measurements import coco

PARTS = {"colours": 3, "texture": 2, "missing": 1, "painting": 3, "true_texture": 2, "drafts": 6}

_SIZES = 0.1, 0.36  # A hole's side, as a share of the photo's.
_MOST_HIDDEN = 0.5  # Of a labelled thing. Trained to draw hidden things, it would draw ghosts.
_COCO_SHARE = 0.55  # Its photos are the fewer, but the larger and more varied.


def draw_hole(frame: Box, shapes: list[Mask], rng: np.random.Generator) -> Mask:
    """It may reach over the photo's edge, and may have a shadow at its foot."""
    shape = shapes[rng.integers(len(shapes))][:, :: rng.choice([-1, 1])]
    scale = rng.uniform(*_SIZES) * np.sqrt(frame.width * frame.height / shape.sum())
    scale = min(scale, *(0.85 * np.divide(frame.shape, shape.shape)))
    height, width = scale * np.array(shape.shape)
    x = rng.uniform(-0.1 * width, frame.width - 0.9 * width)
    y = rng.uniform(-0.1 * height, frame.height - 0.9 * height)
    placing = np.array([[scale, 0, x], [0, scale, y]])
    hole = cv2.warpAffine(shape.astype(np.uint8), placing, frame.shape[::-1])
    if rng.random() < 0.2:
        foot = x + width * rng.random(), y + height
        cv2.ellipse(hole, (foot, (1.2 * width, 0.3 * width), rng.normal(0, 15)), 1, -1)
    return distance_to(hole > 0) <= rng.uniform(1, 6)


def example_of(photo: Srgb, hole: Mask, mae: Mae, rng: np.random.Generator) -> np.ndarray:
    """The `PARTS`, stacked. The colours are the truth."""
    crop = (view_of(Box.around(hole)) & Box.of(hole)).slices
    planes, hole = to_unit(photo[crop]), hole[crop]
    level = finest_level(holed := planes * ~hole[..., None], hole)
    bridged = finest_level(holed, bridge_lines(holed, hole))
    seen, whole = (one.resized(SIDE, SIDE) for one in (level, finest_level(planes, hole & False)))
    parts = (
        resize(planes, SIDE, SIDE),
        seen.features[..., COLOURS:],
        seen.missing,
        paint(mae, level, rng),
        whole.features[..., COLOURS:],
        drafts_of(bridged, rng),
    )
    return np.dstack(parts).transpose(2, 0, 1).astype(np.float16, order="C")


def main(coco_folder: Path, sbu: Path, output: Path, count: int, seed: int) -> None:
    rng, mae = np.random.default_rng(seed), Mae(locate(MAE), "cpu")
    labelled = [one for place, one in enumerate(coco.load(coco_folder, "learning")) if place % 4]
    shapes = [Region.of(mask).mask for photo in labelled for mask in photo.objects()]
    unlabelled, examples = sorted((sbu / "images").iterdir()), []
    for _ in track(range(count)):
        if rng.random() < _COCO_SHARE:
            chosen = labelled[rng.integers(len(labelled))]
            photo, things = chosen.pixels(), [mask for mask in chosen.masks() if mask.any()]
        else:
            photo, things = read_photo(unlabelled[rng.integers(len(unlabelled))]).srgb(), []
        for _ in range(10):
            hole = draw_hole(Box.of(photo), shapes, rng)
            if all(hole[thing].mean() < _MOST_HIDDEN for thing in things):
                break
        examples.append(example_of(photo, hole, mae, rng))
    output.mkdir(exist_ok=True)
    save_file({"examples": np.stack(examples)}, output / f"{seed}.safetensors")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("coco_folder", type=Path, metavar="COCO")
    parser.add_argument("sbu", type=Path, metavar="SBU", help="holds images/")
    parser.add_argument("output", type=Path, help="a folder, which gets a file for each seed")
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    main(**vars(parser.parse_args()))
