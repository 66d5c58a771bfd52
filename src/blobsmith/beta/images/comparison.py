"""Scoring an experiment's rows over seeds. All that is drawn is kept, and so a run resumes."""

import io
import json
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from blobsmith.arrays import digest
from blobsmith.beta.figures import to_png
from blobsmith.beta.images import frechet
from blobsmith.beta.images.experiments import COMPARISONS, Setup
from blobsmith.beta.images.files import read_images, write_images
from blobsmith.beta.images.frechet import Score
from blobsmith.files import make_folder, write_atomically
from blobsmith.models.devices import pick_device
from blobsmith.models.pins import DINOV2
from blobsmith.progress import Progress, part_of

FORMAT = 1
_MOST_REAL, _SHOWN = 50_000, 64


def compare(name: str, setup: Setup, seeds: int, progress: Progress) -> dict[str, list[Score]]:
    """Each row's score for each seed. Writes `results.json`, `scores.png` and sheets of samples."""
    setups = [replace(setup, seed=setup.seed + offset) for offset in range(seeds)]
    rows = [numbered for one in setups for numbered in enumerate(COMPARISONS[name](one), 1)]
    make_folder(setup.folder)
    make_folder(setup.store)
    device, by_fid = pick_device(None), setup.scale.scores_by_fid
    describe = frechet.inception(device) if by_fid else frechet.dinov2(DINOV2, device)
    measure = "FID" if by_fid else "Fréchet distance on DINOv2"

    def features_of(images: np.ndarray, report: Progress) -> np.ndarray:
        key = digest(images, measure) if by_fid else digest(images)
        return _kept(setup.store, key, partial(frechet.features_of, images, describe, report))

    scores, real = defaultdict[str, list[Score]](list), None
    for index, (number, row) in enumerate(rows):
        report = part_of(progress, index, len(rows))
        images = _kept(setup.store, row.key, partial(row.draw, report))
        if row.name not in scores:
            write_images(setup.folder / f"{number}.png", images[:_SHOWN])
        if real is None:
            real = read_images(setup.real, images.shape[1:3], report).images[:_MOST_REAL]
            wanted = features_of(real, report)
        scores[row.name].append(Score.of(images, features_of(images, report), real, wanted))

    figures = {
        row: vars(Score.mean(each)) | {"seeds": [*map(vars, each)]} for row, each in scores.items()
    }
    about = {"experiment": name, "measure": measure, "samples": setup.samples}
    results = {"format": FORMAT, **about, "rows": figures}
    write_atomically(setup.folder / "results.json", json.dumps(results, indent=1).encode())
    write_atomically(setup.folder / "scores.png", _plot(scores, measure))
    return scores


def _kept(folder: Path, key: str, compute: Callable[[], np.ndarray]) -> np.ndarray:
    if not (path := folder / f"kept-{key[:16]}.npy").exists():
        np.save(buffer := io.BytesIO(), compute())
        write_atomically(path, buffer.getvalue())
    return np.load(path, allow_pickle=False)


def _plot(scores: Mapping[str, Sequence[Score]], measure: str) -> bytes:
    figure = Figure(figsize=(6, 1 + 0.4 * len(scores)), layout="constrained")
    panel = figure.add_subplot(xlabel=f"{measure}, for each seed, with 95% intervals")
    for index, of_seed in enumerate(seeds := [*zip(*scores.values(), strict=True)]):
        heights = np.arange(len(scores)) + 0.5 * (index + 0.5) / len(seeds) - 0.25
        distances, margins = zip(*((one.distance, one.margin) for one in of_seed), strict=True)
        panel.errorbar(distances, heights, xerr=margins, fmt="o")
    panel.set_yticks(range(len(scores)), [*scores])
    panel.invert_yaxis()
    return to_png(figure)
