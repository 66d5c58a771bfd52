"""Real removals against the photographed truth, beside PyPatchMatch. The whole edit runs."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from blobsmith.arrays import distance_to
from blobsmith.bench.cases import Task, read_bench
from blobsmith.bench.metrics.truth import distance, psnr, texture, truth_and_area
from blobsmith.bench.scenes import mean_over_scenes
from blobsmith.models.store import PREFERENCE
from measurements.fill import METHODS, remembering_tokeniser
from measurements.removing import ONE_THREAD, remove_all, saved

_GROWTH = 4  # Pixels, of the mask that the peers get.


def results_of(tasks: list[Task]) -> dict[str, list[np.ndarray]]:
    environments = {fill: ONE_THREAD | {PREFERENCE: fill} for fill in ("auto", "mae", "patch")}
    with TemporaryDirectory() as scratch:
        jobs = [saved(one.photo, one.mask, Path(scratch, str(n))) for n, one in enumerate(tasks)]
        results = {
            name: [pixels for pixels, _ in remove_all(jobs, Path(scratch), environment)]
            for name, environment in environments.items()
        }
    for peer in ("PyPatchMatch", "OpenCV Telea"):
        results[peer] = [
            METHODS[peer](one.photo, distance_to(one.mask) <= _GROWTH) for one in tasks
        ]
    return results | {"Doing nothing": [task.photo for task in tasks]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bench", type=Path, help="what `blobsmith bench build` made of the pairs")
    arguments = parser.parse_args()
    cases, tokenise = read_bench(arguments.bench), remembering_tokeniser()
    tasks, scene_of = [case.open() for case in cases], {case.name: case.scene for case in cases}
    results = results_of(tasks)

    rows = []
    for number, task in enumerate(tasks):
        known = truth_and_area(task)
        pairs = [(drawn[number], *known) for drawn in results.values()]
        rows.append([(distance(*pair, tokenise), psnr(*pair), texture(*pair)) for pair in pairs])
    scores = np.array(rows)

    print(f"{len(cases)} things in {len(set(scene_of.values()))} scenes\n")
    print("| Method | Distance | Above `auto` | PSNR | Texture |\n" + "|---" * 5 + "|")
    for name, table in zip(results, scores.swapaxes(0, 1), strict=True):
        gap, decibels, detail, above = (
            mean_over_scenes(dict(zip(scene_of, column, strict=True)), scene_of)
            for column in (*table.T, table[:, 0] - scores[:, 0, 0])
        )
        excess = f"{above.mean:+.3f} ({above.low:+.3f} to {above.high:+.3f})"
        print(f"| {name} | {gap.mean:.3f} | {excess} | {decibels.mean:.1f} | {detail.mean:.2f} |")


if __name__ == "__main__":
    main()
