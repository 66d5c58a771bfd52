"""The fill beside PyPatchMatch and OpenCV, on holes whose true content is known. One thread."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from types import SimpleNamespace
from unittest.mock import patch

import cv2
import numpy as np
import patchmatch
import torch
from rich.progress import track

import blobsmith
from blobsmith.arrays import digest
from blobsmith.bench.builders.holes import hole_across_outlines
from blobsmith.bench.builders.stage import Stage
from blobsmith.bench.metrics.truth import DISTANCE, distance, psnr, texture
from blobsmith.bench.tokens import Tokeniser
from blobsmith.geometry import Region
from blobsmith.memo import Memo
from blobsmith.models.devices import Residence
from blobsmith.models.dinov2 import Dinov2
from blobsmith.models.hub import locate
from blobsmith.notes import log
from measurements import coco

Method = Callable[[np.ndarray, np.ndarray], np.ndarray]

HOLE_SHARE = 0.04
MAGENTA = (255, 0, 255)

METHODS: dict[str, Method] = {
    "auto": partial(blobsmith.fill, method="auto"),
    "patch": blobsmith.fill,
    "PyPatchMatch": lambda pixels, hole: patchmatch.inpaint(
        pixels, hole.view(np.uint8), patch_size=3
    ),
    "OpenCV Telea": lambda pixels, hole: cv2.inpaint(
        pixels, hole.view(np.uint8), 3, cv2.INPAINT_TELEA
    ),
}


def without(stage: str, stand_in: object, fill: str = "patch") -> Method:
    def method(pixels: np.ndarray, hole: np.ndarray) -> np.ndarray:
        with patch(f"blobsmith.filling.{stage}", stand_in):
            return METHODS[fill](pixels, hole)

    return method


def _painting_alone(_: object, *given: np.ndarray) -> np.ndarray:
    """In the mender's place: the MAE's colours, with one texture and one error everywhere."""
    _, texture, missing, painting = given
    usual = np.average(texture, axis=(0, 1), weights=1 - missing[..., 0])
    return np.dstack([painting, usual + 0 * texture, 0.05 + 0 * missing]).astype(np.float32)


ABLATIONS: dict[str, Method] = {
    "Without large pieces": without("canvas._SMALLEST_PIECED", np.inf),
    "Without bridging lines": without("canvas.bridge_lines", lambda planes, hole, _: hole),
    "Without levelling seams": without(
        "patch_copy.poisson", SimpleNamespace(solve=lambda rim, *_: rim, relax=lambda *_: None)
    ),
}
GUIDE_ABLATIONS: dict[str, Method] = {
    "Without the mender": without("guides.mae.MaeGuide._mend", _painting_alone, "auto"),
}


@dataclass(frozen=True, eq=False)
class Case:
    truth: np.ndarray
    hole: np.ndarray

    def question(self) -> np.ndarray:
        """The hole is painted over, so that the answer can't leak."""
        return np.where(self.hole[..., None], np.uint8(MAGENTA), self.truth)

    def scores(self, answer: np.ndarray, tokenise: Tokeniser) -> tuple[float, float, float]:
        pair = np.where(self.hole[..., None], answer, self.truth), self.truth, self.hole
        return distance(*pair, tokenise), texture(*pair), psnr(*pair)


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


def cases_across_outlines(photos: list[coco.LabelledPhoto]) -> Iterator[Case]:
    """Those of `blobsmith bench build --holes`."""
    for photo in photos:
        stage = Stage.read(photo.entry, None)
        if (
            stage
            and (hole := hole_across_outlines(stage, np.random.default_rng(photo.id))) is not None
        ):
            yield Case(stage.photo, hole)


def answers(method: Method, chosen: list[Case]) -> Iterator[tuple[np.ndarray, float]]:
    """Each with its CPU seconds. Compiling and loading are not timed."""
    method(chosen[0].question()[::-1].copy(), chosen[0].hole[::-1].copy())
    for case in chosen:
        question, start = case.question(), time.process_time()
        yield method(question, case.hole), time.process_time() - start


def print_table(scores: dict[str, np.ndarray]) -> None:
    print("| Method | Distance | Above `auto` | Above `patch` | Texture | PSNR | CPU seconds |")
    print("|---" * 7 + "|")
    for name, table in scores.items():
        gap, detail, decibels, seconds = table.mean(axis=0)
        excesses = (table[:, 0] - scores[ours][:, 0] for ours in ("auto", "patch"))
        above = [f"{one.mean():+.3f} ± {one.std(ddof=1) / len(one) ** 0.5:.3f}" for one in excesses]
        cells = name, f"{gap:.3f}", *above, f"{detail:.2f}", f"{decibels:.1f}", f"{seconds:.3f}"
        print("|", " | ".join(cells), "|")


def main() -> None:
    parser = coco.argument_parser(__doc__)
    parser.add_argument("--outlines", action="store_true", help="lay the holes across outlines")
    parser.add_argument("--ablations", action="store_true", help="switch off each stage in turn")
    parser.add_argument("--guide-ablations", action="store_true", help="likewise, for the guide")
    parser.set_defaults(split="unseen")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    log.disabled = True
    methods = METHODS | (ABLATIONS if arguments.ablations else {})
    methods |= GUIDE_ABLATIONS if arguments.guide_ablations else {}
    make_cases = cases_across_outlines if arguments.outlines else cases
    chosen = list(islice(make_cases(coco.load(arguments.coco, arguments.split)), arguments.photos))
    drawn = {name: answers(method, chosen) for name, method in methods.items()}

    rows, tokenise = [], remembering_tokeniser()
    for case in track(chosen):  # The methods take turns, so that a busy spell slows all alike.
        given = map(next, drawn.values())
        rows.append([(*case.scores(answer, tokenise), seconds) for answer, seconds in given])
    print(f"{len(chosen)} {arguments.split} photos; means, ± one standard error\n")
    print_table(dict(zip(drawn, np.array(rows).swapaxes(0, 1), strict=True)))


def remembering_tokeniser() -> Tokeniser:
    """Each truth is asked about once for every method."""
    dinov2, memo = Dinov2(locate(DISTANCE.model), Residence(torch.device("cpu"))), Memo(4)
    return lambda picture: memo.get(digest(picture), lambda: dinov2.tokens(picture))


if __name__ == "__main__":
    main()
