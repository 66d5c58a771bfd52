"""The paper's experiments on images: the rows of each, and how a row's images are drawn."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from blobsmith.arrays import digest
from blobsmith.beta.api import fit, load, pretrained
from blobsmith.beta.images.ddim import ddim
from blobsmith.beta.images.files import check_apart, read_images
from blobsmith.beta.images.model import ImageModel
from blobsmith.beta.images.pictures import write_chains
from blobsmith.beta.images.pixels import Images, to_images
from blobsmith.beta.images.scales import Scale
from blobsmith.beta.storage import MODEL
from blobsmith.errors import BlobsmithError
from blobsmith.files import make_folder
from blobsmith.models.devices import is_quick_in_bfloat16, pick_device
from blobsmith.models.hub import fingerprint_of_folders
from blobsmith.progress import Progress, no_progress
from blobsmith.training.loop import processes

_METHODS = {"KLUB": "klub", "ELBO": "elbo", "Gauss": "gauss"}
_PAPERS_ETA = 1e4
_ETAS = 1e2, 1e3, _PAPERS_ETA, 1e5


@dataclass(frozen=True)
class Setup:
    """The names of the kept samples of `samplers` depend on how this prints."""

    folder: Path
    real: list[Path]  # To compare with.
    training: list[Path]
    lender: str  # The pretrained model.
    samples: int
    steps: int | None
    iterations: int | None
    seed: int
    scale: Scale = field(repr=False)
    store: Path = field(repr=False)  # Of models, samples and features.

    def __post_init__(self) -> None:
        """Before any training, which may take days."""
        if missing := [path for path in self.real + self.training if not path.exists()]:
            raise BlobsmithError(f"there is no {missing[0]}")
        for folder in (self.folder, self.store):
            check_apart(folder, self.real + self.training)

    @cached_property
    def training_files(self) -> list[tuple[Path, int]]:
        """With their times, so that nothing is kept from images that have since changed."""
        files = (file for place in self.training for file in (place, *sorted(place.rglob("*"))))
        return [(file.resolve(), file.stat().st_mtime_ns) for file in files if file.is_file()]

    @cached_property
    def training_images(self) -> Images:
        """Without their labels, as the paper's models are unconditional."""
        return read_images(self.training, None, no_progress).images


class Row(NamedTuple):
    name: str
    key: str  # Of all that shapes its images, so that experiments share the rows they both have.
    draw: Callable[[Progress], Images]


def _trained(name: str, setup: Setup, steps: int, **process: Any) -> Row:
    asked = {**setup.scale.settings, **process, "seed": setup.seed}
    if setup.iterations:
        asked["iterations"] = setup.iterations
    if setup.scale.fine_tunes:
        asked["start_from"] = setup.lender
        if is_quick_in_bfloat16(pick_device(None)):
            asked["precision"] = "bfloat16"
    weights = fingerprint_of_folders(asked.get("start_from"))
    run = digest(setup.training_files, sorted(asked.items()), weights)
    folder = setup.store / f"{asked['method']}-{run[:8]}"

    def draw(progress: Progress) -> Images:
        if not (folder / MODEL).exists():
            fit(setup.training_images, folder=folder, progress=progress, **asked)
            processes().wait_for_everyone()  # Only the first writes the model.
        model = load(folder)
        assert isinstance(model, ImageModel)
        return model.sample(setup.samples, steps=steps, seed=setup.seed, progress=progress)

    return Row(name, digest(run, setup.samples, steps), draw)


def _by_method(name: str, setup: Setup, steps: int, method: str) -> Row:
    process = {} if method == "gauss" else {"eta": _PAPERS_ETA}
    return _trained(name, setup, steps, method=method, **process)


def _by_ddim(setup: Setup, steps: int | None) -> Callable[[Progress], Images]:
    def draw(progress: Progress) -> Images:
        model, rng = pretrained(setup.lender), torch.Generator().manual_seed(setup.seed)
        return to_images(ddim(model, setup.samples, steps or model.usual_steps, rng, progress))

    return draw


def _samplers(setup: Setup) -> Iterator[Row]:
    def by_beta(progress: Progress) -> Images:
        model = pretrained(setup.lender)
        return model.sample(setup.samples, steps=setup.steps, seed=setup.seed, progress=progress)

    for name, draw in [("Beta", by_beta), ("DDIM", _by_ddim(setup, setup.steps))]:
        yield Row(name, digest("samplers", name, setup, setup.training_files), draw)


def _models(setup: Setup) -> Iterator[Row]:
    """Table 1. Other real images show the least that so many samples can score."""

    def real(_: Progress) -> Images:
        if len(images := setup.training_images) < setup.samples:
            raise BlobsmithError(f"{len(images):,} training images are fewer than --samples")
        return np.random.default_rng(setup.seed).permutation(images)[: setup.samples]

    steps, drawn = setup.steps or setup.scale.steps[-1], (setup.samples, setup.seed)
    if not {*map(Path.resolve, setup.training)} & {*map(Path.resolve, setup.real)}:
        yield Row("Training images", digest(setup.training_files, drawn), real)
    yield _by_method("Beta diffusion", setup, steps, "klub")
    yield _by_method("Gaussian diffusion", setup, steps, "gauss")
    if setup.scale.fine_tunes:
        key = digest(setup.lender, fingerprint_of_folders(setup.lender), steps, drawn)
        yield Row("Pretrained, by DDIM", key, _by_ddim(setup, steps))


def _losses(setup: Setup) -> Iterator[Row]:
    """Table 2."""
    for name, method in _METHODS.items():
        for steps in [setup.steps] if setup.steps else setup.scale.steps:
            yield _by_method(f"{name}, {steps} steps", setup, steps, method)


def _concentrations(setup: Setup) -> Iterator[Row]:
    """Table 3."""
    steps = setup.steps or setup.scale.steps_for_eta
    for eta in _ETAS:
        yield _trained(f"η = {eta:.0e}", setup, steps, method="klub", eta=eta)


TABLES = {"models": _models, "losses": _losses, "eta": _concentrations}
COMPARISONS = TABLES | {"samplers": _samplers}


def picture_processes(setup: Setup, progress: Progress) -> None:
    model = pretrained(setup.lender)
    make_folder(setup.folder)
    write_chains(
        model, read_images(setup.real, model.description.shape[:2], progress)[0], setup.folder
    )
