"""Wires, scratches and lettering removed from photos, beside OpenCV's Telea."""

from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from PIL import Image

from blobsmith.arrays import Mask, Srgb, distance_to
from blobsmith.bench.metrics.truth import psnr, texture
from measurements import coco
from measurements.removing import remove_all, saved
from test_support.strokes import KINDS, marked


@dataclass(frozen=True, eq=False)
class Case:
    kind: str
    truth: Srgb
    photo: Srgb
    mask: Mask

    def by_telea(self, margin: float) -> Srgb:
        hole = distance_to(self.mask) <= margin
        return cv2.inpaint(self.photo, hole.view(np.uint8), 3, cv2.INPAINT_TELEA)

    def scores(self, result: Srgb) -> tuple[float, float, float]:
        """PSNR is of the whole photo, so that a fringe left and a rim rewritten both count."""
        changed = (result != self.photo).any(axis=2).sum() / self.mask.sum()
        whole = np.ones_like(self.mask)
        return psnr(result, self.truth, whole), texture(result, self.truth, self.mask), changed


def painted(photo: coco.LabelledPhoto, kind: str) -> Case:
    truth = photo.pixels()
    return Case(kind, truth, *marked(truth, kind, np.random.default_rng(photo.id)))


def stored(folder: Path) -> Case:
    truth, photo, mask = (Image.open(folder / f"{one}.png") for one in ("clean", "marked", "mask"))
    return Case(folder.name, np.array(truth), np.array(photo), np.array(mask.convert("L")) > 127)


def main() -> None:
    parser = coco.argument_parser(__doc__)
    parser.add_argument("--case", type=Path, help="also a folder of clean, marked and mask.png")
    arguments = parser.parse_args()
    photos = coco.load(arguments.coco, arguments.split)[: arguments.photos]
    cases = [*map(painted, photos, cycle(KINDS))]
    cases += [stored(arguments.case)] if arguments.case else []

    with TemporaryDirectory() as scratch:
        jobs = [
            saved(case.photo, case.mask, Path(scratch, str(number)))
            for number, case in enumerate(cases)
        ]
        results = {"Blobsmith": [pixels for pixels, _ in remove_all(jobs, Path(scratch))]}
    results["Telea"] = [case.by_telea(0) for case in cases]
    results["Telea, mask grown by 1"] = [case.by_telea(1) for case in cases]

    scores = {name: np.array([*map(Case.scores, cases, drawn)]) for name, drawn in results.items()}
    kinds = np.array([case.kind for case in cases])
    groups = {kind: kinds == kind for kind in kinds} | {"all painted": np.isin(kinds, KINDS)}
    print("| Marks | Method | PSNR | Ours is higher in | Texture | Changed over the mask |")
    print("|---" * 6 + "|")
    for kind, chosen in groups.items():
        for name, table in scores.items():
            decibels, detail, changed = table[chosen].mean(axis=0)
            wins = f"{(scores['Blobsmith'] > table)[chosen, 0].sum()} of {chosen.sum()}"
            print(f"| {kind} | {name} | {decibels:.1f} | {wins} | {detail:.2f} | {changed:.2f} |")


if __name__ == "__main__":
    main()
