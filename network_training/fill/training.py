"""Train the mender on the examples. Running it again resumes."""

import argparse
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.nn.functional import affine_grid, avg_pool2d, grid_sample, interpolate, pad, unfold

from blobsmith.cli.console import report_progress
from blobsmith.filling.guides.mae import SIDE
from blobsmith.filling.guides.mender import Mender, contrast_of
from blobsmith.models.devices import is_quick_in_bfloat16
from blobsmith.training.loop import Objective, Step, seeded, train
from blobsmith.training.settings import Optimisation
from network_training.fill.dataset import PARTS

BATCH = 12
_HAZE = 1.5  # Its weight in the loss.
_HAUNTED = 0.45
_UNPAINTED = 0.08  # The share of examples without the MAE, so that its part can be measured.


def mending(examples: Tensor) -> Objective:
    def objective(mender: Callable[..., Tensor], step: Step) -> Tensor:
        rows = torch.randint(len(examples), (BATCH,), generator=step.rng)
        with torch.autocast("cpu", enabled=False):
            parts = _warped(examples[rows].float(), step.rng).split([*PARTS.values(), 3], dim=1)
            colours, texture, missing, painting, true_texture, drafts, layout = parts
            painting = _haunted(painting, missing, step.rng)
            colours, layout, painting, *pair = _recoloured(
                colours, layout, painting, *drafts.chunk(2, 1), rng=step.rng
            )
        is_unpainted = torch.rand(BATCH, 1, 1, 1, generator=step.rng) < _UNPAINTED
        painting = torch.where(is_unpainted, (pair[0] + pair[1]) / 2, painting)
        mended = mender(torch.cat(pair[:: (-1) ** step.index], dim=1), texture, missing, painting)
        return loss(mended, colours, layout, true_texture, missing)

    return objective


def loss(
    mended: Tensor, colours: Tensor, layout: Tensor, texture: Tensor, missing: Tensor
) -> Tensor:
    """The `layout` is the true colours without their texture, but with their edges."""
    contrast = contrast_of(colours, 1 - missing)
    its_colours, its_texture, its_error = (mended / contrast).split([3, 2, 1], dim=1)
    layout = layout / contrast
    roughness = [(one + 0.11).log() for one in (its_texture, texture / contrast)]
    scale = its_error + 0.01
    off = (its_colours.detach() - colours / contrast).abs()
    surprise = off / scale + scale.log()  # Laplace's negative log-likelihood.
    terms = (its_colours - layout).abs(), 0.3 * (roughness[0] - roughness[1]).abs(), 0.05 * surprise
    errors = sum(term.mean(dim=1, keepdim=True) for term in terms)
    drawn = torch.lerp(layout, its_colours, missing)
    haze = _off_palette(drawn, layout, missing) + _softness(drawn, layout, missing)
    return _mean(errors, missing) + _HAZE * haze


def _off_palette(drawn: Tensor, layout: Tensor, missing: Tensor) -> Tensor:
    """How far each colour is from the likest true one nearby. A blend of two things is far."""
    drawn, layout, missing = (one[..., 2::4, 2::4] for one in (drawn, layout, missing))
    nearby = unfold(pad(layout, (3,) * 4, "replicate"), 7).unflatten(1, (3, -1))
    apart = (nearby - drawn.flatten(2)[:, :, None]).abs().mean(dim=1).amin(dim=1)
    return _mean(apart.view_as(missing), missing)


def _softness(drawn: Tensor, layout: Tensor, missing: Tensor) -> Tensor:
    """Whether each area has edges as steep as the truth's, wherever in it they lie.

    A ramp has an edge's mean slope, but less of its square. Noise has too much of the former.
    """

    def pooled(maps: Tensor) -> Tensor:
        return avg_pool2d(avg_pool2d(maps * missing, 14), 2, 1)

    def slopes(picture: Tensor) -> tuple[Tensor, Tensor]:
        steps = (picture.diff(dim=axis, append=picture.narrow(axis, -1, 1)) for axis in (2, 3))
        sizes = torch.stack([step.abs().mean(dim=1) for step in steps], dim=1)
        return pooled(sizes) / shares, (pooled(sizes.square()) / shares + 1e-4).sqrt()

    shares = pooled(missing) + 1e-3
    (mean, root), (true_mean, true_root) = slopes(drawn), slopes(layout)
    return 1.5 * _mean((root - true_root).abs() + (mean - true_mean).relu(), shares)


def _mean(errors: Tensor, shares: Tensor) -> Tensor:
    return ((errors * shares).sum((2, 3)) / (shares.sum((2, 3)) + 1e-3)).mean()


def _with_layouts(examples: Tensor) -> Tensor:
    colours = examples[:, :3].flatten(0, 1).float().numpy()
    layouts = torch.from_numpy(np.stack([cv2.medianBlur(plane, 5) for plane in colours]))
    return torch.cat([examples, layouts.unflatten(0, (-1, 3)).half()], dim=1)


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


def main(dataset: Path, run: Path, start: Path | None, iterations: int) -> None:
    files = sorted(dataset.glob("*.safetensors"))
    objective = mending(torch.cat([_with_layouts(load_file(file)["examples"]) for file in files]))
    with seeded(0):
        mender = Mender().to(memory_format=torch.channels_last)
    if start:
        mender.load_state_dict(load_file(start))
    settings = Optimisation(
        iterations=iterations,
        optimiser="muon",
        learning_rate=1e-3 if start else 2e-3,
        warm_up=60,
        cosine_decay=True,
        weight_decay=0.05,
        precision="bfloat16" if is_quick_in_bfloat16(torch.device("cpu")) else "float32",
    )
    with report_progress() as progress:
        train(mender, objective, settings, run, config={}, log_every=50, progress=progress)
    weights = {name: one.half().contiguous() for name, one in mender.state_dict().items()}
    save_file(weights, run / "mender.safetensors")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path, help="the folder that `dataset` wrote")
    parser.add_argument("run", type=Path, help="a folder for the checkpoints and the losses")
    parser.add_argument("--start", type=Path, help="weights to go on from")
    parser.add_argument("--iterations", type=int, default=2400)
    main(**vars(parser.parse_args()))
