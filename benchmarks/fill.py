"""The fill beside PyPatchMatch and OpenCV, on holes whose true content is known. One thread."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from types import SimpleNamespace
from unittest.mock import patch

import cv2
import numpy as np
import patchmatch
import torch
from rich.progress import track

import blobsmith
from benchmarks import coco
from blobsmith.bench.metrics.truth import DISTANCE, distance, psnr, texture
from blobsmith.bench.tokens import Tokeniser
from blobsmith.diffusion.schedules import geometric_grid
from blobsmith.geometry import Region
from blobsmith.models.devices import Residence
from blobsmith.models.dinov2 import Dinov2
from blobsmith.models.hub import locate

Method = Callable[[np.ndarray, np.ndarray], np.ndarray]

HOLE_SHARE = 0.04
MAGENTA = (255, 0, 255)

METHODS: dict[str, Method] = {
    "Blobsmith": blobsmith.fill,
    "PyPatchMatch": lambda pixels, hole: patchmatch.inpaint(
        pixels, hole.view(np.uint8), patch_size=3
    ),
    "OpenCV Telea": lambda pixels, hole: cv2.inpaint(
        pixels, hole.view(np.uint8), 3, cv2.INPAINT_TELEA
    ),
}


def without(stage: str, stand_in: object) -> Method:
    def method(pixels: np.ndarray, hole: np.ndarray) -> np.ndarray:
        with patch(f"blobsmith.filling.{stage}", stand_in):
            return blobsmith.fill(pixels, hole)

    return method


ABLATIONS: dict[str, Method] = {
    "Without bridging lines": without("pipeline.bridge_lines", lambda planes, hole: hole),
    "Without barring other objects": without("pyramid.foreign_parts", lambda _, of: of < 0),
    "Without evening out": without("copying.evening_out", lambda *_: 0),
    "Without levelling seams": without(
        "copying.poisson", SimpleNamespace(solve=lambda rim, *_: rim, relax=lambda *_: None)
    ),
    "Without texture channels": without("pyramid._TEXTURE_WEIGHT", 0),
    "Without the sketch": without(
        "sketch._PatchPosterior.offsets", lambda self: np.zeros((*self.shape, 2))
    ),
    "With 8 beta steps": without("sketch._LEVELS", geometric_grid(0.002, 0.3, steps=8)),
}


@dataclass(frozen=True, eq=False)
class Case:
    truth: np.ndarray
    hole: np.ndarray

    def question(self) -> np.ndarray:
        """The hole is painted over, so that the answer can't leak."""
        return np.where(self.hole[..., None], np.uint8(MAGENTA), self.truth)


def cases(photos: list[coco.LabelledPhoto]) -> Iterator[Case]:
    """An object's outline, scaled to 4% of its photo and laid where no object is labelled."""
    for photo in photos:
        rng = np.random.default_rng(photo.id)
        if not (objects := photo.objects()):
            continue
        outline = Region.of(objects[rng.integers(len(objects))])
        scale = np.sqrt(HOLE_SHARE * photo.width * photo.height / outline.area)
        shape = cv2.resize(outline.mask.astype(np.float32), None, fx=scale, fy=scale) > 0.5
        if shape.shape[0] >= photo.height or shape.shape[1] >= photo.width:
            continue
        labelled = np.any(photo.masks(crowds=True), axis=0).astype(np.float32)
        overlap = cv2.matchTemplate(labelled, shape.astype(np.float32), cv2.TM_CCORR)
        if len(free := np.argwhere(overlap < 0.5)):
            y, x = free[rng.integers(len(free))]
            hole = np.zeros(labelled.shape, bool)
            hole[y : y + shape.shape[0], x : x + shape.shape[1]] = shape
            yield Case(photo.pixels(), hole)


def measure(method: Method, case: Case, tokenise: Tokeniser) -> tuple[float, float, float, float]:
    """Distance, texture, PSNR and CPU seconds."""
    question = case.question()
    start = time.process_time()
    answer = method(question, case.hole)
    seconds = time.process_time() - start
    pair = np.where(case.hole[..., None], answer, case.truth), case.truth, case.hole
    return distance(*pair, tokenise), texture(*pair), psnr(*pair), seconds


def main() -> None:
    parser = coco.argument_parser(__doc__)
    parser.add_argument("--ablations", action="store_true", help="switch off each stage in turn")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    methods = METHODS | (ABLATIONS if arguments.ablations else {})
    chosen = list(islice(cases(coco.load(arguments.coco, arguments.split)), arguments.photos))
    tokenise = Dinov2(locate(DISTANCE.model), Residence(torch.device("cpu"))).tokens
    for method in methods.values():  # Compiling and loading are not timed.
        method(chosen[0].question(), chosen[0].hole)

    scores = np.array(
        [[measure(method, case, tokenise) for method in methods.values()] for case in track(chosen)]
    )
    print(f"{len(chosen)} {arguments.split} photos; means, ± one standard error\n")
    print(
        "| Method | Distance | Above ours | Texture | PSNR | CPU seconds |",
        "|---" * 6 + "|",
        sep="\n",
    )
    excess = scores[..., 0] - scores[:, :1, 0]
    errors = excess.std(axis=0, ddof=1) / np.sqrt(len(chosen))
    for name, mean, above, error in zip(
        methods, scores.mean(axis=0), excess.mean(axis=0), errors, strict=True
    ):
        gap, detail, decibels, seconds = mean
        quality = f"{gap:.3f} | {above:+.3f} ± {error:.3f} | {detail:.2f} | {decibels:.1f}"
        print(f"| {name} | {quality} | {seconds:.3f} |")
    ours, peer = scores[:, :2].mean(axis=0)
    ratios, paired = ours / peer, errors[1] / peer[0]
    print(f"\nOver PyPatchMatch's: distance {ratios[0]:.3f} ± {paired:.3f}, time {ratios[3]:.3f}")


if __name__ == "__main__":
    main()
