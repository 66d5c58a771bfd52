"""The toy distributions, and the paper's three distances between samples."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

BINS = 100


def five_atoms(count: int, rng: torch.Generator) -> Tensor:
    """Equal atoms at 1/7 to 5/7."""
    return torch.randint(1, 6, (count,), generator=rng, device=rng.device) / 7


def mixture(count: int, rng: torch.Generator) -> Tensor:
    """Equal parts: uniform, a scaled Beta(1, 5), an atom, a scaled Beta(½, ½), and an atom."""
    u = torch.rand(count, generator=rng, device=rng.device)
    parts = [
        0.1 + 0.1 * u,
        0.3 + 0.1 * (1 - u ** (1 / 5)),
        torch.full_like(u, 0.5),
        0.6 + 0.1 * torch.sin(torch.pi / 2 * u) ** 2,
        torch.full_like(u, 0.8),
    ]
    choice = torch.randint(len(parts), (1, count), generator=rng, device=rng.device)
    return torch.stack(parts).gather(0, choice)[0]


TOYS: dict[str, Callable[[int, torch.Generator], Tensor]] = {"toy1": five_atoms, "toy2": mixture}


def frequencies(values: np.ndarray, shift: float = 0) -> np.ndarray:
    """Of 100 left-closed bins on [0, 1], moved by `shift`. What lies outside joins the end bins."""
    bins = np.floor((values.astype(np.float64) - shift) * BINS).clip(0, BINS - 1).astype(int)
    return np.bincount(bins, minlength=BINS) / len(values)


def distances(generated: np.ndarray, true: np.ndarray) -> dict[str, float]:
    """Toy 2's atoms lie on bin edges, where rounding decides; hence the moved edges."""

    def hellinger(shift: float) -> float:
        roots = np.sqrt(frequencies(generated, shift)) - np.sqrt(frequencies(true, shift))
        return float(np.sqrt(np.square(roots).sum() / 2))

    both = np.stack([frequencies(generated), frequencies(true)])
    ratios = np.divide(both, both.mean(axis=0), out=np.ones_like(both), where=both > 0)
    return {
        "W1": float(np.abs(np.sort(generated) - np.sort(true)).mean()),
        "JSD": float((both * np.log(ratios)).sum() / 2),
        "Hellinger": hellinger(0),
        "Hellinger, moved edges": hellinger(0.5 / BINS),
    }
