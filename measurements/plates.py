"""Real removals with --plate. Each true second shot is first moved and regraded, as by hand."""

import argparse
import logging
from pathlib import Path

import numpy as np
from PIL import Image

from blobsmith import BlobsmithError, Result, Scene
from blobsmith.bench.cases import Task, read_bench
from blobsmith.bench.metrics.truth import score_fidelity
from blobsmith.bench.scenes import mean_over_scenes
from test_support.handheld import handheld


def removed(task: Task, plate: np.ndarray | None) -> Result:
    scene = Scene(task.photo)
    scene.remove(scene.select(mask=task.mask), fill="patch", plate=plate)
    return scene.render()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bench", type=Path, help="what `blobsmith bench build` made of the pairs")
    parser.add_argument("--pictures", type=Path, help="a folder for photo, results and truth")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    cases, scores = read_bench(arguments.bench), {}
    for seed, case in enumerate(cases):
        task = case.open()
        assert task.truth is not None
        plain = removed(task, None)
        try:
            backed = removed(task, handheld(task.truth, seed))
            print(*(f"{case.name}: {text}\n" for text in backed.notes), sep="", end="")
        except BlobsmithError as error:  # It is scored as a removal without a plate.
            backed = plain
            print(f"{case.name}: {error}")
        scores[case.name] = [score_fidelity(task, one.pixels) for one in (plain, backed)]
        if arguments.pictures:
            strip = np.hstack([task.photo, plain.pixels, backed.pixels, task.truth])
            Image.fromarray(strip).save(arguments.pictures / f"{case.name}.png")

    scene_of = {case.name: case.scene for case in cases}
    print(f"\n{len(cases)} things in {len(set(scene_of.values()))} scenes")
    print("| Method | PSNR | Texture |\n|---|---|---|")
    for column, method in enumerate(("`--fill patch`", "With `--plate`")):
        decibels, detail = (
            mean_over_scenes({name: row[column][key] for name, row in scores.items()}, scene_of)
            for key in ("true_psnr", "texture")
        )
        print(f"| {method} | {decibels.mean:.1f} | {detail.mean:.2f} |")


if __name__ == "__main__":
    main()
