"""Whether compact models that were trained on `scenes.py` have learned to edit."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from PIL import Image

from blobsmith import BlobCtrl
from blobsmith.arrays import sheet
from blobsmith.blobctrl.model.conditioning import ellipse_mask
from blobsmith.blobctrl.model.description import Description
from blobsmith.blobctrl.model.pixels.compact import CompactNetwork
from blobsmith.blobctrl.model.pixels.model import PixelModel
from blobsmith.edits.blobctrl import PAPERS_HABITS
from blobsmith.engines.blobctrl.engine import BlobCtrlEngine
from blobsmith.geometry import Box
from test_support.known_edits import (
    STEPS,
    Case,
    Editor,
    blob_of,
    by_engine,
    double_edits,
    follows_reference,
    learned,
    scores,
    single_edits,
    swapped_pair,
)
from test_support.scenes import drawn

SHOWN = 15
AS_THE_PAPER = {"control_interval": PAPERS_HABITS["control_interval"]}
SWEEP = {
    "The paper's": {},
    "Strength 0": {"control_strength": 0},
    "Strength 0.5": {"control_strength": 0.5},
    "Interval 0, 1": {"control_interval": (0, 1)},
    "No features": {"drop_features": True},
    "No latent": {"drop_latent": True},
}


def untrained() -> Editor:
    torch.manual_seed(0)
    model = PixelModel(Description(preset="compact", stacked=True), CompactNetwork(True).eval())
    return by_engine(BlobCtrlEngine(BlobCtrl(steps=STEPS), model))


def mean_ellipse(case: Case, seed: int) -> np.ndarray:
    """It is given the clean plate, so only its shape and colour can fail."""
    result = drawn(case.plate, [one for one in case.after if one not in case.placed]).copy()
    for thing in case.placed:
        inside = ellipse_mask(blob_of(thing), Box.of(result))
        result[inside] = thing.colours[thing.mask].mean(axis=0)
    return result


def compare(editors: dict[str, Editor], cases: list[Case], picture: Path) -> None:
    """The picture's rows are the photos, the right answers, and then each editor's results."""
    shown = [case.scene.photo.pixels for case in cases[:SHOWN]]
    shown += [case.answer for case in cases[:SHOWN]]
    table = {}
    for name, edit in editors.items():
        results = [edit(case, seed) for seed, case in enumerate(cases)]
        rows = [row for pair in zip(cases, results, strict=True) for row in scores(*pair)]
        table[name] = pd.DataFrame(rows).agg(["mean", "sem"]).unstack()
        shown += results[:SHOWN]
    print(picture.stem, pd.DataFrame(table).T.round(3).to_string(), sep="\n", flush=True)
    enlarged = np.array(shown).repeat(3, axis=1).repeat(3, axis=2)
    Image.fromarray(sheet(enlarged, min(SHOWN, len(cases)))).save(picture)


def main(models: list[Path], output: Path, parts: list[str], count: int, seed: int) -> None:
    output.mkdir(exist_ok=True)
    editors = {model.name: learned(model, **AS_THE_PAPER) for model in models}
    cases = single_edits(count, np.random.default_rng([seed, 1]), marked=True)
    if "edits" in parts:
        compare(editors, cases, output / "edits.png")
    if "controls" in parts:
        controls = {
            "Patch engine": by_engine("patch"),
            "Mean ellipse": mean_ellipse,
            "Untrained": untrained(),
        }
        compare(controls, cases, output / "controls.png")
    if "removals" in parts:  # In the other edits, the new element's edge counts as vacated too.
        others = {"Patch engine": by_engine("patch"), "Untrained": untrained()}
        compare(editors | others, [one for one in cases if not one.placed], output / "removals.png")
    if "two" in parts:
        doubles = double_edits(count // 2, np.random.default_rng([seed, 2]), marked=True)
        compare(editors, doubles, output / "two.png")
    if "swap" in parts:
        pairs = [swapped_pair(np.random.default_rng([seed, 3, n])) for n in range(count // 4)]
        for name, edit in editors.items():
            right = sum(follows_reference(edit, pair, n) for n, pair in enumerate(pairs))
            print(f"{name}: {right} of {len(pairs)} swaps", flush=True)
    if "sweep" in parts:
        for model in models:
            varied = {name: learned(model, **AS_THE_PAPER | how) for name, how in SWEEP.items()}
            compare(varied, cases[: count // 4], output / f"sweep-{model.name}.png")


if __name__ == "__main__":
    PARTS = ["edits", "controls", "removals", "two", "swap", "sweep"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, nargs="+")
    parser.add_argument("-o", "--output", type=Path, required=True, help="a folder for pictures")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1, help="0 is for tuning")
    main(**vars(parser.parse_args()))
