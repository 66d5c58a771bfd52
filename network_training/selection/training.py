"""Fit the ranker to its examples. Several small networks are trained apart, and joined into one."""

import argparse
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from blobsmith.selection.ranker import merits_of

_MEMBERS, _HIDDEN, _STEPS, _BATCH = 4, 24, 400, 128
_RATE, _DECAY, _NOISE = 0.01, 0.1, 0.15
_NEAR_MISS = 0.05  # Of IoU. A candidate this much worse than the best is wanted 1/e as much.


def read_examples(files: list[Path]) -> Tensor:
    """Clicks × candidates × (overlap, features…). An overlap of -1 marks padding."""
    examples = [torch.tensor(one).float() for file in files for one in np.load(file).values()]
    return pad_sequence(examples, batch_first=True, padding_value=-1)


def loss_of(merits: Tensor, overlaps: Tensor) -> Tensor:
    """The IoU to expect, with a cross-entropy that keeps the chances honest."""
    is_padding = overlaps < 0
    logs = merits.masked_fill(is_padding, -1e4).log_softmax(dim=1)
    wanted = (overlaps / _NEAR_MISS).masked_fill(is_padding, -1e4).softmax(dim=1)
    return (-0.1 * wanted * logs - logs.exp() * overlaps).sum(dim=1).mean()


def fit_member(examples: Tensor, scaling: dict[str, Tensor]) -> dict[str, Tensor]:
    count = len(scaling["mean"])
    weights = {
        "hidden": torch.randn(count, _HIDDEN) / count**0.5,
        "bias": torch.zeros(_HIDDEN),
        "output": torch.zeros(_HIDDEN),
        "direct": torch.zeros(count),
    }
    learnt = [one.requires_grad_() for one in weights.values()]
    optimiser = torch.optim.AdamW(learnt, _RATE, weight_decay=_DECAY)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, _STEPS)
    for _ in range(_STEPS):
        batch = examples[torch.randint(len(examples), (_BATCH,))]
        features = batch[..., 1:] + _NOISE * scaling["spread"] * torch.randn_like(batch[..., 1:])
        optimiser.zero_grad()
        loss_of(merits_of(features, weights | scaling), batch[..., 0]).backward()
        optimiser.step()
        schedule.step()
    return {name: one.detach() for name, one in weights.items()}


def fit(examples: Tensor) -> dict[str, Tensor]:
    torch.manual_seed(0)
    features = examples[examples[..., 0] >= 0][:, 1:]
    scaling = {"mean": features.mean(dim=0), "spread": features.std(dim=0) + 1e-3}
    members = [fit_member(examples, scaling) for _ in range(_MEMBERS)]
    return scaling | {
        "hidden": torch.cat([one["hidden"] for one in members], dim=1),
        "bias": torch.cat([one["bias"] for one in members]),
        "output": torch.cat([one["output"] for one in members]) / _MEMBERS,
        "direct": sum(one["direct"] for one in members) / _MEMBERS,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()
    save_file(fit(read_examples(sorted(arguments.dataset.glob("*.npz")))), arguments.output)
