"""Two faults that the fill's distance doesn't see: cloned objects, and blotches on a backdrop."""

from itertools import islice

import cv2
import numpy as np

from blobsmith.arrays import distance_to
from measurements import coco
from measurements.fill import METHODS, Case, Method, cases, without

COLOURS = [(0, 0, 0), (255, 255, 255), (250, 30, 30), (30, 60, 250)]
VARIANTS = {
    "patch": METHODS["patch"],
    "With strange pieces allowed": without("pieces.quilt._STRANGE", 0),
    "Without evening out": without("patch_copy.evening_out", lambda *_: 0),
}


def clones(method: Method, case: Case, seed: int) -> bool:
    """Whether six discs just outside the hole come to cover half a percent of it."""
    rng, colour, question = np.random.default_rng(seed), COLOURS[seed % 4], case.question()
    for y, x in rng.choice(np.argwhere(np.abs(distance_to(case.hole) - 20.5) < 3.5), 6).tolist():
        cv2.circle(question, (x, y), 12, colour, -1)
    filled, true = (
        (np.abs(pixels[case.hole].astype(int) - colour).max(axis=1) < 45).mean()
        for pixels in (method(question, case.hole), case.truth)
    )
    return filled - true > 0.005


def backdrop_error(method: Method, seed: int) -> int:
    """The largest, in levels, under a lamp whose light falls off as a bell."""
    rng, (ys, xs) = np.random.default_rng(seed), np.indices((400, 500))
    x, y, width = rng.uniform([100, 100, 250], [400, 300, 450])
    light = 90 + 130 * np.exp(-((xs - x) ** 2 + (ys - y) ** 2) / width**2)
    backdrop = np.rint(light[..., None] * (1, 0.97, 0.93)).astype(np.uint8)
    case = Case(backdrop, np.hypot(xs - 250, ys - 200) < 75)
    return np.abs(method(case.question(), case.hole).astype(int) - backdrop)[case.hole].max()


def main() -> None:
    arguments = coco.argument_parser(__doc__).parse_args()
    chosen = list(islice(cases(coco.load(arguments.coco, arguments.split)), arguments.photos))
    for name, method in VARIANTS.items():
        count = sum(clones(method, case, seed) for seed, case in enumerate(chosen))
        error = np.mean([backdrop_error(method, seed) for seed in range(10)])
        print(f"{name}: clones in {count} of {len(chosen)}; backdrop off by {error:.1f}")


if __name__ == "__main__":
    main()
