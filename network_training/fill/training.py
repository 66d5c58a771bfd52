"""Train the mender on the examples. Running it again resumes."""

import argparse
from collections.abc import Callable
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.nn.functional import affine_grid, avg_pool2d, grid_sample, interpolate

from blobsmith.cli.console import report_progress
from blobsmith.filling.guides.mae import SIDE
from blobsmith.filling.guides.mender import Mender, contrast_of
from blobsmith.models.devices import is_quick_in_bfloat16
from blobsmith.training.loop import Objective, Step, seeded, train
from blobsmith.training.settings import Optimisation
from network_training.fill.dataset import PARTS

ITERATIONS, BATCH = 2400, 12
_HAUNTED = 0.45
_UNPAINTED = 0.08  # The share of examples without the MAE, so that its part can be measured.


def mending(examples: Tensor) -> Objective:
    def objective(mender: Callable[..., Tensor], step: Step) -> Tensor:
        rows = torch.randint(len(examples), (BATCH,), generator=step.rng)
        with torch.autocast("cpu", enabled=False):
            parts = _warped(examples[rows].float(), step.rng).split(list(PARTS.values()), dim=1)
            colours, texture, missing, painting, true_texture, drafts = parts
            painting = _haunted(painting, missing, step.rng)
            colours, painting, *pair = _recoloured(
                colours, painting, *drafts.chunk(2, 1), rng=step.rng
            )
        is_unpainted = torch.rand(BATCH, 1, 1, 1, generator=step.rng) < _UNPAINTED
        painting = torch.where(is_unpainted, (pair[0] + pair[1]) / 2, painting)
        mended = mender(torch.cat(pair[:: (-1) ** step.index], dim=1), texture, missing, painting)
        return loss(mended, colours, true_texture, missing)

    return objective


def loss(mended: Tensor, colours: Tensor, texture: Tensor, missing: Tensor) -> Tensor:
    """Absolute errors, because a median keeps an edge that a mean would blur."""
    contrast = contrast_of(colours, 1 - missing)
    its_colours, its_texture, its_error = (mended / contrast).split([3, 2, 1], dim=1)
    off = its_colours - colours / contrast
    slopes = sum(off.diff(dim=axis, append=off.narrow(axis, -1, 1)).abs() for axis in (2, 3))
    roughness = [(one + 0.11).log() for one in (its_texture, texture / contrast)]
    scale = its_error + 0.01
    surprise = off.detach().abs() / scale + scale.log()  # Laplace's negative log-likelihood.
    terms = off.abs() + slopes, 0.3 * (roughness[0] - roughness[1]).abs(), 0.05 * surprise
    errors = torch.cat([term.mean(dim=1, keepdim=True) for term in terms], dim=1).sum(1, True)
    return ((errors * missing).sum((2, 3)) / (missing.sum((2, 3)) + 1)).mean()


def _warped(maps: Tensor, rng: torch.Generator) -> Tensor:
    """Mirrored and slightly zoomed, sheared and shifted, so that none is learnt by heart."""
    change = 0.07 * torch.randn(len(maps), 2, 3, generator=rng) + 0.95 * torch.eye(2, 3)
    change[:, :, 0] *= 2 * torch.randint(2, (len(maps), 1), generator=rng) - 1
    grid = affine_grid(change, list(maps.shape), False)
    return grid_sample(maps, grid, padding_mode="border", align_corners=False)


def _haunted(painting: Tensor, missing: Tensor, rng: torch.Generator) -> Tensor:
    """With a ghost in some holes. The MAE paints one where a shadow or a stand hints at a thing."""

    def chance(channels: int = 1, side: int = 1) -> Tensor:
        return torch.rand(BATCH, channels, side, side, generator=rng)

    def enlarged(maps: Tensor) -> Tensor:
        return interpolate(maps, SIDE, mode="bicubic")

    depth = enlarged(avg_pool2d(avg_pool2d(missing, 4), 3, 1, 1)) + 0.5 * enlarged(chance(1, 5))
    body = ((depth - 0.6 - 0.4 * chance()) / 0.4).clamp(0, 1) * missing
    colour = 0.8 * chance() + 0.3 * (chance(3) - 0.5) + 0.2 * enlarged(chance(1, 7))
    return torch.lerp(painting, colour, body * chance() * (chance() < _HAUNTED))


def _recoloured(*pictures: Tensor, rng: torch.Generator) -> list[Tensor]:
    mixing = torch.eye(3) + 0.15 * torch.randn(BATCH, 3, 3, generator=rng)
    return [torch.einsum("bij,bjyx->biyx", mixing, one) for one in pictures]


def main(dataset: Path, run: Path) -> None:
    files = sorted(dataset.glob("*.safetensors"))
    objective = mending(torch.cat([load_file(file)["examples"] for file in files]))
    with seeded(0):
        mender = Mender().to(memory_format=torch.channels_last)
    settings = Optimisation(
        iterations=ITERATIONS,
        optimiser="muon",
        learning_rate=2e-3,
        warm_up=60,
        cosine_decay=True,
        weight_decay=0.05,
        precision="bfloat16" if is_quick_in_bfloat16(torch.device("cpu")) else "float32",
    )
    with report_progress() as progress:
        train(mender, objective, settings, run, config={}, log_every=100, progress=progress)
    weights = {name: one.half().contiguous() for name, one in mender.state_dict().items()}
    save_file(weights, run / "mender.safetensors")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path, help="the folder that `dataset` wrote")
    parser.add_argument("run", type=Path, help="a folder for the checkpoints and the losses")
    main(**vars(parser.parse_args()))
