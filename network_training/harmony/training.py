"""Fit the grader to its examples. Several small networks learn side by side."""

import argparse
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file
from torch import Tensor

from blobsmith.arrays import BLACK_OFFSET
from blobsmith.harmony.grade import DIALS, graded
from blobsmith.harmony.grader import dials_of

_MEMBERS, _WIDTH, _STEPS, _BATCH = 5, 64, 3000, 256
_RATE, _DECAY, _NOISE = 0.003, 1, 0.35
_FITTING_ODDS = 2  # Spoiling a thing that fits is worse than leaving one that doesn't.
_SMALL_OUTPUT = 0.1


def read_examples(files: list[Path]) -> list[Tensor]:
    """Features, pixels (shown, place, true) and pivots."""
    columns = zip(*(np.load(file).values() for file in files), strict=True)
    return [torch.tensor(np.concatenate(column)).float() for column in columns]


def errors_of(dials: Tensor, pixels: Tensor, pivots: Tensor) -> Tensor:
    """Absolute errors are least at the median, which is "no change" for what probably fits."""
    shown, places, true = pixels.split([3, 2, 3], dim=-1)
    logs = graded((shown + BLACK_OFFSET).log(), places, dials[..., None, :], pivots[:, None, None])
    return (logs.exp() - BLACK_OFFSET - true).abs().mean(dim=(-1, -2))


def untrained(features: int) -> dict[str, Tensor]:
    sizes = {
        "first": (features, _WIDTH),
        "second": (_WIDTH, _WIDTH),
        "output": (_WIDTH, 1 + len(DIALS)),
    }
    weights = {name: torch.randn(_MEMBERS, *size) / size[0] ** 0.5 for name, size in sizes.items()}
    weights |= {f"{name}_bias": torch.zeros(_MEMBERS, 1, size[1]) for name, size in sizes.items()}
    weights["output"] *= _SMALL_OUTPUT
    weights["output_bias"][..., 0] = 0.5  # The gate starts half open.
    return weights


def fit(features: Tensor, pixels: Tensor, pivots: Tensor) -> dict[str, Tensor]:
    torch.manual_seed(0)
    scaling = {"mean": features.mean(dim=0), "spread": features.std(dim=0) + 1e-3}
    weights = untrained(features.shape[1])
    learnt = [one.requires_grad_() for one in weights.values()]
    optimiser = torch.optim.AdamW(learnt, _RATE, weight_decay=_DECAY)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _RATE, _STEPS, pct_start=0.1)
    is_fitting = (pixels[..., :3] == pixels[..., -3:]).all(dim=(1, 2))
    odds = torch.where(is_fitting, _FITTING_ODDS, 1.0)
    for batch in torch.multinomial(odds, _STEPS * _BATCH, replacement=True).view(_STEPS, _BATCH):
        noise = _NOISE * scaling["spread"] * torch.randn(_BATCH, features.shape[1])
        optimiser.zero_grad()
        dials = dials_of(features[batch] + noise, weights | scaling)
        errors_of(dials, pixels[batch], pivots[batch]).mean().backward()
        optimiser.step()
        schedule.step()
    return {name: one.detach().half() for name, one in weights.items()} | scaling


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()
    save_file(fit(*read_examples(sorted(arguments.dataset.glob("*.npz")))), arguments.output)
