"""How much of a shadow a removal clears, on rendered scenes with a known clean plate."""

import argparse
import logging
from collections.abc import Callable
from unittest.mock import patch

import cv2
import numpy as np
import pandas as pd

from blobsmith import Result, Scene
from test_support.rendered import GROUNDS, StillLife, still_life

VISIBLE = 0.02  # The least darkening that counts as shadow.


def removed(photo: np.ndarray, mask: np.ndarray, shadow: str = "auto") -> Result:
    scene = Scene(photo)
    scene.remove(scene.select(mask=mask), shadow=shadow)
    return scene.render()


def by_rules(case: StillLife) -> np.ndarray:
    with patch("blobsmith.shadows.detection.load_finder", return_value=None):
        return removed(case.photo, case.mask).pixels


METHODS: dict[str, Callable[[StillLife], np.ndarray]] = {
    "Blobsmith": lambda case: removed(case.photo, case.mask).pixels,
    "The rules alone": by_rules,
    "--shadow keep": lambda case: removed(case.photo, case.mask, "keep").pixels,
}


def darkening_left(case: StillLife, result: np.ndarray) -> dict[str, float]:
    """Over the visible shadow: on balance, and with patches too dark or too light both counted."""
    plate = case.plate.mean(axis=2)
    is_shadow = (case.photo.mean(axis=2) < (1 - VISIBLE) * plate) & ~_grown(case.mask)
    left = (plate - result.mean(axis=2)) * is_shadow
    return {"Net": abs(left.sum()), "Strict": np.abs(cv2.GaussianBlur(left, (0, 0), 2)).sum()}


def is_left_alone(case: StillLife) -> bool:
    """Whether the same scene without a shadow comes out exactly as if none were looked for."""
    auto, keep = (removed(case.shadowless, case.mask, mode).pixels for mode in ("auto", "keep"))
    return np.array_equal(auto, keep)


def _grown(mask: np.ndarray) -> np.ndarray:
    return cv2.dilate(mask.view(np.uint8), np.ones((3, 3), np.uint8)) > 0


def main(count: int, seed: int) -> None:
    logging.disable(logging.WARNING)
    rows, left_alone = [], 0
    for number in range(count):
        ground = GROUNDS[number % len(GROUNDS)]
        case = still_life(np.random.default_rng([seed, number]), ground)
        results = {"Before": case.photo} | {name: method(case) for name, method in METHODS.items()}
        rows += [
            {"Ground": ground, "Method": name} | darkening_left(case, result)
            for name, result in results.items()
        ]
        left_alone += is_left_alone(case)
    table = pd.DataFrame(rows)
    sums = pd.concat([table, table.assign(Ground="all")]).groupby(["Ground", "Method"]).sum()
    print("Share of the darkening that is gone")
    print((1 - sums / sums.xs("Before", level="Method")).drop("Before", level="Method").round(3))
    print(f"Shadowless scenes left alone: {left_alone} of {count}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=150)
    parser.add_argument("--seed", type=int, default=1, help="0 is for tuning")
    main(**vars(parser.parse_args()))
