"""The log-beta divergence, and the KL upper bounds (KLUBs) built from it.

Written as in the paper, a KLUB is a difference of log-gammas near 10⁵, and float32 loses all of
it. Here it is an integral of Fisher information instead, whose terms are all positive.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
import torch
from torch import Tensor

Information: TypeAlias = Callable[[Tensor, Tensor], Tensor]  # Of u, given as u and 1 − u.

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(12)


def log_beta_divergence(a: Tensor, b: Tensor, c: Tensor, d: Tensor) -> Tensor:
    """KL(Beta(a, b) ‖ Beta(c, d)). For large parameters it needs float64."""

    def log_beta(p: Tensor, q: Tensor) -> Tensor:
        return p.lgamma() + q.lgamma() - (p + q).lgamma()

    slopes = (a - c) * a.digamma() + (b - d) * b.digamma() - (a + b - c - d) * (a + b).digamma()
    return log_beta(c, d) - log_beta(a, b) + slopes


def marginal_information(eta: float, alpha: Tensor, like: Tensor) -> Information:
    """I(u) = η²α²[ψ′(ηαu) + ψ′(η − ηαu)], of the forward marginal."""
    kept, lost = alpha.to(like), (1 - alpha).to(like)

    def information(u: Tensor, rest: Tensor) -> Tensor:
        left = lost + kept * rest
        leading = eta * kept / (u * left)
        return leading + _excess(eta * kept, u) + kept**2 * _excess(eta, left)

    return information


def conditional_information(
    eta: float, alpha: Tensor, next_alpha: Tensor, like: Tensor
) -> Information:
    """I(u) = η²[δ²ψ′(ηδu) + α′²ψ′(η − ηα′u) − α²ψ′(η − ηαu)], of the reverse step; δ = α′ − α."""
    delta = (next_alpha - alpha).to(like)
    kept, lost = alpha.to(like), (1 - alpha).to(like)
    next_kept, next_lost = next_alpha.to(like), (1 - next_alpha).to(like)

    def information(u: Tensor, rest: Tensor) -> Tensor:
        left, next_left = lost + kept * rest, next_lost + next_kept * rest
        leading = eta * delta * (1 / u + (next_kept * left + kept) / (left * next_left))
        tails = next_kept**2 * _excess(eta, next_left) - kept**2 * _excess(eta, left)
        return leading + _excess(eta * delta, u) + tails.clamp_min(0)

    return information


def klub(information: Information, guess: Tensor, truth: Tensor, *, swapped: bool) -> Tensor:
    """KL(guess ‖ truth) = ∫(u − truth)·I(u) du. Swapped, as in the ELBO, ∫(guess − u)·I(u) du."""
    return _integral(information, guess, truth, lambda run: guess - truth - run if swapped else run)


def klub_gradient(
    information: Information, guess: Tensor, truth: Tensor, *, swapped: bool
) -> Tensor:
    """Unswapped it is linear in the truth, which is why its minimiser is the posterior mean."""
    if swapped:
        return _integral(information, guess, truth, torch.ones_like)
    return (guess - truth) * information(guess, 1 - guess)


def _integral(
    information: Information, guess: Tensor, truth: Tensor, factor: Callable[[Tensor], Tensor]
) -> Tensor:
    """∫ factor(u − truth)·I(u) du from truth to guess, by Gauss–Legendre in logit u."""
    gap, rest = guess - truth, 1 - truth
    # The distance between the two logits, without subtracting them.
    span = gap.sign() * (gap.abs() / torch.minimum(truth * (1 - guess), guess * rest)).log1p()
    nodes = gap.new_tensor((_NODES + 1) / 2).reshape(-1, *[1] * span.ndim)
    odds = (nodes * span).exp()
    norm = rest + truth * odds
    u, u_rest = truth * odds / norm, rest / norm
    run = truth * u_rest * (nodes * span).expm1()
    heights = factor(run) * (u * u_rest * information(u, u_rest))
    return span * (gap.new_tensor(_WEIGHTS / 2).view_as(nodes) * heights).sum(dim=0)


def _excess(scale: Tensor | float, u: Tensor) -> Tensor:
    """scale²·(ψ′(y) − 1/y) at y = scale·u: the recurrence thrice, then Stirling's series."""
    y = scale * u
    w = 1 / (y + 3)
    series = w * w * (1 / 2 + w * (1 / 6 - w * w * (1 / 30 - w * w * (1 / 42 - w * w / 30))))
    later = 1 / ((y + 1) ** 2 * (y + 2)) + 1 / ((y + 2) ** 2 * (y + 3)) + series
    return 1 / (u * u * (y + 1)) + scale**2 * later
