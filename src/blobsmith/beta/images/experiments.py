"""The paper's experiments on images. Each keeps what it has drawn, and so resumes."""

import io
import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import torch
from matplotlib.figure import Figure

from blobsmith.arrays import digest
from blobsmith.beta.api import fit, pretrained
from blobsmith.beta.figures import to_png
from blobsmith.beta.images import frechet
from blobsmith.beta.images.ddim import ddim
from blobsmith.beta.images.files import read_images, write_images
from blobsmith.beta.images.model import ImageModel
from blobsmith.beta.images.pictures import write_chains
from blobsmith.beta.images.pixels import Images, to_images
from blobsmith.errors import BlobsmithError
from blobsmith.files import make_folder, write_atomically
from blobsmith.models.devices import pick_device
from blobsmith.models.pins import DINOV2
from blobsmith.progress import Progress, part_of

FORMAT = 1
_MOST_REAL, _SHOWN = 50_000, 64
_STEPS, _ETAS = (5, 15, 50), (1e4, 1e5, 1e6, 1e7)

_Draw: TypeAlias = Callable[[Progress], Images]


@dataclass(frozen=True)
class Setup:
    folder: Path
    real: list[Path]  # To compare with.
    training: list[Path]
    lender: str  # The pretrained model. The names of stored results depend on these fields' names.
    samples: int
    steps: int | None
    iterations: int | None
    seed: int

    @cached_property
    def training_files(self) -> list[tuple[Path, int]]:
        """With their times, so that nothing is kept from images that have since changed."""
        files = (file for place in self.training for file in (place, *sorted(place.rglob("*"))))
        return [(file, file.stat().st_mtime_ns) for file in files if file.is_file()]

    def pretrained(self, **choices: Any) -> ImageModel:
        return pretrained(self.lender, **choices)

    def drawn(self, model: Callable[[], ImageModel], steps: int | None = None) -> _Draw:
        how: dict[str, Any] = {"steps": steps or self.steps, "seed": self.seed}
        return lambda progress: model().sample(self.samples, progress=progress, **how)


def _samplers(setup: Setup) -> Iterator[tuple[str, _Draw]]:
    def by_ddim(progress: Progress) -> Images:
        model, rng = setup.pretrained(), torch.Generator().manual_seed(setup.seed)
        steps = setup.steps or model.usual_steps
        return to_images(ddim(model, setup.samples, steps, rng, progress))

    yield "Beta", setup.drawn(setup.pretrained)
    yield "DDIM", by_ddim


def _losses(setup: Setup) -> Iterator[tuple[str, _Draw]]:
    if not setup.training:
        raise BlobsmithError("this experiment trains; name its images with --train")

    models: dict[str, Any] = {}

    def draw(method: str, steps: int, progress: Progress) -> Images:
        if method not in models:
            asked: dict[str, Any] = {
                "method": method,
                "iterations": setup.iterations,
                "seed": setup.seed,
            }
            folder = setup.folder / f"{method}-{digest(setup.training_files, asked)[:8]}"
            models[method] = fit(
                setup.training, folder=folder, progress=progress, overwrite=True, **asked
            )
        return setup.drawn(lambda: models[method], steps)(progress)

    for method in ("klub", "elbo"):
        for steps in [setup.steps] if setup.steps else _STEPS:
            yield f"{method.upper()}, {steps} steps", partial(draw, method, steps)


def _concentrations(setup: Setup) -> Iterator[tuple[str, _Draw]]:
    for eta in _ETAS:
        yield f"η = {eta:.0e}", setup.drawn(partial(setup.pretrained, eta=eta))


COMPARISONS = {"samplers": _samplers, "losses": _losses, "eta": _concentrations}


def picture_processes(setup: Setup, progress: Progress) -> None:
    model = setup.pretrained()
    make_folder(setup.folder)
    write_chains(
        model, read_images(setup.real, model.description.shape[:2], progress)[0], setup.folder
    )


def compare(name: str, setup: Setup, progress: Progress) -> dict[str, frechet.Score]:
    """Writes `results.json`, `scores.png` and a sheet of each row's samples."""
    rows, scores = dict(COMPARISONS[name](setup)), {}
    make_folder(setup.folder)
    describe, real = frechet.dinov2(DINOV2, pick_device(None)), None
    for index, (row, draw) in enumerate(rows.items()):
        report = part_of(progress, index, len(rows))
        key = digest(name, row, setup, setup.training_files)
        images = _kept(setup.folder, key, partial(draw, report))
        write_images(setup.folder / f"{index + 1}.png", images[:_SHOWN])
        if real is None:
            real = read_images(setup.real, images.shape[1:3], report).images[:_MOST_REAL]
            wanted = _kept(
                setup.folder, digest(real), partial(frechet.features_of, real, describe, report)
            )
        features = _kept(
            setup.folder, digest(images), partial(frechet.features_of, images, describe, report)
        )
        scores[row] = frechet.Score.of(images, features, real, wanted)
    figures = {row: vars(score) for row, score in scores.items()}
    results = {"format": FORMAT, "experiment": name, "samples": setup.samples, "rows": figures}
    write_atomically(setup.folder / "results.json", json.dumps(results, indent=1).encode())
    write_atomically(setup.folder / "scores.png", _plot(scores))
    return scores


def _kept(folder: Path, key: str, compute: Callable[[], np.ndarray]) -> np.ndarray:
    if not (path := folder / f"kept-{key[:16]}.npy").exists():
        np.save(buffer := io.BytesIO(), compute())
        write_atomically(path, buffer.getvalue())
    return np.load(path, allow_pickle=False)


def _plot(scores: Mapping[str, frechet.Score]) -> bytes:
    figure = Figure(figsize=(6, 1 + 0.4 * len(scores)), layout="constrained")
    panel = figure.add_subplot(xlabel="Fréchet distance on DINOv2, with its 95% interval")
    distances, margins = zip(*((one.distance, one.margin) for one in scores.values()), strict=True)
    panel.errorbar(distances, [*scores], xerr=margins, fmt="o")
    panel.invert_yaxis()
    return to_png(figure)
